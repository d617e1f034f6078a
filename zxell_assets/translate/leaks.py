"""Finding the documents that share most of their text with a held-out article, or most of that article's."""

import numpy as np
import pyarrow as pa

from zxell_assets.corpus.duplicates.overlap import SIDE, measure_overlaps
from zxell_assets.corpus.duplicates.shingles import fingerprint_tables
from zxell_assets.corpus.splits.boundaries import TEST, VAL
from zxell_assets.corpus.splits.leaks import MOSTLY
from zxell_assets.kernels.columns import lists_of, ranges, utf8_of
from zxell_assets.store.articles import Articles, Selection

# Sketches are samples, so they propose pairs well below the share that the texts must then show.
_PROPOSED_SHARE = 0.2
# A run of words that so many held-out articles have is a stock phrase.
_STOCK = 50
_PAIRS_AT_ONCE = 2000


class HeldOut:
    """The val and test articles of every language, as the boundaries stand now."""

    def __init__(self, articles: Articles) -> None:
        parts, rows = articles.text_parts, np.flatnonzero(np.isin(articles["split"], (VAL, TEST)))
        texts = [parts[part].read(articles.store, within) for part, within in articles.by_part(rows)]
        self._texts = pa.concat_arrays([pa.array([], pa.large_string()), *texts])
        keys, owners = _sketches(self._texts)
        telling = np.searchsorted(keys, keys, "right") - np.searchsorted(keys, keys) <= _STOCK
        self._keys, self._owners = keys[telling], owners[telling]
        self._sizes = np.bincount(self._owners, minlength=len(self._texts))

    def leaked_by(self, texts: pa.Array) -> Selection:
        keys, owners = _sketches(texts)
        firsts = np.searchsorted(self._keys, keys)
        counts = np.searchsorted(self._keys, keys, "right") - firsts
        pairs = np.repeat(owners, counts) << 32 | self._owners[ranges(firsts, counts)]
        pairs, shared = np.unique(pairs, return_counts=True)
        ours, theirs = pairs >> 32, pairs & 0xFFFFFFFF
        smaller = np.minimum(np.bincount(owners, minlength=len(texts))[ours], self._sizes[theirs])
        proposed = np.flatnonzero(shared >= _PROPOSED_SHARE * smaller)
        leaked = np.zeros(len(texts), np.bool_)
        for first in range(0, len(proposed), _PAIRS_AT_ONCE):
            own = proposed[first : first + _PAIRS_AT_ONCE]
            both = pa.concat_arrays([texts.take(ours[own]), self._texts.take(theirs[own])])
            overlaps = np.zeros((len(own), 2), SIDE)
            measure_overlaps(*utf8_of(both.take(np.arange(len(both)).reshape(2, -1).T.ravel())), overlaps)
            leaked[ours[own][overlaps["shared"].max(axis=1) >= MOSTLY]] = True
        return leaked


def _sketches(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Sorted keys, and the text that has each."""
    values, offsets = lists_of(fingerprint_tables(texts)[1]["sketch"])
    owners = np.repeat(np.arange(len(texts), dtype=np.uint64), np.diff(offsets))
    entries = np.unique(values.astype(np.uint64) << np.uint64(32) | owners)
    return (entries >> np.uint64(32)).astype(np.int64), (entries & np.uint64(0xFFFFFFFF)).astype(np.int64)
