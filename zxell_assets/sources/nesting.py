"""Nested fields as flat columns with dotted names, such as metadata.url."""

from typing import Any

import pyarrow as pa

from zxell_assets.sources.reading import Reading

DEPTH = 3


def flat_table(table: pa.Table) -> pa.Table:
    for _ in range(DEPTH):
        table = table.flatten()
    return table


def flat_names(schema: pa.Schema) -> list[str]:
    return list(flat_table(pa.Table.from_batches([], schema)).column_names)


def columns_of(batch: pa.RecordBatch, reading: Reading) -> pa.Table:
    """Whole rows keep their nesting."""
    table = pa.Table.from_batches([batch])
    return table if reading.whole_rows else flat_table(table)


def flat_object(fields: dict[str, Any]) -> dict[str, Any]:
    for _ in range(DEPTH):
        if dict not in map(type, fields.values()):
            break
        flat: dict[str, Any] = {}
        for key, value in fields.items():
            flat |= {f"{key}.{inner}": part for inner, part in value.items()} if type(value) is dict else {key: value}
        fields = flat
    return fields
