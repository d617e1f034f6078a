"""Gathering what readers yield into batches whose ends depend only on the rows before them."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from zxell_assets.sources.articles import rows_of, text_sizes
from zxell_assets.sources.limits import MB
from zxell_assets.sources.partitions import with_partitions
from zxell_assets.sources.reading import FIELDS, BadRow, Block, Item, Member, Reading, Record
from zxell_assets.sources.schema import ARTICLES, BAD_ROWS

BATCH_BYTES = 16 * MB
BATCH_ROWS = 100_000
# Python values are turned into columns this many at a time, across files, so that a tiny file costs no Arrow calls.
GATHERED_CHARACTERS = 2 * MB
GATHERED_ROWS = 8_192
NO_VALUES = (None,) * len(FIELDS)

type Files = Iterable[tuple[Reading, Iterable[Item]]]


def batches_of(files: Files) -> Iterator[tuple[pa.Table, pa.Table]]:
    """Articles and bad rows. A batch ends with the row that fills it."""
    held: list[pa.Table] = []
    size = count = 0
    for table in _tables(files):
        sizes = text_sizes(table)
        while len(sizes):
            filling = int(np.searchsorted(np.cumsum(sizes), BATCH_BYTES - size)) + 1
            taken = min(filling, BATCH_ROWS - count, len(sizes))
            held.append(table[:taken])
            size, count = size + int(sizes[:taken].sum()), count + taken
            table, sizes = table[taken:], sizes[taken:]
            if size >= BATCH_BYTES or count == BATCH_ROWS:
                yield _batch(held)
                held, size, count = [], 0, 0
    if held:
        yield _batch(held)


def _batch(tables: list[pa.Table]) -> tuple[pa.Table, pa.Table]:
    rows = pa.concat_tables(tables)
    bad = rows["reason"].is_valid()
    articles = rows if rows["reason"].null_count == len(rows) else rows.filter(rows["reason"].is_null())
    return articles.select(ARTICLES.names).combine_chunks(), rows.select(BAD_ROWS.names).filter(bad).combine_chunks()


def _tables(files: Files) -> Iterator[pa.Table]:
    gathered: list[tuple[Reading, Record | BadRow]] = []
    characters = 0
    for reading, items in _by_member(files):
        for item in with_partitions(items, reading):
            if isinstance(item, Record | BadRow):
                gathered.append((reading, item))
                characters += weight(item)
                if characters < GATHERED_CHARACTERS and len(gathered) < GATHERED_ROWS:
                    continue
            if gathered:
                yield _from_records(gathered)
                gathered, characters = [], 0
            if isinstance(item, Block) and (count := len(item.columns)):
                columns = {name: item.columns[name].combine_chunks() for name in item.columns.column_names}
                yield rows_of(columns, [reading] * count, range(item.first_row, item.first_row + count), {})
    if gathered:
        yield _from_records(gathered)


def _by_member(files: Files) -> Files:
    def until_the_next(items: Iterator[Item], following: list[Reading]) -> Iterator[Item]:
        for item in items:
            if isinstance(item, Member):
                following.append(item.reading)
                return
            yield item

    for reading, items in files:
        following, rest = [reading], iter(items)
        while following:
            yield following.pop(), until_the_next(rest, following)


def weight(item: Item) -> int:
    """Roughly the memory that an item holds."""
    if isinstance(item, Member):
        return 0
    if isinstance(item, Block):
        return int(item.columns.nbytes)
    total = 0
    for value in item.values[4:7] if isinstance(item, Record) else [item.raw]:
        if value is not None:
            total += len(value) if isinstance(value, str | bytes) else 4_096
    return total


def _from_records(gathered: list[tuple[Reading, Record | BadRow]]) -> pa.Table:
    readings, items = zip(*gathered, strict=True)
    faults = {index: (item.reason, item.raw) for index, item in enumerate(items) if isinstance(item, BadRow)}
    values = zip(*(item.values if isinstance(item, Record) else NO_VALUES for item in items), strict=True)
    own = [item.own if isinstance(item, Record) else None for item in items]
    return rows_of(dict(zip(FIELDS, values, strict=True)), readings, [item.row for item in items], faults, own)
