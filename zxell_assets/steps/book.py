"""The record of every byte that steps take out of a text or put into it."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

BOOK = pa.schema([("row", pa.int64()), ("reason", pa.string()), ("bytes", pa.int64()), ("text", pa.large_string())])
"""`bytes` were removed, or added where they are negative. `text` is null for what is only counted."""


class Book:
    def __init__(self) -> None:
        self._tables = [BOOK.empty_table()]

    def count(self, reason: str, shorter: NDArray[np.int64]) -> None:
        if len(rows := np.flatnonzero(shorter)):
            columns = [rows, pa.repeat(reason, len(rows)), shorter[rows], pa.nulls(len(rows), pa.large_string())]
            self._tables.append(pa.table(columns, schema=BOOK))

    def show(self, removed: Iterable[tuple[int, str, str]], shorter: NDArray[np.int64]) -> None:
        """Row, reason and text. Their bytes are taken off `shorter`, which leaves what is still to be counted."""
        if entries := [(row, reason, len(text.encode()), text) for row, reason, text in removed if text]:
            columns: Sequence[Sequence[object]] = list(zip(*entries, strict=True))
            self._tables.append(table := pa.table(columns, schema=BOOK))
            np.subtract.at(shorter, table["row"].to_numpy(), table["bytes"].to_numpy())

    def table(self) -> pa.Table:
        return pa.concat_tables(self._tables)
