"""Finding the articles that hold most of another's text."""

import numpy as np
from numpy.typing import NDArray

from zxell_assets.dedup.comparing import Comparer
from zxell_assets.kernels import Bytes, Offsets, kernel, lists_of, ranges
from zxell_assets.store.articles import Articles, Rows, Selection

MOSTLY = 0.5
# Sketches are samples, so they propose pairs well below the share that the texts must then show.
_PROPOSED_SHARE = 0.25
# A run of words that so many articles have is a stock phrase or a template, and nobody's leak.
_STOCK = 50

Sketch = NDArray[np.uint32]


def find_containers(articles: Articles, rows: Rows, others: Selection, comparer: Comparer) -> Rows:
    """Pairs of one of `rows` and one of `others` that holds most of it."""
    parts = articles.chain["cleaned_articles"].files["sketches"]
    entries = [np.empty(0, np.uint64)]
    for part, within in articles.by_part(np.sort(rows)):
        values, offsets = lists_of(articles.store.read_table(parts[part]).take(within)["sketch"])
        owners = np.repeat(within + articles.firsts[part], np.diff(offsets)).astype(np.uint64)
        entries.append(values.astype(np.uint64) << np.uint64(32) | owners)
    index = np.sort(np.concatenate(entries))
    index = index[np.diff(index, prepend=~np.uint64(0)) != 0]
    keys, owners = (index >> np.uint64(32)).astype(np.uint32), (index & np.uint64(0xFFFFFFFF)).astype(np.int64)

    # Most look-ups miss, and end at one bit of a filter that fits the processor's cache.
    shift = max(3, 32 - (16 * len(keys)).bit_length() - (len(keys) == 0))
    present = np.zeros(2**32 >> shift, np.bool_)
    present[keys >> shift] = True
    bits, seen, hits = np.packbits(present, bitorder="little"), np.zeros(len(keys), np.uint8), [np.empty((0, 2), int)]
    for first, part_file in zip(articles.firsts, parts, strict=False):
        values, offsets = lists_of(articles.store.read_table(part_file)["sketch"])
        hits.append(_probe(values, offsets, first, others, keys, bits, shift, seen))
    places, holders = np.concatenate(hits).T

    group_starts = np.searchsorted(keys, keys)
    distinctive = np.bincount(owners[seen[group_starts] <= _STOCK], minlength=len(articles))
    places, holders = places[seen[places] <= _STOCK], holders[seen[places] <= _STOCK]
    counts = np.bincount(group_starts, minlength=len(keys))[places]
    pairs = owners[ranges(places, counts)] << 32 | np.repeat(holders, counts)
    pairs, shared = np.unique(pairs[pairs >> 32 != pairs & 0xFFFFFFFF], return_counts=True)
    pairs = pairs[shared >= _PROPOSED_SHARE * distinctive[pairs >> 32]]
    proposed = np.column_stack([pairs >> 32, pairs & 0xFFFFFFFF])
    return proposed[comparer.compare(proposed)["shared"][:, 0] >= MOSTLY]


@kernel
def _probe(
    values: Sketch, offsets: Offsets, first: int, others: Selection, keys: Sketch, bits: Bytes, shift: int, seen: Bytes
) -> Rows:
    """Pairs of a key's first place and an article that has it, for as long as the key is not stock."""
    hits, count = np.empty((len(values), 2), np.int64), 0
    for row in range(len(offsets) - 1):
        row_start = count
        for at in range(offsets[row], offsets[row + 1] if others[first + row] else 0):
            value = values[at]
            bit = value >> shift
            if not bits[bit >> 3] >> (bit & 7) & 1:
                continue
            # Keys are spread evenly, so each lies close to where its size says.
            place = min(int(value * (len(keys) / 2**32)), len(keys) - 1)
            low, high, step = place, place, 64
            while (low > 0 and keys[low] >= value) or (high < len(keys) - 1 and keys[high] < value):
                low, high, step = max(0, place - step), min(len(keys) - 1, place + step), 4 * step
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if keys[middle] < value else (low, middle)
            if keys[low] == value and seen[low] <= _STOCK and (count == row_start or hits[count - 1, 0] != low):
                seen[low] += 1
                hits[count, 0], hits[count, 1] = low, first + row
                count += 1
    return hits[:count].copy()
