"""The gate's own rule, for articles and translations alike: a few suspects are set aside, and many stop the line."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from zxell_assets.corpus.gate.lengths import FEWEST_ARTICLES
from zxell_assets.store.articles import Rows
from zxell_assets.store.reasons import SUSPECTS


def shares_that_count(
    groups: Rows, lost: NDArray[Any], sizes: NDArray[Any], limit: float, others: float = 0
) -> NDArray[np.float64]:
    """The lost share of each group's bytes. `others` are the bytes of the corpus that are in no group."""
    totals, losses = np.bincount(groups, sizes), np.bincount(groups, lost)
    # A stray label on a handful of articles is not a language, unless they weigh on the corpus as a whole.
    counts = (np.bincount(groups) >= FEWEST_ARTICLES) | (losses > limit * (totals.sum() + others))
    return np.asarray(counts * losses / np.maximum(totals, 1), np.float64)


def name_suspects(reasons: NDArray[np.uint8], suspect: NDArray[np.uint16]) -> None:
    """Gives each the most telling of the reasons that were found in it."""
    for reason in reversed(SUSPECTS):
        reasons[suspect & reason.bit > 0] = reason
