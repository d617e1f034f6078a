"""Dagster opens an SQLite file anew for each event, and closing it waits for the disk. A run has hundreds of events."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from sqlalchemy import Engine, event


@contextmanager
def kept_open(home: Path) -> Iterator[None]:
    """Only the last connection to close writes the log back. A power cut can cost the last events, and no more."""
    seen, home = set[str](), home.resolve()

    def keep(connection: object, _record: object) -> None:
        if not isinstance(connection, sqlite3.Connection):
            return
        _, _, file = connection.execute("PRAGMA database_list").fetchone()
        if Path(file).is_relative_to(home) and connection.execute("PRAGMA journal_mode").fetchone() == ("wal",):
            connection.execute("PRAGMA synchronous = NORMAL")
            if file not in seen:
                seen.add(file)
                idle = stack.enter_context(closing(sqlite3.connect(file, check_same_thread=False)))
                idle.execute("PRAGMA user_version").fetchall()

    with ExitStack() as stack:
        event.listen(Engine, "connect", keep)
        stack.callback(event.remove, Engine, "connect", keep)
        yield
