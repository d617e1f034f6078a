"""Files under data/, each known by its sha256. Parts are named after theirs and never change."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

import xxhash
from filelock import FileLock

from zxell_assets.project.folder import Project
from zxell_assets.store.sealed import read_sealed, write_sealed
from zxell_model.errors import Blocked
from zxell_model.files import sha256_of, write_atomically

if TYPE_CHECKING:
    import pyarrow as pa
    import pyarrow.parquet as pq

_ARRAYS = ".arrow"

type Compression = Literal["zstd", "lz4", "none"]


class Stored(NamedTuple):
    path: str
    """Relative to data/, so that a project can be moved."""
    sha256: str
    size: int
    rows: int = 0
    xxh3: str = ""
    """Where it is known, reads check this, which notices damage as well and is twenty times as quick."""

    def hasher(self) -> Any:
        return xxhash.xxh3_128() if self.xxh3 else hashlib.sha256()

    def matches(self, hasher: Any) -> bool:
        return bool(hasher.hexdigest() == (self.xxh3 or self.sha256))


type Files = dict[str, list[Stored]]
"""Stored files by their role, such as "text" or "ledger"."""


def every_file(files: Files) -> Iterator[Stored]:
    return (stored for group in files.values() for stored in group)


def merged(several: Iterable[Files]) -> Files:
    files: Files = {}
    for one in several:
        for role, group in one.items():
            files.setdefault(role, []).extend(group)
    return files


class Store:
    def __init__(self, data: Path) -> None:
        self.data = data
        self.folder = data / "store"

    def __reduce__(self) -> tuple[type[Store], tuple[Path]]:
        return Store, (self.data,)

    def path_of(self, stored: Stored) -> Path:
        return self.data / stored.path

    def put(self, kind: str, suffix: str, content: bytes | memoryview, rows: int = 0) -> Stored:
        sha256 = hashlib.sha256(content).hexdigest()
        stored = Stored(
            f"store/{kind}/{sha256[:32]}{suffix}", sha256, len(content), rows, xxhash.xxh3_128_hexdigest(content)
        )
        # Waiting for the disk to take every part would idle a worker for a fifth of its time.
        write_atomically(self.path_of(stored), content, wait=False)
        return stored

    def put_at(self, path: Path, content: bytes | memoryview, rows: int = 0) -> Stored:
        """For files whose name is fixed by a format that others read."""
        write_atomically(path, content)
        return self.adopt(path, hashlib.sha256(content).hexdigest(), rows)

    def adopt(self, path: Path, sha256: str, rows: int = 0) -> Stored:
        return Stored(path.relative_to(self.data).as_posix(), sha256, path.stat().st_size, rows)

    def put_table(self, kind: str, table: pa.Table, compression: Compression = "zstd") -> Stored:
        import pyarrow as pa
        import pyarrow.parquet as pq

        sink = pa.BufferOutputStream()
        pq.write_table(
            table,
            sink,
            compression=compression,
            use_dictionary=[name for name in ("channel", "lang", "source", "reason") if name in table.column_names],
            write_statistics=False,
        )
        return self.put(kind, ".parquet", memoryview(sink.getvalue()), table.num_rows)

    def put_arrays(self, kind: str, table: pa.Table) -> Stored:
        """As they lie in memory, for large working tables that DuckDB need not read. Reading them copies nothing."""
        import pyarrow as pa

        sink = pa.BufferOutputStream()
        with pa.ipc.new_file(sink, table.schema) as writer:
            writer.write_table(table)
        return self.put(kind, _ARRAYS, memoryview(sink.getvalue()), table.num_rows)

    def read(self, stored: Stored) -> bytes:
        """Hashed on every read: a disk can corrupt a file without touching its times."""
        try:
            content = self.path_of(stored).read_bytes()
        except FileNotFoundError:
            raise self.damaged(stored) from None
        (hasher := stored.hasher()).update(content)
        if not stored.matches(hasher):
            raise self.damaged(stored)
        return content

    def read_table(self, stored: Stored, columns: Sequence[str] | None = None) -> pa.Table:
        import pyarrow as pa
        import pyarrow.parquet as pq

        content = pa.BufferReader(self.read(stored))
        if stored.path.endswith(_ARRAYS):
            table = pa.ipc.open_file(content).read_all()
            return table.select(columns or table.column_names)
        return pq.ParquetFile(content).read(columns, use_threads=False).combine_chunks()

    def open_table(self, stored: Stored) -> pq.ParquetFile:
        """Hashed once, for reading one column after another."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        with suppress(FileNotFoundError), self.path_of(stored).open("rb") as file:
            if stored.matches(hashlib.file_digest(file, stored.hasher)):
                return pq.ParquetFile(pa.OSFile(os.fsencode(self.path_of(stored))))
        raise self.damaged(stored)

    def read_tables(self, parts: Iterable[Stored]) -> Iterator[pa.Table]:
        """Each is read and hashed while the caller works on the one before."""
        with ThreadPoolExecutor(1) as reader:
            yield from reader.map(self.read_table, parts, buffersize=1)

    def damaged(self, stored: Stored) -> Blocked:
        # A new time makes the next run hash the file, find the damage and rebuild it.
        with suppress(OSError):
            os.utime(self.path_of(stored))
        return Blocked(f"{self.path_of(stored)} is missing or not as it was written. `zxell run` builds it again.")

    def intact(self, stored: Stored) -> bool:
        """Hashes the file unless its size, times and inode are those that it had when it was last hashed."""
        try:
            stamp, path = self._stamp(stored), self.path_of(stored)
            if self._verified.get(stored.path) != stamp and (
                path.stat().st_size != stored.size or sha256_of(path) != stored.sha256
            ):
                return False
        except FileNotFoundError, NotADirectoryError:
            return False
        self._verified[stored.path] = stamp
        return True

    def trust(self, just_written: Iterable[Stored]) -> None:
        self._verified.update({stored.path: self._stamp(stored) for stored in just_written})

    def recheck(self, files: Files) -> None:
        """Has these files hashed again before they next count as intact."""
        for stored in every_file(files):
            self._verified.pop(stored.path, None)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One writer at a time; the system releases the lock if its holder dies."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / "lock"):
            self.__dict__.pop("_verified", None)
            before = dict(self._verified)
            try:
                yield
            finally:
                if self._verified != before:
                    with suppress(OSError):
                        write_sealed(self.folder / "verified.json", self._verified)

    @cached_property
    def _verified(self) -> dict[str, str]:
        return read_sealed(self.folder / "verified.json") or {}

    def _stamp(self, stored: Stored) -> str:
        stat = self.path_of(stored).stat()
        return f"{stored.sha256[:16]} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}"


_STORES = WeakKeyDictionary[Project, Store]()


def store_of(project: Project) -> Store:
    """The same one each time, since it remembers which files it has hashed."""
    return _STORES.setdefault(project, Store(project.data))
