"""Every finished document, by the hash of its text. It outlives a kill, a new source and a new layout of shards."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from zxell_assets.translate.documents import Translation
from zxell_model.errors import BadInput, ZxellError

FORMAT = 1


@dataclass(frozen=True)
class Journal:
    path: Path

    def record(self, finished: Iterable[tuple[str, Translation]]) -> None:
        records = [(_hash(text), json.dumps(result, ensure_ascii=False)) for text, result in finished]
        with self._open() as database:
            rows = [(key, record, _hash(key + record)) for key, record in records]
            database.executemany("INSERT OR REPLACE INTO translations VALUES (?, ?, ?)", rows)

    def recall(self, texts: Iterable[str]) -> list[Translation | None]:
        """A record that the disk has changed counts as missing."""
        query = "SELECT CAST(record AS BLOB), CAST(sha256 AS BLOB) FROM translations WHERE source = ?"
        with self._open() as database:
            rows = [(key, database.execute(query, (key,)).fetchone()) for key in map(_hash, texts)]
        return [
            Translation(*json.loads(row[0]))
            if row and hashlib.sha256(key.encode() + row[0]).hexdigest().encode() == row[1]
            else None
            for key, row in rows
        ]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=600)) as database, database:
                found = database.execute("PRAGMA user_version").fetchone()[0]
                if found > FORMAT:
                    raise BadInput(f"{self.path} was written by a later release of zxell. Upgrade to open it.")
                if not found:
                    database.execute(
                        "CREATE TABLE IF NOT EXISTS translations (source TEXT PRIMARY KEY, record, sha256)"
                    )
                    database.execute(f"PRAGMA user_version = {FORMAT}")
                yield database
        except sqlite3.DatabaseError as error:
            advice = "If it is damaged, restore it from a copy, or move it away to translate again."
            raise ZxellError(f"{self.path}: {error}. {advice}") from None


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
