"""The gate's own rule, for articles and translations alike: a few suspects are set aside, and many stop the line."""

import numpy as np
from numpy.typing import NDArray

from zxell_assets.corpus.gate.lengths import FEWEST_ARTICLES
from zxell_assets.store.articles import Rows


def shares_that_count(groups: Rows, lost: Rows, sizes: Rows, limit: float, others: float = 0) -> NDArray[np.float64]:
    """The lost share of each group's bytes. `others` are the bytes of the corpus that are in no group."""
    totals, losses = np.bincount(groups, sizes), np.bincount(groups, lost)
    # A stray label on a handful of articles is not a language, unless they weigh on the corpus as a whole.
    counts = (np.bincount(groups) >= FEWEST_ARTICLES) | (losses > limit * (totals.sum() + others))
    return np.asarray(counts * losses / np.maximum(totals, 1), np.float64)
