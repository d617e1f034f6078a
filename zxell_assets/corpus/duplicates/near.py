"""Near-copies: signatures propose pairs, the texts decide, and matches never chain."""

import numpy as np
from numpy.typing import NDArray

from zxell_assets.corpus.duplicates.comparing import Comparer
from zxell_assets.corpus.duplicates.overlap import Overlaps
from zxell_assets.corpus.duplicates.shingles import SIGNATURE_BYTES
from zxell_assets.kernels.columns import Bytes, distinct, kernel
from zxell_assets.kernels.intrinsics import prefetch
from zxell_assets.store.articles import Articles, Rows, Selection

# Sixteen bands of four bytes propose 99% of the pairs whose Jaccard similarity is 0.7.
_BANDS = SIGNATURE_BYTES // 4
_FEWEST_EQUAL_BYTES = 26
# An article meets the first few of its bucket and those just before it, so a crowded bucket costs linear time.
_NEIGHBOURS = 3
_MOST_PARTNERS = 6

_LEAST_SHARED = 0.7
_LEAST_JACCARD = 0.6
# Longer than a headline, byline or footer.
_OWN_PASSAGE_WORDS = 45
# So many variants of one text are a template, and what is filled in is their content.
_CROWD = 20
_OWN_PASSAGE_IN_A_CROWD = 5
_OWN_SHARE_IN_A_CROWD = 0.03
_SHORT_WORDS = 60


def find_near_copies(articles: Articles, rows: Rows, comparer: Comparer) -> Rows:
    """For rows in the order of their claim to stay: pairs of the row that stays and its copy."""
    pairs = _candidates(_signatures(articles, rows))
    matches = pairs[_are_copies(pairs, comparer.compare(rows[pairs]))]
    original_of: dict[int, int] = {}
    for earlier, later in matches.tolist():
        if earlier not in original_of:
            original_of.setdefault(later, earlier)
    return rows[np.array([(earlier, later) for later, earlier in original_of.items()], np.int64).reshape(-1, 2)]


def _signatures(articles: Articles, rows: Rows) -> Bytes:
    signatures, order = np.empty((len(rows), SIGNATURE_BYTES), np.uint8), np.argsort(rows)
    parts, done = articles.chain["cleaned_articles"].files["signatures"], 0
    for part, within in articles.by_part(rows[order]):
        column = articles.store.read_table(parts[part])["signature"].chunk(0).take(within)
        values = np.frombuffer(column.buffers()[1], np.uint8, len(within) * SIGNATURE_BYTES)
        signatures[order[done : done + len(within)]] = values.reshape(-1, SIGNATURE_BYTES)
        done += len(within)
    return signatures


def _candidates(signatures: Bytes) -> Rows:
    """Pairs of places, the earlier first, sorted by the later and then by likeness."""
    places, found = np.arange(len(signatures), dtype=np.uint64), np.empty(0, np.uint64)
    for band in range(_BANDS):
        buckets = np.sort(signatures.view(np.uint32)[:, band].astype(np.uint64) << np.uint64(32) | places)
        found = distinct(np.concatenate([found, _pairs_in_buckets(buckets, signatures)]))
        if len(found) > 2 * _MOST_PARTNERS * len(signatures) or band == _BANDS - 1:
            later = found >> np.uint64(36)
            found = found[np.arange(len(found)) - np.searchsorted(later, later) < _MOST_PARTNERS]
    return np.column_stack([found & np.uint64(2**29 - 1), found >> np.uint64(36)]).astype(np.int64)


@kernel
def _pairs_in_buckets(buckets: NDArray[np.uint64], signatures: Bytes) -> NDArray[np.uint64]:
    """Each pair as one number: the later place (28 bits), the unequal bytes (7), the earlier place (29)."""
    pairs, count, start = np.empty(2 * _NEIGHBOURS * len(buckets), np.uint64), 0, 0
    for at in range(len(buckets)):
        if buckets[at] >> np.uint64(32) != buckets[start] >> np.uint64(32):
            start = at
        ahead = min(at + 16, len(buckets) - 1)
        if buckets[ahead] >> np.uint64(32) == buckets[ahead - 1] >> np.uint64(32):
            for entry in buckets[ahead - 1 : ahead + 1]:
                prefetch(signatures, SIGNATURE_BYTES * np.int64(entry & np.uint64(0xFFFFFFFF)))
        other, later = start, np.int64(buckets[at] & np.uint64(0xFFFFFFFF))
        while other < at:
            earlier, equal = np.int64(buckets[other] & np.uint64(0xFFFFFFFF)), 0
            for place in range(SIGNATURE_BYTES):
                equal += signatures[np.uint64(earlier), place] == signatures[np.uint64(later), place]
            if equal >= _FEWEST_EQUAL_BYTES:
                pairs[count] = np.uint64(later) << np.uint64(36) | np.uint64((SIGNATURE_BYTES - equal) << 29 | earlier)
                count += 1
            other = other + 1 if other + 1 < start + _NEIGHBOURS else max(other + 1, at - _NEIGHBOURS)
    return pairs[:count]


def _are_copies(pairs: Rows, overlaps: Overlaps) -> Selection:
    shared = np.maximum(overlaps["shared"], 1e-6)
    jaccard = 1 / (1 / shared[:, 0] + 1 / shared[:, 1] - 1)
    similar = (jaccard >= _LEAST_JACCARD) & (shared[:, 1] >= _LEAST_SHARED)
    own_words, changed = overlaps["own_words"].min(axis=1), overlaps["changed_numbers"].min(axis=1)
    is_short = overlaps["words"].max(axis=1) < _SHORT_WORDS
    other_figures = (changed >= np.where(is_short, 1, 2)) & (2 * changed >= own_words)
    other_story = overlaps["longest_own"].min(axis=1) >= _OWN_PASSAGE_WORDS
    in_crowd = _family_sizes(pairs[similar], int(pairs.max(initial=0)) + 1)[pairs[:, 1]] >= _CROWD
    filled_in = overlaps["longest_own"].min(axis=1) >= _OWN_PASSAGE_IN_A_CROWD
    filled_in |= own_words >= np.maximum(_OWN_PASSAGE_IN_A_CROWD, _OWN_SHARE_IN_A_CROWD * overlaps["words"][:, 1])
    copies: Selection = similar & ~other_figures & ~other_story & ~(in_crowd & filled_in)
    return copies


def _family_sizes(pairs: Rows, places: int) -> Rows:
    """How many articles each is linked to, directly or through others."""
    roots = np.arange(places)
    while (ends := roots[pairs]).size and (ends[:, 0] != ends[:, 1]).any():
        np.minimum.at(roots, ends.max(axis=1), ends.min(axis=1))
        while (roots != roots[roots]).any():
            roots = roots[roots]
    return np.bincount(roots)[roots]
