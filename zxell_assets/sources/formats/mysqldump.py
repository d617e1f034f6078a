"""The articles in a MySQL or MariaDB dump, streamed, with the languages of their channels."""

import re
from collections.abc import Iterator

import pyarrow as pa

from zxell_assets.sources import streams
from zxell_assets.sources.columns import candidates, recognise
from zxell_assets.sources.picking import items_of
from zxell_assets.sources.reading import FIELDS, BadRow, Block, Item, Reading, Record
from zxell_assets.sources.sql_cells import Cells
from zxell_assets.sources.sql_dump import Dump, Table
from zxell_assets.sources.tables import CHANNELS, ITEMS, Tables, article_table, channel_languages

# These write backslashes as they are, so reading them by MySQL's rules would change their text.
OTHER_DIALECT = re.compile(rb"(?:--\s*)*PostgreSQL database (?:cluster )?dump|PRAGMA foreign_keys|BEGIN TRANSACTION;")
LANG = FIELDS.index("lang")


def read(reading: Reading) -> Iterator[Item]:
    if OTHER_DIALECT.match(streams.head(reading)):
        cause = "only dumps of MySQL and MariaDB can be read, so load this one into its database"
        raise reading.refusal(cause, 'url = "that database" and a query, in place of path')
    tables, languages = _contents(Reading(reading.origin, reading.settings))
    wanted = article_table(tables, reading)
    recognise(tables[wanted], reading)
    number = 1
    for table, rows in _rows_of(wanted, Dump(reading)):
        if isinstance(rows, bytes):
            yield BadRow(number, f"not {len(table.columns)} plain values", rows)
            number += 1
        elif len(rows):
            found = recognise(table.columns, reading)
            if "pub_date" in found and (name := table.columns[place := found["pub_date"][0]]) in table.timestamps:
                rows = rows.set_column(place, name, [_in_utc(rows[place].to_pylist())])
            items = items_of(rows, number, reading)
            if join := channel_languages({**tables, wanted: table.columns}, wanted, reading):
                reading.mapping["lang"] = CHANNELS
                items = _with_languages(items, list(map(languages.get, rows[join[0]].to_pylist())), number)
            yield from items
            number += len(rows)


def _rows_of(wanted: str, dump: Dump) -> Iterator[tuple[Table, pa.Table | bytes]]:
    """Gathered across statements, since some dumps have one for each row."""
    last, cells = None, Cells([""])
    for table in (table for table in dump.tables(watched=wanted) if table.name == wanted and table.has_rows):
        if table != last:
            yield from [(last, cells.taken())] if last else ()
            last, cells = table, Cells(table.columns)
        yield from ((table, rows) for rows in dump.rows(cells))
    yield from [(last, cells.taken())] if last else ()


def _in_utc(moments: list[bytes | None]) -> pa.Array:
    return pa.array([moment and moment + b"Z" for moment in moments], pa.large_binary())


def _with_languages(items: Iterator[Item], languages: list[bytes | None], first_row: int) -> Iterator[Item]:
    for item in items:
        if isinstance(item, Block):
            yield item._replace(columns=item.columns.append_column("lang", [pa.array(languages, pa.large_binary())]))
        elif isinstance(item, Record):
            yield item._replace(values=[*item.values[:LANG], languages[item.row - first_row], *item.values[LANG + 1 :]])


def _contents(reading: Reading) -> tuple[Tables, dict[bytes | None, bytes | None]]:
    """A first pass for the tables and the channels' languages. It ends as soon as nothing further on can matter."""
    dump, wanted, tables = Dump(reading), reading.settings.table or ITEMS, {}
    languages: dict[bytes | None, bytes | None] = {}
    for table in dump.tables():
        if table.has_rows and not table.columns and table.name == wanted:
            raise reading.refusal(f"the columns of {wanted} are not named: dump it again with --complete-insert")
        tables[table.name] = table.columns
        if table.name == CHANNELS and table.has_rows:
            languages |= dict(_languages(dump, table, reading))
        if table.name == wanted and (languages or "lang" in candidates(table.columns, reading)):
            break
    return tables, languages


def _languages(dump: Dump, table: Table, reading: Reading) -> Iterator[tuple[bytes | None, bytes | None]]:
    found = candidates(table.columns, reading, usual=True)
    if "id" in found and "lang" in found:
        cells = Cells(table.columns)
        for rows in (rows for rows in [*dump.rows(cells), cells.taken()] if not isinstance(rows, bytes)):
            yield from zip(*(rows[found[name][0]].to_pylist() for name in ("id", "lang")), strict=True)
