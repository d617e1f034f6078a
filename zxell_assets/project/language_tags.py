"""One spelling for each language."""

import re
from functools import cache, lru_cache

from babel import Locale
from babel.core import get_global

UNKNOWN = "und"
NO_LANGUAGE = {"und", "un", "unk", "mul", "mis", "zxx", "xx", "xxx", "na", "nan", "nil"}
# Country codes that people write for a language and that are no language's code, and CLD2's outdated codes.
MISNAMED = {"jp": "ja", "cn": "zh", "cz": "cs", "dk": "da", "gr": "el", "ua": "uk", "us": "en", "gb": "en", "nb": "no"}
NAMED_IN = ("en", "de", "fr", "es", "it", "pt", "nl", "pl", "ru", "tr", "ar", "ja", "zh", "ko")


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
