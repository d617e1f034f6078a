"""Keys that an article's tokens share with a lightly corrected copy, and with hardly anything else.

They are bands of a MinHash. Texts with a Jaccard similarity of 0.9 share one in 99% of cases, and of 0.2 in 3%.
Runs store them, so the arithmetic never changes.
"""

import numpy as np
from numpy.typing import NDArray

_BANDS, _HASHES_IN_A_BAND = 4, 3
_WINDOW = 16
# One window in eight, chosen by its first tokens, so that a copy has the same ones.
_SAMPLED_BELOW = 2**32 // 8
# With fewer, a stock phrase would be most of an article's sample.
_FEWEST_WINDOWS = 4
_ODD = np.uint64(0x9E3779B97F4A7C15)


def likeness_keys(tokens: NDArray[np.uint16], edges: NDArray[np.intp]) -> NDArray[np.uint64]:
    """Of all articles together. Article i is `tokens[edges[i] : edges[i + 1]]`."""
    count = len(tokens) - _WINDOW + 1
    if count < _FEWEST_WINDOWS:
        return np.empty(0, np.uint64)
    pairs = np.ndarray(count, "<u4", tokens.data, strides=(2,))
    starts = np.flatnonzero(pairs * np.uint32(0x9E3779B1) < _SAMPLED_BELOW)
    owners = np.searchsorted(edges, starts, "right") - 1
    is_whole = starts + _WINDOW <= edges[owners + 1]
    starts, sizes = starts[is_whole], np.bincount(owners[is_whole])
    quadruples = np.ndarray(len(tokens) - 3, "<u8", tokens.data, strides=(2,))
    hashes = np.zeros(len(starts), np.uint64)
    for offset in range(0, _WINDOW, 4):
        hashes = _mixed(hashes + quadruples[starts + offset])
    sizes = sizes[sizes > 0]
    keys = np.zeros((_BANDS, len(sizes)), np.uint64)
    for band in keys if len(sizes) else ():
        for _ in range(_HASHES_IN_A_BAND):
            hashes = _mixed(hashes)
            band += np.minimum.reduceat(hashes, np.cumsum(sizes) - sizes)
    return _mixed(keys[:, sizes >= _FEWEST_WINDOWS].ravel())


def _mixed(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return (values ^ values >> np.uint64(32)) * _ODD
