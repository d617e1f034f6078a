"""Parquet, split by row groups."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from zxell_assets.sources.columns import recognise
from zxell_assets.sources.limits import MB
from zxell_assets.sources.nesting import columns_of, flat_names
from zxell_assets.sources.picking import items_of, needed_columns
from zxell_assets.sources.reading import Item, Reading, Span

BLOCK_BYTES = 4 * MB
BLOCK_ROWS = 16_384


@contextmanager
def _opened(reading: Reading) -> Iterator[pq.ParquetFile]:
    with pa.OSFile(os.fsencode(reading.origin.path)) as stream:
        try:
            # With a buffer, pages are read as they are needed instead of a row group at a time.
            yield pq.ParquetFile(
                stream,
                buffer_size=MB,
                pre_buffer=False,
                page_checksum_verification=True,
                coerce_int96_timestamp_unit="us",
            )
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            raise reading.refusal(f"it is truncated, corrupt or not Parquet ({str(error).strip()})") from None


def spans(reading: Reading, size: int) -> list[Span]:
    found, start, held = [], 0, 0
    with _opened(reading) as file:
        for group in range(file.num_row_groups):
            held += file.metadata.row_group(group).total_byte_size
            if held >= size * 2 // 3 or group == file.num_row_groups - 1:
                found.append(Span(start, group + 1, held))
                start, held = group + 1, 0
    return found


def read(reading: Reading) -> Iterator[Item]:
    with _opened(reading) as file:
        recognise(names := flat_names(file.schema_arrow), reading)
        start, stop, _ = reading.span or (0, file.num_row_groups, 0)
        counts = [file.metadata.row_group(group).num_rows for group in range(stop)]
        before, total, done = sum(counts[:start]), sum(counts[start:]), 0
        columns = list(dict.fromkeys(needed_columns(names, reading)))
        # Repeated texts are stored once, so the footer can understate the size by any factor. The first rows tell.
        first = next(file.iter_batches(16, range(start, stop), columns, use_threads=False), None) if total else None
        seen = first.nbytes // len(first) if first else 0
        for group in range(start, stop):
            stored = file.metadata.row_group(group).total_byte_size // max(counts[group], 1)
            rows = min(BLOCK_BYTES // max(stored, seen, 1) + 1, BLOCK_ROWS)
            for batch in file.iter_batches(rows, [group], columns, use_threads=False):
                reading.share_read = (done + len(batch)) / total
                yield from items_of(columns_of(batch, reading), before + done + 1, reading)
                done += len(batch)
        if done != total:
            raise reading.refusal(f"it is corrupt: {done} rows could be read where its footer counts {total}")
