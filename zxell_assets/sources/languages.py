"""Language tags: one spelling for each language, and detection where a source names none."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

import pycld2
from babel import Locale
from babel.core import get_global

UNKNOWN = "und"
NO_LANGUAGE = {"und", "un", "unk", "mul", "mis", "zxx", "xx", "xxx", "na", "nan", "nil"}
# Country codes that people write for a language and that are no language's code, and CLD2's outdated codes.
MISNAMED = {"jp": "ja", "cn": "zh", "cz": "cs", "dk": "da", "gr": "el", "ua": "uk", "us": "en", "gb": "en", "nb": "no"}
NAMED_IN = ("en", "de", "fr", "es", "it", "pt", "nl", "pl", "ru", "tr", "ar", "ja", "zh", "ko")
# CLD2 raises on control characters and noncharacters.
_UNDETECTABLE = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ufdd0-\ufdef\ufffe\uffff\U0001fffe-\U0010ffff]")
FIRST_LOOK = 400
SECOND_LOOK = 8_000


@lru_cache(maxsize=4096)
def normalised(tag: str) -> str | None:
    """The shortest ISO 639 code for a tag such as "en-US", "jpn", "deu_Latn" or "French". None if it names none."""
    name = tag.strip().casefold().removeprefix("__label__")
    code = re.split(r"[-_,;.( ]", name, maxsplit=1)[0]
    if not re.fullmatch("[a-z]{2,3}", code) or name == "not available":
        code = _codes_by_name().get(name) or _codes_by_name().get(code, UNKNOWN)
    if code in NO_LANGUAGE:
        return None
    # Two-letter codes stay, as CLDR would turn some, such as Tagalog's, into others that nobody writes.
    if len(code) == 3 or code in ("iw", "in", "ji", "jw", "mo"):
        code = str(get_global("language_aliases").get(code, code)).partition("_")[0]
    return "tl" if code == "fil" else MISNAMED.get(code, code)


@cache
def _codes_by_name() -> dict[str, str]:
    return {
        name.casefold(): code.partition("_")[0]
        for locale in reversed(NAMED_IN)
        for code, name in Locale(locale).languages.items()
    }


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
