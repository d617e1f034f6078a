"""One notice in place of many articles: a channel has the same text under many headlines."""

import numpy as np

from zxell_assets.hashing import Hashes, combine
from zxell_assets.store.articles import Selection

_FEWEST_HEADLINES = 5
_LONGEST = 3000


def find_placeholders(pages: Hashes, headlines: Hashes, candidates: Selection, sizes: np.ndarray) -> Selection:
    """`pages` hashes channel and text together. Candidates use a notice's phrases, which syndicated news does not."""
    candidates = candidates & (sizes <= _LONGEST)
    _, firsts = np.unique(combine(pages[candidates], headlines[candidates]), return_index=True)
    values, counts = np.unique(pages[candidates][firsts], return_counts=True)
    return candidates & np.isin(pages, values[counts >= _FEWEST_HEADLINES])
