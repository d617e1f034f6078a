"""Finding the articles that hold most of another's text."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
from numba import uint64
from numpy.typing import NDArray

from zxell_assets.corpus.duplicates.comparing import Comparer
from zxell_assets.corpus.duplicates.overlap import SIDE, measure_overlaps
from zxell_assets.corpus.duplicates.shingles import fingerprint_tables
from zxell_assets.kernels.columns import Bytes, Offsets, distinct, inner_kernel, kernel, lists_of, ranges, utf8_of
from zxell_assets.kernels.hashing import Hashes
from zxell_assets.kernels.intrinsics import prefetch
from zxell_assets.project.folder import Project
from zxell_assets.project.workers import Task, run_all
from zxell_assets.store.articles import Articles, Rows, Selection
from zxell_assets.store.parts import Store, Stored

MOSTLY = 0.5
# Sketches are samples, so they propose pairs well below the share that the texts must then show.
_PROPOSED_SHARE = 0.25
# A run of words that so many articles have is a stock phrase or a template, and nobody's leak.
_STOCK = 50
_KEYS_IN_A_BUCKET = 4
# Each needs a copy of the keys, so there are few.
_SEARCHES = 4
_PAIRS_AT_ONCE = 2000
# About fifty words. Two reports of one speech share shorter passages, and neither is made of the other.
_FEWEST_KEYS_IN_A_PIECE = 8
_HUGE_BESIDE = 100
# A round-up has a handful of stories. Whatever has this many among the newest tenth is an archive of its own.
_FEWEST_IN_A_COLLECTION = 10

type Sketch = NDArray[np.uint32]


class Sharing(NamedTuple):
    """What some articles have in common with others."""

    containers: Rows
    """Pairs of an article and one that holds most of it."""
    pieces: Rows
    """For articles that others hold piece by piece: the article, one of its keys, one that has it, and how many keys
    the article has."""
    collections: Rows
    """Articles that are made of many others."""

    def and_(self, other: Sharing) -> Sharing:
        return Sharing(*map(np.concatenate, zip(self, other, strict=True)))

    def leaks(self, is_held_out: Selection, is_train: Selection) -> Rows:
        """Pairs of a held-out article that mostly stands in train, and a train article that has some or all of it."""
        whole = self.containers[is_held_out[self.containers[:, 0]] & is_train[self.containers[:, 1]]]
        pieces = self.pieces[is_held_out[self.pieces[:, 0]] & is_train[self.pieces[:, 2]]]
        pieces = pieces[np.unique(pieces[:, 0] << 32 | pieces[:, 1], return_index=True)[1]]
        _, firsts, found = np.unique(pieces[:, 0], return_index=True, return_counts=True)
        return np.concatenate([pieces[firsts[found >= MOSTLY * pieces[firsts, 3]]][:, [0, 2]], whole])


NO_SHARING = Sharing(np.empty((0, 2), np.int64), np.empty((0, 4), np.int64), np.empty(0, np.int64))


def find_sharing(project: Project, articles: Articles, rows: Rows, others: Selection, comparer: Comparer) -> Sharing:
    """Of `rows` with `others`."""
    store, parts, sizes = articles.store, articles.chain["cleaned_articles"].files["sketches"], articles["bytes"]
    keys, owners = _entries(
        (store.read_table(parts[part]).take(within)["sketch"], within + articles.firsts[part])
        for part, within in articles.by_part(np.sort(rows))
    )
    groups = [(parts[n::_SEARCHES], articles.firsts[n:-1:_SEARCHES]) for n in range(min(len(parts), _SEARCHES))]
    tasks = [Task((store, own, firsts, others, keys, owners), sum(part.size for part in own)) for own, firsts in groups]
    pairs, shares, pieces = _proposed(
        keys, owners, run_all(project, "Looking for leaks", _search_parts, tasks), len(articles)
    )
    # A comparison reads both texts, so a huge one would be read for every article that it holds.
    is_huge, is_contained = sizes[pairs[:, 1]] > _HUGE_BESIDE * sizes[pairs[:, 0]].astype(np.int64), shares >= MOSTLY
    is_contained[~is_huge] = comparer.compare(pairs[~is_huge])["shared"][:, 0] >= MOSTLY
    held, holders = pairs[is_contained].T
    # The rows that were searched for are a sample of those that a collection may hold.
    made_of_others = np.bincount(holders, sizes[held], len(sizes)) * others.sum() / len(rows) >= MOSTLY * sizes
    smaller = np.bincount(holders, sizes[held] < MOSTLY * sizes[holders], len(sizes))
    return Sharing(pairs[is_contained], pieces, np.flatnonzero(made_of_others & (smaller >= _FEWEST_IN_A_COLLECTION)))


class Sketched(NamedTuple):
    """Texts that are no articles of the store, such as translations."""

    texts: pa.Array
    sketches: pa.ChunkedArray

    @classmethod
    def of(cls, texts: pa.Array) -> Self:
        return cls(texts, fingerprint_tables(texts)[1]["sketch"])


def containers_among(held: Sketched, holders: Sketched) -> Rows:
    """Pairs of one of `held` and one of `holders` that has most of it."""
    first = len(held.texts)
    keys, owners = _entries([(held.sketches, np.arange(first))])
    if not (len(keys) and len(holders.texts)):
        return np.empty((0, 2), np.int64)
    others = np.ones(first + len(holders.texts), np.bool_)
    proposed, *_ = _proposed(keys, owners, [_search([(first, holders.sketches)], others, keys, owners)], first)
    both, overlaps = pa.concat_arrays([held.texts, holders.texts]), np.zeros((len(proposed), 2), SIDE)
    for start in range(0, len(proposed), _PAIRS_AT_ONCE):
        own = slice(start, start + _PAIRS_AT_ONCE)
        measure_overlaps(*utf8_of(both.take(proposed[own].ravel())), overlaps[own])
    return np.compress(overlaps["shared"][:, 0] >= MOSTLY, proposed - np.array([0, first]), axis=0)


def _entries(sketches: Iterable[tuple[pa.ChunkedArray, Rows]]) -> tuple[Sketch, Sketch]:
    """Sorted keys, and the text that has each."""
    entries = [np.empty(0, np.uint64)]
    for column, rows in sketches:
        values, offsets = lists_of(column)
        entries.append(values.astype(np.uint64) << np.uint64(32) | np.repeat(rows, np.diff(offsets)).astype(np.uint64))
    index = distinct(np.concatenate(entries))
    return (index >> np.uint64(32)).astype(np.uint32), index.astype(np.uint32)


def _proposed(
    keys: Sketch, owners: Sketch, found: list[tuple[Bytes, Rows]], texts: int
) -> tuple[Rows, NDArray[np.float64], Rows]:
    """Pairs of a text and one that may hold most of it, the shares of keys in common, and `Sharing.pieces`."""
    is_stock: Selection = np.stack([seen for seen, _ in found]).sum(axis=0, dtype=np.uint16) > _STOCK
    places, holders = np.concatenate([hits[~is_stock[hits[:, 0]]] for _, hits in found]).T
    first_places = np.maximum.accumulate(np.arange(len(keys)) * (np.diff(keys, prepend=keys[:1]) != 0))
    distinctive = np.bincount(owners[~is_stock[first_places]], minlength=texts)
    counts = np.bincount(first_places, minlength=len(keys))[places]
    places, holders = ranges(places, counts), np.repeat(holders, counts)
    is_other = owners[places] != holders
    places, holders = places[is_other], holders[is_other]
    held = owners[places].astype(np.int64)
    pairs, pair_of, shared = np.unique(held << 32 | holders, return_inverse=True, return_counts=True)
    pairs, shares = np.column_stack([pairs >> 32, pairs & 0xFFFFFFFF]), shared / distinctive[pairs >> 32]
    is_piece = ((shared >= _FEWEST_KEYS_IN_A_PIECE) & (shares < MOSTLY))[pair_of]
    pieces = np.column_stack([held, places, holders, distinctive[held]])[is_piece]
    return pairs[shares >= _PROPOSED_SHARE], shares[shares >= _PROPOSED_SHARE], pieces


def _search_parts(
    store: Store, parts: list[Stored], firsts: Rows, others: Selection, keys: Sketch, owners: Sketch
) -> tuple[Bytes, Rows]:
    return _search(zip(firsts, (store.read_table(part)["sketch"] for part in parts), strict=True), others, keys, owners)


def _search(
    parts: Iterable[tuple[int, pa.ChunkedArray]], others: Selection, keys: Sketch, owners: Sketch
) -> tuple[Bytes, Rows]:
    """At each key's first place, how many articles of these parts have it; and pairs of that place and an article."""
    sieve, directory = _index(keys)
    seen, hits = np.zeros(len(keys), np.uint8), []
    for first, sketches in parts:
        found = _probe(*lists_of(sketches), first, others, keys, sieve, directory, seen)
        # Most hits are an article's own keys, which no other has.
        places, following = found[:, 0], np.minimum(found[:, 0] + 1, len(keys) - 1)
        hits.append(found[(owners[places] != found[:, 1]) | (keys[following] == keys[places])])
    return seen, np.concatenate(hits)


@inner_kernel
def _bucket_and_bits(value: np.uint32, buckets: int) -> tuple[np.uint64, np.uint64]:
    """Keys are spread evenly, so their order is that of their buckets."""
    mixed, one = uint64(value) * uint64(0x9E3779B97F4A7C15), uint64(1)
    bits = one << (mixed >> uint64(58)) | one << (mixed >> uint64(52) & uint64(63))
    return uint64(value) * uint64(buckets) >> uint64(32), bits | one << (mixed >> uint64(46) & uint64(63))


@kernel
def _index(keys: Sketch) -> tuple[Hashes, NDArray[np.int32]]:
    """For each bucket, a Bloom filter in one number, at which most look-ups end, and its first key's place."""
    sieve = np.zeros(len(keys) // _KEYS_IN_A_BUCKET + 1, np.uint64)
    directory = np.zeros(len(sieve), np.int32)
    for place in range(len(keys) - 1, -1, -1):
        bucket, bits = _bucket_and_bits(keys[place], len(sieve))
        sieve[bucket] |= bits
        directory[bucket] = place
    return sieve, directory


@kernel
def _probe(
    values: Sketch,
    offsets: Offsets,
    first: int,
    others: Selection,
    keys: Sketch,
    sieve: Hashes,
    directory: NDArray[np.int32],
    seen: Bytes,
) -> Rows:
    """Pairs of a key's first place and an article that has it, for as long as the key is not stock."""
    # Three loops, so that each can wait for many places in memory at once.
    passed, count = np.empty(len(values) + 1, np.int64), 0
    for at in range(offsets[0], offsets[-1]):
        prefetch(sieve, _bucket_and_bits(values[min(at + 64, len(values) - 1)], len(sieve))[0])
        bucket, bits = _bucket_and_bits(values[at], len(sieve))
        passed[count] = at
        count += sieve[bucket] & bits == bits
    hits = np.empty((count, 2), np.int64)
    for candidate in range(count):
        hits[candidate, 0] = directory[_bucket_and_bits(values[passed[candidate]], len(sieve))[0]]
    found, row = 0, 0
    for candidate in range(count):
        ahead = hits[min(candidate + 16, count - 1), 0]
        prefetch(keys, ahead)
        prefetch(seen, ahead)
        place, value = hits[candidate, 0], values[passed[candidate]]
        while offsets[row + 1] <= passed[candidate]:
            row += 1
        while place < len(keys) - 1 and keys[place] < value:
            place += 1
        is_repeat = found > 0 and hits[found - 1, 0] == place and hits[found - 1, 1] == first + row
        if keys[place] == value and others[first + row] and seen[place] <= _STOCK and not is_repeat:
            seen[place] += 1
            hits[found, 0], hits[found, 1] = place, first + row
            found += 1
    return hits[:found].copy()
