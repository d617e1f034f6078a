"""From a row in a source's own columns to one in ours."""

from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from zxell_assets.sources.columns import Parts, candidates
from zxell_assets.sources.reading import FIELDS, Block, Item, Reading, Record
from zxell_assets.sources.values import python_values

type Picker = Callable[[int, Sequence[Any]], Record]
"""Takes a row's number and its values in the source's order."""

_CONTENT = FIELDS.index("content")


def picker(names: Sequence[str], reading: Reading, convert: Callable[[Any], Any] | None = None) -> Picker:
    """`convert` is applied to the values that are picked, and spares the others."""
    found = candidates(names, reading)
    texts = found.get("content", [])
    own = [index for index, name in enumerate(names) if reading.wants(name)]
    firsts = [found[ours][0] if ours in found else -1 for ours in FIELDS]
    take, others_end = itemgetter(*firsts, *texts[1:], *own), len(FIELDS) + len(texts[1:])
    combine = list if isinstance(texts, Parts) else _first_filled

    def pick(row: int, cells: Sequence[Any]) -> Record:
        taken = take((*cells, None))
        values = list(map(convert, taken) if convert else taken)
        if len(texts) > 1:
            values[_CONTENT] = combine([values[_CONTENT], *values[len(FIELDS) : others_end]])
        extras = {names[index]: value for index, value in zip(own, values[others_end:], strict=True)} if own else None
        return Record(row, values[: len(FIELDS)], extras)

    return pick


def _first_filled(values: list[Any]) -> Any:
    # The worse names are often something else, such as a flag `html` or a number `article`.
    texts = (value for value in values[1:] if isinstance(value, str | bytes | list) and _is_filled(value))
    return values[0] if _is_filled(values[0]) else next(texts, values[0])


def _is_filled(value: Any) -> bool:
    return bool(value) and not (isinstance(value, str | bytes) and value.isspace())


def needed_columns(names: Sequence[str], reading: Reading) -> list[str]:
    found = candidates(names, reading)
    used = {index for ours, indexes in found.items() for index in (indexes if ours == "content" else indexes[:1])}
    return [name for index, name in enumerate(names) if index in used or reading.wants(name)]


def items_of(table: pa.Table, first_row: int, reading: Reading) -> Iterator[Item]:
    """One block where each of our columns is one of the table's, which is quick. Else row by row."""
    names = table.column_names
    found = candidates(names, reading)
    texts = found.get("content", [])
    is_plain = len(texts) < 2 or (not isinstance(texts, Parts) and _is_all_filled(table.column(texts[0])))
    if is_plain and not (reading.whole_rows or reading.settings.where):
        yield Block(first_row, pa.table({ours: table.column(indexes[0]) for ours, indexes in found.items()}))
        return
    pick, columns = picker(names, reading), (python_values(column.combine_chunks()) for column in table.columns)
    yield from (pick(row, cells) for row, cells in enumerate(zip(*columns, strict=True), first_row))


def _is_all_filled(column: pa.ChunkedArray) -> bool:
    if column.null_count or column.type not in (pa.string(), pa.large_string()):
        return False
    return not pc.any(pc.or_(pc.equal(pc.binary_length(column), 0), pc.ascii_is_space(column))).as_py()
