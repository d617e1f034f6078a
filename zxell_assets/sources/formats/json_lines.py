"""JSON Lines. Arrow parses a block at a time; a block that holds anything odd is read line by line."""

import codecs
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from zxell_assets.sources import streams
from zxell_assets.sources.columns import candidates
from zxell_assets.sources.json_objects import HEAD_ROWS, check_start, parse, records
from zxell_assets.sources.limits import RECORD_BYTES
from zxell_assets.sources.nesting import flat_table
from zxell_assets.sources.picking import items_of
from zxell_assets.sources.reading import Item, Origin, Reading, Span

# Arrow has a fixed cost for each call, and fills every column for every row.
SMALLEST_BLOCK = 64 * 1024
WIDEST_SCHEMA_TEXT = 8_000


def spans(reading: Reading, size: int) -> list[Span]:
    """A span has the lines that start within its bytes."""
    total = reading.origin.size
    with Path(reading.origin.path).open("rb") as file:
        head = file.read(streams.BLOCK_BYTES)
    if streams.COMPRESSED.match(head) or reading.settings.encoding != "utf-8" or b"\n" not in head:
        return []
    return [Span(start, min(start + size, total), min(size, total - start)) for start in range(0, total, size)]


def read(reading: Reading) -> Iterator[Item]:
    blocks = streams.line_blocks(streams.utf8_blocks(reading), reading)
    first = next(blocks, b"")
    head = [value for _, value in islice(values_of(first, 1, reading), HEAD_ROWS)]
    check_start(head, reading)
    schema = _schema(head) if len(first) >= SMALLEST_BLOCK and not reading.whole_rows else None
    row, blocks = (1, chain([first], blocks)) if reading.span is None else _span_blocks(reading, reading.span)
    for block in blocks:
        count = count_lines(block)
        columns = _parsed_at_once(block, count, schema, reading) if schema else None
        if columns is not None:
            yield from items_of(columns, row, reading)
        else:
            values = list(values_of(block, row, reading))
            yield from records(values, reading)
            schema = (
                _schema(value for _, value in values)
                if len(block) >= SMALLEST_BLOCK and not reading.whole_rows
                else None
            )
        row += count


def values_of(block: bytes, first_row: int, reading: Reading) -> Iterator[tuple[int, Any]]:
    """Each line that is not blank, parsed, with its number."""
    for row, line in enumerate(io.BytesIO(block) if b"\n" in block else block.split(b"\r"), first_row):
        if line.strip():
            yield row, parse(line, row, reading)


def count_lines(block: bytes) -> int:
    return _line_feeds(block) or block.count(b"\r")


def _line_feeds(block: bytes) -> int:
    # In steps that stay in the processor's cache. bytes.count is several times slower.
    data, step = np.frombuffer(block, np.uint8), 1 << 16
    return sum(int(np.count_nonzero(data[at : at + step] == 10)) for at in range(0, len(data), step))


def _schema(values: Iterable[Any]) -> pa.Schema | None:
    with suppress(pa.ArrowException, UnicodeError, OverflowError, ValueError):
        kind = pa.infer_type([value for value in values if isinstance(value, dict)])
        if pa.types.is_struct(kind) and len(str(kind)) < WIDEST_SCHEMA_TEXT:
            return pa.schema(field.with_type(pa.string()) if field.type == pa.null() else field for field in kind)
    return None


def _parsed_at_once(block: bytes, count: int, schema: pa.Schema, reading: Reading) -> pa.Table | None:
    """None unless the result is sure to be the one that reading line by line gives."""
    if not block.startswith(b"{"):
        return None
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(block),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
    except pa.ArrowException:
        return None
    table = flat_table(table)
    positions = candidates(table.column_names, reading)
    columns = {ours: table.column(indexes[0]) for ours, indexes in positions.items()}
    if len(table) != count or not any(column.null_count == 0 for column in columns.values()):
        return None
    # Arrow has null for an absent key, where the next best key would apply, and rounds long ids to floats.
    if any(columns[ours].null_count and len(indexes) > 1 for ours, indexes in positions.items()):
        return None
    return None if any(pa.types.is_floating(column.type) for column in columns.values()) else table


def _span_blocks(reading: Reading, span: Span) -> tuple[int, Iterator[bytes]]:
    """The number of the span's first line, and its lines."""
    if not span.start:
        return 1, _lines_within(reading, span)
    before = 0 if reading.sampling else _line_feeds_before(reading.origin, span.start - 1)
    return before + 2, _lines_within(reading, span)


def _lines_within(reading: Reading, span: Span) -> Iterator[bytes]:
    with Path(reading.origin.path).open("rb") as file:
        if span.start:
            file.seek(span.start - 1)
            file.readline(RECORD_BYTES + 1)
        elif file.read(3) != codecs.BOM_UTF8:
            file.seek(0)
        while (left := span.stop - file.tell()) > 0:
            # Finding the line end first saves copying the block to add it.
            start = file.tell()
            file.seek(min(left, streams.BLOCK_BYTES) - 1, io.SEEK_CUR)
            rest = file.readline(RECORD_BYTES + 1)
            if not rest:
                raise reading.refusal("it became shorter while it was read")
            streams.check_record_size(len(rest), reading)
            reading.share_read = (file.tell() - span.start) / span.size
            yield os.pread(file.fileno(), file.tell() - start, start)


def _line_feeds_before(origin: Origin, offset: int) -> int:
    counts, step = _line_feed_counts(origin), streams.BLOCK_BYTES
    with Path(origin.path).open("rb") as file:
        file.seek((len(counts) - 1) * step)
        while len(counts) <= offset // step:
            counts.append(counts[-1] + _line_feeds(file.read(step)))
        file.seek(offset - offset % step)
        return counts[offset // step] + _line_feeds(file.read(offset % step))


@lru_cache(maxsize=16)
def _line_feed_counts(origin: Origin) -> list[int]:
    """Line feeds before each block of a file. Kept, so that a process counts through it once and not for each span."""
    return [0]
