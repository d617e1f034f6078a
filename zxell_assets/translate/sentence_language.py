"""Which language a sentence is in. Asked of a whole document, an identifier hides that half is untranslated."""

import re
from collections.abc import Callable, Sequence
from functools import cache

import pycld2
from babel.core import get_global

from zxell_model.errors import BadInput

type Identifier = Callable[[Sequence[str]], list[str]]
UNKNOWN = "un"
_NO_WORDS = re.compile(r"https?://\S+|[@#]\w+|[^\w'’]+|\d+")


@cache
def identifier(glotlid: str | None) -> Identifier:
    """`glotlid` is the path of a fastText model. Without one, CLD2 is asked."""
    if glotlid is None:
        return lambda sentences: [_by_cld2(sentence) for sentence in sentences]
    try:
        import fasttext

        model = fasttext.load_model(glotlid)
    except ImportError:
        raise BadInput("translate.quality.glotlid needs fastText: pip install fasttext") from None
    except ValueError as error:
        raise BadInput(f"translate.quality.glotlid: {error}") from None

    def by_glotlid(sentences: Sequence[str]) -> list[str]:
        # Labels are like __label__deu_Latn.
        codes = [best[0].removeprefix("__label__").partition("_")[0] for best in model.predict(list(sentences))[0]]
        return [_usual_code(code) for code in codes]

    return by_glotlid


def _by_cld2(sentence: str) -> str:
    # CLD2 raises on control characters.
    _, _, found = pycld2.detect(_NO_WORDS.sub(" ", sentence), isPlainText=True, bestEffort=True)
    return _usual_code(found[0][1].partition("-")[0])


def _usual_code(code: str) -> str:
    return str(get_global("language_aliases").get(code, code)).partition("_")[0]
