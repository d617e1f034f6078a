"""Hive's way to store columns: in the names of folders, such as lang=de/date=2024-03-14."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

import pyarrow as pa

from zxell_assets.sources.columns import candidates
from zxell_assets.sources.reading import FIELDS, Block, Item, Reading, Record
from zxell_assets.sources.schema import TEXT, TEXT_COLUMNS

_NULL = "__HIVE_DEFAULT_PARTITION__"


def partitions_of(name: str) -> dict[str, str | None]:
    pairs = re.findall(r"(?:^|(?<=/))([^/=]+)=([^/]*)/", name)
    return {unquote(key): None if value == _NULL else unquote(value) for key, value in pairs}


def with_partitions(items: Iterable[Item], reading: Reading) -> Iterator[Item]:
    """A column in the file wins."""
    if not (columns := partitions_of(reading.origin.name)):
        yield from items
        return
    values = list(columns.values())
    ours = {
        name: values[places[0]]
        for name, places in candidates(list(columns), reading).items()
        if name not in TEXT_COLUMNS
    }
    own = {name: value for name, value in columns.items() if reading.wants(name)}
    for item in items:
        lacking = {name: value for name, value in ours.items() if name not in reading.mapping}
        if isinstance(item, Block):
            table = item.columns
            for name in lacking.keys() - table.column_names:
                table = table.append_column(name, pa.repeat(pa.scalar(lacking[name], TEXT), len(table)))
            yield item._replace(columns=table)
        elif isinstance(item, Record):
            filled = [
                lacking.get(name) if value is None else value for name, value in zip(FIELDS, item.values, strict=True)
            ]
            yield Record(item.row, filled, own | (item.own or {}))
        else:
            yield item
