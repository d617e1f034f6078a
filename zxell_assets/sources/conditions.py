"""A source's `where`, which DuckDB evaluates on each batch of rows."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from zxell_assets.sources.reading import Reading


def matching(ours: Mapping[str, pa.Array], own: Sequence[Any], readings: Sequence[Reading]) -> NDArray[np.bool_]:
    """`own` has each row's own columns by name. Where one has the name of one of ours, ours is meant."""
    import duckdb

    reading, rows = readings[0], own or [None] * len(readings)
    in_files = (name for each in {id(each): each for each in readings}.values() for name in each.own_names)
    names = dict.fromkeys([*in_files, *(name for row in rows if row for name in row)])
    theirs = {name: _column([row and row.get(name) for row in rows]) for name in names if name.lower() not in ours}
    with duckdb.connect(config={"threads": 1, "enable_external_access": False}) as database:
        database.execute("SET TimeZone = 'UTC'")

        def evaluate(columns: dict[str, pa.Array]) -> NDArray[np.bool_]:
            table = database.from_arrow(pa.table({**_nested(columns), **ours}))
            condition = duckdb.SQLExpression(str(reading.settings.where)).cast(duckdb.sqltype("BOOLEAN"))
            return np.asarray(table.select(condition).to_arrow_table().column(0).fill_null(False))

        try:
            # CSV files and dumps have no types, so digits count as numbers where the condition needs that.
            with suppress(duckdb.BinderException):
                return evaluate(theirs)
            return evaluate({name: _as_numbers(column) for name, column in theirs.items()})
        except duckdb.Error as error:
            cause = f"its `where` cannot be evaluated ({str(error).splitlines()[0]})"
            raise reading.refusal(cause, 'where = "a SQL condition on its columns"') from None


def _column(values: list[Any]) -> pa.Array:
    values = [value.decode(errors="replace") if isinstance(value, bytes) else value for value in values]
    with suppress(pa.ArrowException, OverflowError, UnicodeError):
        return pa.array(values)
    return pa.array([None if value is None else str(value).encode(errors="replace") for value in values], pa.string())


def _as_numbers(column: pa.Array) -> pa.Array:
    if pa.types.is_string(column.type):
        with suppress(ValueError):
            return pa.array([float(text) if text else None for text in column.to_pylist()], pa.float64())
    return column


def _nested(columns: dict[str, pa.Array]) -> dict[str, pa.Array]:
    """So that `metadata.score` needs no quotes."""
    nested, inner = {}, dict[str, dict[str, pa.Array]]()
    for name, column in columns.items():
        outer, dot, rest = name.partition(".")
        if dot:
            inner.setdefault(outer, {})[rest] = column
        else:
            nested[name] = column
    for outer, fields in inner.items():
        members = _nested(fields)
        nested[outer] = pa.StructArray.from_arrays(list(members.values()), list(members))
    return nested
