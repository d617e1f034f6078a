"""Lines that a channel puts in many of its articles."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from zxell_assets.kernels.columns import Bytes, Offsets, distinct, kernel, lists_of, places_of, utf8_of
from zxell_assets.kernels.hashing import Hashes, combine, hash_range
from zxell_assets.store.articles import Rows, Selection


class Bar(NamedTuple):
    """A line is boilerplate in `articles` on `days`, if these are `share` of the channel or number `plenty`."""

    articles: int
    days: int
    share: float
    plenty: int


_LABEL = Bar(articles=10, days=3, share=0.02, plenty=100)
# Agencies repeat a sentence of background while a story runs, so sentences need more evidence than labels.
_SENTENCE = Bar(articles=20, days=7, share=0.05, plenty=500)
_SHORTEST_SENTENCE = 60
# Copies of one story share all their lines. Only articles with text of their own are evidence.
_OWN_SHARE = 0.3


class Lines(NamedTuple):
    rows: Rows
    numbers: NDArray[np.int32]
    """Within the article, from 0."""


def line_table(texts: pa.Array, channels: Hashes) -> pa.Table:
    data, ends = utf8_of(texts)
    keys, sizes, offsets = _hash_between(data, ends, places_of(b"\n", data, ends))
    keys = combine(keys, np.repeat(channels, np.diff(offsets)))
    return pa.table({name: pa.LargeListArray.from_arrays(offsets, v) for name, v in (("key", keys), ("size", sizes))})


def find_boilerplate(
    tables: Callable[[], Iterator[pa.Table]], sizes: Rows, witnesses: Selection, channels: Rows, days: Rows
) -> Lines:
    """`witnesses` are the sound articles, one for each text in a channel."""
    keys, rows, numbers, line_sizes = _frequent_lines(tables, witnesses, int(sizes.sum()))
    _, line = np.unique(keys, return_inverse=True)
    recurs = _count(line, rows, witnesses[rows]) >= _LABEL.articles
    shared = np.bincount(rows, line_sizes * recurs[line], minlength=len(sizes))
    counts = (witnesses & (shared <= (1 - _OWN_SHARE) * sizes))[rows]
    articles, line_days = _count(line, rows, counts)[line], _count(line, days[rows], counts)[line]
    channel_articles = np.bincount(channels, witnesses)[channels[rows]]
    channel_days = _count(channels, days, witnesses)[channels[rows]]
    found = np.zeros(len(rows), np.bool_)
    for bar, applies in ((_LABEL, line_sizes < _SHORTEST_SENTENCE), (_SENTENCE, line_sizes >= _SHORTEST_SENTENCE)):
        needed = np.clip(bar.share * channel_articles, bar.articles, bar.plenty)
        found |= applies & (articles >= needed) & (line_days >= np.minimum(bar.days, channel_days))
    return Lines(rows[found], numbers[found])


def _count(groups: Rows, values: Rows, counted: Selection) -> Rows:
    """Distinct values in each group."""
    pairs = distinct(groups[counted].astype(np.int64) << 32 | values[counted])
    return np.bincount(pairs >> 32, minlength=groups.max(initial=-1) + 1)


def _frequent_lines(
    tables: Callable[[], Iterator[pa.Table]], witnesses: Selection, text_bytes: int
) -> tuple[Hashes, Rows, NDArray[np.int32], NDArray[np.int32]]:
    """Counters that lines share can only count too high, so two passes find every frequent line in little memory."""
    counters = np.zeros(1 << max(16, (text_bytes // 256).bit_length()), np.uint8)
    first = 0
    for table in tables():
        _tally(*lists_of(table["key"]), witnesses[first : first + len(table)], counters)
        first += len(table)
    found, first = [], 0
    for table in tables():
        (keys, offsets), (sizes, _) = lists_of(table["key"]), lists_of(table["size"])
        lines = np.flatnonzero((counters[keys & np.uint64(len(counters) - 1)] >= _LABEL.articles) & (sizes > 0))
        rows = np.searchsorted(offsets, lines, side="right") - 1
        found.append((keys[lines], rows + first, (lines - offsets[rows]).astype(np.int32), sizes[lines]))
        first += len(table)
    all_keys, all_rows, numbers, all_sizes = map(np.concatenate, zip(*found, strict=True))
    return all_keys, all_rows, numbers, all_sizes


@kernel
def _tally(keys: Hashes, offsets: Offsets, witnesses: Selection, counters: Bytes) -> None:
    for row in range(len(witnesses)):
        for line in range(offsets[row], offsets[row + 1] if witnesses[row] else 0):
            slot = keys[line] & np.uint64(len(counters) - 1)
            counters[slot] += counters[slot] < 255


@kernel
def _hash_between(data: Bytes, offsets: Offsets, breaks: Offsets) -> tuple[Hashes, NDArray[np.int32], Offsets]:
    """A line without letters, such as a table's cell, gets size 0 and is never boilerplate."""
    keys = np.empty(len(breaks) + len(offsets) - 1, np.uint64)
    sizes, firsts = np.zeros(len(keys), np.int32), np.zeros(len(offsets), np.int64)
    line = 0
    for row in range(len(offsets) - 1):
        start = offsets[row]
        while start <= offsets[row + 1]:
            end = min(breaks[line - row], offsets[row + 1]) if line - row < len(breaks) else offsets[row + 1]
            keys[line] = hash_range(data, start, end)
            for at in range(start, end):
                if data[at] >= 0x41:
                    sizes[line] = end - start
                    break
            start, line = end + 1, line + 1
        firsts[row + 1] = line
    return keys, sizes, firsts
