"""Identifying a text's language, by CLD2."""

import re
from functools import cache
from typing import NamedTuple

import pycld2

from zxell_assets.project.language_tags import UNKNOWN, normalised

# CLD2 raises on control characters and noncharacters.
_UNDETECTABLE = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ufdd0-\ufdef\ufffe\uffff\U0001fffe-\U0010ffff]")
FIRST_LOOK = 400
SECOND_LOOK = 8_000


class Guess(NamedTuple):
    lang: str
    percent: int
    """Of the text's letters."""
    score: float


class Identified(NamedTuple):
    is_reliable: bool
    letter_bytes: int
    guesses: list[Guess]
    """The largest share first."""


def identify(text: str, *, is_plain: bool = False, best_effort: bool = False) -> Identified:
    try:
        reliable, size, found = pycld2.detect(text, isPlainText=is_plain, bestEffort=best_effort)
    except pycld2.error:
        reliable, size, found = pycld2.detect(
            _UNDETECTABLE.sub(" ", text), isPlainText=is_plain, bestEffort=best_effort
        )
    return Identified(
        reliable, size, [Guess(normalised(code) or UNKNOWN, percent, score) for _, code, percent, score in found]
    )


@cache
def identified_languages() -> frozenset[str | None]:
    return frozenset(normalised(code) for name, code in pycld2.LANGUAGES if name in pycld2.DETECTED_LANGUAGES)


def detected(text: str, thorough: bool = False) -> str:
    """A short look settles most texts. An unsure guess would found a language of a few articles, so none is made."""
    for length in (SECOND_LOOK,) if thorough else (FIRST_LOOK, SECOND_LOOK):
        reliable, size, (best, *_) = identify(text[:length])
        if len(text) <= length or (reliable and best.percent >= 90 and size >= length // 2):
            break
    return best.lang if reliable or best.percent >= 50 else UNKNOWN
