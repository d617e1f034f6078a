"""Telling that a chunk's translation is not whole."""

import re

from zxell_assets.translate.chunking import paragraphs

MEANINGS = {
    "empty_source": "there is no text to translate",
    "hit_limit": "the translation reached its generation limit",
    "refused": "the server refused the text",
    "empty": "the translation is empty",
    "loops": "the translation repeats itself, and its source does not",
    "too_short": "the translation is far shorter than its source",
    "paragraphs": "the translation has more or fewer paragraphs than its source",
}

_REPEAT = re.compile(r"(.{1,160}?)\1{2,}", re.DOTALL)
_SHORTEST_LOOP = 24
# Headlines and phrases shrink for honest reasons.
_FEWEST_BYTES_TO_COMPARE = 60


def fault_of(source: str, translation: str, min_length_ratio: float) -> str | None:
    if not any(map(str.isalnum, translation)):
        return "empty"
    if (loop := _longest_loop(translation)) >= _SHORTEST_LOOP and loop > 3 * _longest_loop(source):
        return "loops"
    ours, theirs = paragraphs(source), paragraphs(translation)
    if len(ours) != len(theirs):
        return "paragraphs"
    for before, after in zip(ours, theirs, strict=True):
        if (size := len(before.encode())) >= _FEWEST_BYTES_TO_COMPARE and len(after.encode()) < min_length_ratio * size:
            return "too_short"
    return None


def _longest_loop(text: str) -> int:
    return max((len(found[0]) for found in _REPEAT.finditer(text + " ")), default=0)
