"""Articles far from their language's own distribution of sentence ends and function words.

Each rule holds only where the language's own articles do otherwise, so that a corpus of transcripts, or a script
without full stops, is not held to another's habits.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zxell_assets.steps.scan.signals import Signals
from zxell_assets.store.articles import Rows, Selection

_FEWEST_WORDS = 25
# Tables and results are no prose either, and are wanted.
_TABLE_NUMBER_SHARE = 0.08
_STYLE = ("function_words", "sentences")


def style_columns(signals: Signals) -> dict[str, NDArray[Any]]:
    """Rates per word. NaN where the text is too short or is a table."""
    words = np.maximum(signals["words"], 1)
    judged = (words >= _FEWEST_WORDS) & (signals["numbers"] < _TABLE_NUMBER_SHARE * words)
    rates = {name: np.where(judged, signals[name] / words, np.nan).astype(np.float32) for name in _STYLE}
    return {**rates, "word_count": words}


def find_outliers(columns: Mapping[str, NDArray[Any]], rows: Rows, witnesses: Selection) -> Rows:
    """Among the rows of one language."""
    function_words, sentences, words = (columns[name][rows] for name in (*_STYLE, "word_count"))
    usual_function_words, usual_sentences = (_median(rate[witnesses[rows]]) for rate in (function_words, sentences))
    few_of_both = (function_words < usual_function_words / 4) & (sentences < usual_sentences / 4)
    # Each is many times what a text of that length could show by chance.
    no_sentences = (sentences < usual_sentences / 10) & (words * usual_sentences > 6)
    no_function_words = (function_words < usual_function_words / 8) & (words * usual_function_words > 16)
    return np.extract(few_of_both | no_sentences | no_function_words, rows)


def _median(rates: NDArray[np.float32]) -> float:
    known = rates[~np.isnan(rates)]
    return float(np.median(known)) if len(known) else 0.0
