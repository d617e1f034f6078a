"""Arrow's own files, as `datasets` saves them: streams, or files with a footer."""

import os
from collections.abc import Iterator

import pyarrow as pa

from zxell_assets.sources.columns import recognise
from zxell_assets.sources.nesting import columns_of, flat_names
from zxell_assets.sources.picking import items_of
from zxell_assets.sources.reading import Item, Reading

BLOCK_ROWS = 1_000
_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


def read(reading: Reading) -> Iterator[Item]:
    try:
        with pa.OSFile(os.fsencode(reading.origin.path)) as file:
            if file.read_at(6, 0) == b"ARROW1":
                reader = pa.ipc.open_file(file.seek(0) or file)
                batches = map(reader.get_batch, range(reader.num_record_batches))
            elif file.read_at(8, max(0, file.size() - 8)) == _END_OF_STREAM:
                batches = reader = pa.ipc.open_stream(file.seek(0) or file)
            else:
                raise reading.refusal("it is truncated, corrupt or not Arrow")
            recognise(flat_names(reader.schema), reading)
            done = 0
            for batch in batches:
                batch.validate()
                reading.share_read = min(1, reading.share_read + batch.nbytes / reading.origin.size)
                for start in range(0, len(batch), BLOCK_ROWS):
                    yield from items_of(columns_of(batch.slice(start, BLOCK_ROWS), reading), done + start + 1, reading)
                done += len(batch)
    except (pa.ArrowException, OSError) as error:
        raise reading.refusal(f"it is truncated, corrupt or not Arrow ({str(error).strip()})") from None
