"""Words that do not make prose, such as menus, keyword lists and shuffled text.

Each rule holds only where the language's own articles do otherwise, so that a lower-cased corpus, or a script
without full stops, is not held to another's habits.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zxell_assets.quality.signals import Signals
from zxell_assets.store.articles import Rows, Selection

_FEWEST_WORDS = 25
# Tables and results are no prose either, and are wanted.
_TABLE_NUMBER_SHARE = 0.08
_STYLE = ("function_words", "sentences", "lower_starts")


def style_columns(signals: Signals) -> dict[str, NDArray[Any]]:
    """Rates per word, and of sentences that start in lower case. NaN where the text is too short or is a table."""
    words, starts = np.maximum(signals["words"], 1), signals["lower_starts"] + signals["upper_starts"]
    judged = (words >= _FEWEST_WORDS) & (signals["numbers"] < _TABLE_NUMBER_SHARE * words)
    rates = (
        signals["function_words"] / words,
        signals["sentences"] / words,
        np.where(starts >= 4, signals["lower_starts"] / np.maximum(starts, 1), np.nan),
    )
    columns = {
        name: np.where(judged, rate, np.nan).astype(np.float32) for name, rate in zip(_STYLE, rates, strict=True)
    }
    return {**columns, "words": signals["words"].copy()}


def find_outliers(columns: Mapping[str, NDArray[Any]], rows: Rows, witnesses: Selection) -> Rows:
    """Among the rows of one language."""
    function_words, sentences, lower_starts = (columns[name][rows] for name in _STYLE)
    words = columns["words"][rows]
    usual_function_words, usual_sentences, usual_lower_starts = (
        _median(rate[witnesses[rows]]) for rate in (function_words, sentences, lower_starts)
    )
    few_function_words = function_words < usual_function_words / 4
    few_sentences = sentences < usual_sentences / 4
    # Each is many times what a text of that length could show by chance.
    no_sentences = (sentences < usual_sentences / 10) & (words * usual_sentences > 6)
    no_function_words = (function_words < usual_function_words / 8) & (words * usual_function_words > 16)
    shuffled = (lower_starts > 0.6) & (usual_lower_starts < 0.2)
    return rows[(few_function_words & few_sentences) | no_sentences | no_function_words | shuffled]


def _median(rates: NDArray[np.float32]) -> float:
    known = rates[~np.isnan(rates)]
    return float(np.median(known)) if len(known) else 0.0
