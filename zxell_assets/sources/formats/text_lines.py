"""A text file with one article on each line."""

from collections.abc import Iterator

from zxell_assets.sources import streams
from zxell_assets.sources.reading import Item, Reading, named_record


def read(reading: Reading) -> Iterator[Item]:
    for row, line in enumerate(streams.lines(reading), 1):
        if not line.isspace():
            yield named_record(row, content=line.rstrip(b"\r\n"))
