"""Putting back the characters that a model's vocabulary lacks. T5 writes Österreich as "<unk>sterreich"."""

import re
from os.path import commonprefix

from sentencepiece import SentencePieceProcessor

UNKNOWN = "\0"
_CAPITALS = {"de": "ÄÖÜ", "fr": "ÉÀÇÈÊÎÔŒ", "ro": "ÎȘȚĂÂ"}
_GAP = re.compile(rf"{UNKNOWN}+(?=([^\W\d_]*))")


def restore_unknowns(text: str, source: str, unknown: list[str], lang: str, pieces: SentencePieceProcessor) -> str:
    """`unknown` is what the model could not read of the source, in order. A gap that nothing explains is closed."""
    waiting, at = [], 0
    for characters in unknown:
        at = max(at, source.find(characters, at) + len(characters))
        waiting.append((characters, source[at : at + 3]))
    capitals = [letter for letter in _CAPITALS.get(lang, "") if pieces.piece_to_id(letter) == pieces.unk_id()]

    def fill(gap: re.Match[str]) -> str:
        rest = gap[1]
        for number, (_, following) in enumerate(waiting):
            if rest and len(commonprefix([rest, following])) >= min(2, len(rest)):  # noqa: RUF071
                return waiting.pop(number)[0]
        if capitals and rest[:1].islower() and not text[: gap.start()][-1:].isalpha():
            # The vocabulary knows the word in lower case, so the right letter gives the likeliest pieces.
            return max(capitals, key=lambda letter: sum(map(pieces.get_score, pieces.encode(letter.lower() + rest))))
        return waiting.pop(0)[0] if waiting else ""

    return _GAP.sub(fill, text)
