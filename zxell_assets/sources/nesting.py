"""Nested fields as flat columns with dotted names, such as metadata.url."""

from typing import Any

import pyarrow as pa

from zxell_assets.sources.columns import recognise
from zxell_assets.sources.reading import Reading

DEPTH = 3


def flat_table(table: pa.Table) -> pa.Table:
    for _ in range(DEPTH):
        table = table.flatten()
    return table


def wanted_columns(schema: pa.Schema, reading: Reading) -> dict[str, str]:
    """Our names, each with the dotted name that it has in `schema`."""
    names = flat_table(pa.Table.from_batches([], schema)).column_names
    return {ours: names[index] for ours, index in recognise(names, reading).items()}


def our_columns(batch: pa.RecordBatch, wanted: dict[str, str]) -> pa.Table:
    table = flat_table(pa.Table.from_batches([batch]))
    return pa.table({ours: table.column(table.column_names.index(theirs)) for ours, theirs in wanted.items()})


def flat_object(fields: dict[str, Any]) -> dict[str, Any]:
    for _ in range(DEPTH):
        if dict not in map(type, fields.values()):
            break
        flat: dict[str, Any] = {}
        for key, value in fields.items():
            flat |= {f"{key}.{inner}": part for inner, part in value.items()} if type(value) is dict else {key: value}
        fields = flat
    return fields
