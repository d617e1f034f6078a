"""A query on a live PostgreSQL server, streamed in a read-only transaction."""

from collections.abc import Iterator
from contextlib import closing

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Loader

from zxell_assets.sources import tables
from zxell_assets.sources.database_urls import EXAMPLE, connection_url, server_refusal
from zxell_assets.sources.reading import Item, Reading

FETCHED_ROWS = 1_000
# Left as the server's bytes: text is validated later in bulk, and Python has no date for "infinity".
UNDECODED = ("text", "varchar", "date", "timestamp", "timestamptz")


class _Bytes(Loader):
    def load(self, data: Buffer) -> bytes:
        return bytes(data)


def read(reading: Reading) -> Iterator[Item]:
    try:
        connection = psycopg.connect(connection_url(reading), client_encoding="utf8", connect_timeout=10)
    except psycopg.Error as error:
        raise server_refusal(reading, error, EXAMPLE) from None
    connection.read_only = True
    for kind in UNDECODED:
        connection.adapters.register_loader(kind, _Bytes)
    try:
        with closing(connection), connection.cursor("articles") as cursor:
            # A scan that joins another in mid-table would give the rows in a new order each time.
            connection.execute("SET DateStyle = ISO; SET TimeZone = 'UTC'; SET synchronize_seqscans = off")
            query = tables.user_query(reading)
            total = tables.row_count(connection.cursor(), query, reading)
            cursor.itersize = FETCHED_ROWS
            cursor.execute(query.encode())
            yield from tables.records([column.name for column in cursor.description or ()], cursor, total, reading)
    except psycopg.Error as error:
        raise server_refusal(reading, error, tables.QUERY_SETTING) from None
