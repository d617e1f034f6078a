"""The gap between mean and median length, which a mass of long junk opens."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

FEWEST_ARTICLES = 20
# One or two giants are a book or a transcript, not a pattern.
_LONGEST_IGNORED = 2


def length_gap(lengths: NDArray[Any]) -> float:
    if len(lengths) < FEWEST_ARTICLES:
        return 1.0
    return float(np.partition(lengths, -_LONGEST_IGNORED)[:-_LONGEST_IGNORED].mean() / np.median(lengths))
