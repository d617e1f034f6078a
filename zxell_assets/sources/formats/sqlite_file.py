"""A SQLite database, opened read-only."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from zxell_assets.sources import tables
from zxell_assets.sources.reading import Item, Reading

COLUMNS = """
    SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c
    WHERE (t.type = 'table' AND t.sql NOT LIKE 'CREATE VIRTUAL%' OR t.name = ?) AND t.name NOT GLOB 'sqlite_*'
"""


def read(reading: Reading) -> Iterator[Item]:
    try:
        with closing(sqlite3.connect(f"{Path(reading.origin.path).as_uri()}?mode=ro", uri=True)) as connection:
            query = tables.user_query(reading) or tables.default_query(_tables(connection, reading), reading)
            # SQLite stores any bytes as text, and its driver would stop at the first that are not UTF-8.
            connection.text_factory = bytes
            total = tables.row_count(connection.cursor(), query, reading)
            rows = connection.execute(query)
            yield from tables.records([column[0] for column in rows.description or ()], rows, total, reading)
    except sqlite3.Error as error:
        if reading.settings.query and isinstance(error, sqlite3.OperationalError | sqlite3.ProgrammingError):
            raise reading.refusal(f"the query failed ({error})", tables.QUERY_SETTING) from None
        raise reading.refusal(f"it cannot be read as SQLite ({error})") from None


def _tables(connection: sqlite3.Connection, reading: Reading) -> tables.Tables:
    return tables.grouped(connection.execute(COLUMNS, [reading.settings.table]))
