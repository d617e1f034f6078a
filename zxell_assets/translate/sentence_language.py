"""Which language a sentence is in. Asked of a whole document, an identifier hides that half is untranslated."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from zxell_assets.project.language_tags import UNKNOWN, normalised
from zxell_assets.sources.languages import identify
from zxell_model.errors import BadInput

type Identifier = Callable[[Sequence[str]], list[str]]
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
        return [normalised(best[0]) or UNKNOWN for best in model.predict(list(sentences))[0]]

    return by_glotlid


def _by_cld2(sentence: str) -> str:
    return identify(_NO_WORDS.sub(" ", sentence), is_plain=True, best_effort=True).guesses[0].lang
