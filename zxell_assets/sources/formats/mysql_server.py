"""A query on a live MySQL or MariaDB server, streamed in a read-only transaction."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import pymysql
from pymysql.constants import FIELD_TYPE
from pymysql.converters import encoders
from pymysql.cursors import SSCursor

from zxell_assets.sources import tables
from zxell_assets.sources.database_urls import EXAMPLE, connection_url, server_refusal
from zxell_assets.sources.reading import Item, Reading

OPTIONS = ("unix_socket", "ssl_ca", "ssl_cert", "ssl_key", "user", "password")
# Values stay bytes, so that an invalid one is a bad row and not the end of the query. The session is in UTC.
CONVERSIONS: dict[Any, Any] = {**encoders, FIELD_TYPE.TIMESTAMP: lambda moment: moment + b"Z"}


def read(reading: Reading) -> Iterator[Item]:
    try:
        connection = pymysql.connect(**_arguments(reading), charset="utf8mb4", use_unicode=False, conv=CONVERSIONS)
    except (pymysql.Error, ValueError, OSError, RuntimeError) as error:
        raise server_refusal(reading, error, EXAMPLE) from None
    cursor, query = connection.cursor(SSCursor), tables.user_query(reading)
    try:
        # The server gives up on a reader that pauses, as ours does while a batch is stored.
        cursor.execute("SET time_zone = '+00:00', net_write_timeout = 3600")
        # For the session, because DROP and its like would end a single read-only transaction and then run.
        cursor.execute("SET SESSION TRANSACTION READ ONLY")
        total = tables.row_count(cursor, query, reading)
        cursor.execute(query)
        names = [column[0] for column in cursor.description or ()]
        yield from tables.records(names, cursor.fetchall_unbuffered(), total, reading)
    except pymysql.Error as error:
        raise server_refusal(reading, error, tables.QUERY_SETTING) from None
    finally:
        _hang_up(connection)


def _hang_up(connection: Any) -> None:
    """Leave at once. The driver would first fetch, and drop, every row that is left."""
    if connection._result is not None:
        connection._result.unbuffered_active = False
    if connection.open:
        connection.close()


def _arguments(reading: Reading) -> dict[str, Any]:
    url = urlsplit(connection_url(reading))
    options: dict[str, Any] = {name: value for name, value in parse_qsl(url.query) if name != "charset"}
    if unknown := options.keys() - set(OPTIONS):
        raise ValueError(f"its url has the option {min(unknown)}, and only {', '.join(OPTIONS)} are known")
    if "ssl_ca" in options:
        options |= {"ssl_verify_cert": True, "ssl_verify_identity": True}
    login = {"user": unquote(url.username or "") or None, "password": unquote(url.password or "").encode()}
    return {"host": url.hostname, "port": url.port or 3306, "database": unquote(url.path[1:]) or None} | login | options
