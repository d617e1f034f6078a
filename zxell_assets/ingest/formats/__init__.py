"""The formats that sources can have.

Each is a module of this package with `read(reading) -> Iterator[Item]`. One whose big files can be read in parts also
has `spans(reading, size) -> list[Span]`. Modules are imported on first use, so that listing a source stays quick.
"""

import importlib
from collections.abc import Iterator
from typing import NamedTuple, cast

from zxell_assets.ingest.reading import Item, Reading, Span

COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zstd", ".lz4")


class Format(NamedTuple):
    module: str
    endings: tuple[str, ...]
    companions: tuple[str, ...] = ()
    """Files beside it that are read with it; {} stands for its own name."""
    schemes: tuple[str, ...] = ()
    """How the url of such a server starts."""


FORMATS = {
    "parquet": Format("parquet", (".parquet", ".pq", ".parq")),
    "snapshot": Format("snapshot", ("feed_items.jsonl",), companions=("channels.json",)),
    "jsonl": Format("json_layouts", (".jsonl", ".ndjson", ".jsonlines", ".jl")),
    "json": Format("json_layouts", (".json",)),
    "csv": Format("delimited", (".csv",)),
    "tsv": Format("delimited", (".tsv", ".tab")),
    "text": Format("text_file", (".txt", ".text", ".md", ".markdown", ".rst", ".html", ".htm")),
    "lines": Format("text_lines", ()),
    "feed": Format("feed", (".xml", ".rss", ".atom", ".rdf")),
    "mysqldump": Format("mysqldump", (".sql", ".mysql")),
    "sqlite": Format("sqlite_file", (".sqlite", ".sqlite3", ".db"), companions=("{}-wal",)),
    "duckdb": Format("duckdb_file", (".duckdb", ".ddb"), companions=("{}.wal",)),
    "mysql": Format("mysql_server", (), schemes=("mysql", "mariadb")),
    "postgresql": Format("postgresql_server", (), schemes=("postgresql", "postgres")),
}


FILE_FORMATS = [name for name, format in FORMATS.items() if not format.schemes]


def format_of(file_name: str) -> str | None:
    name = file_name.lower()
    if name.endswith(COMPRESSED_SUFFIXES):
        name = name.rpartition(".")[0]
    return next((key for key, format in FORMATS.items() if name.endswith(format.endings)), None)


def read(reading: Reading) -> Iterator[Item]:
    module = importlib.import_module(f"{__name__}.{FORMATS[reading.origin.format].module}")
    try:
        yield from module.read(reading)
    except OSError as error:
        raise reading.refusal(f"cannot be read ({error.strerror or error})") from None


def spans(reading: Reading, size: int) -> list[Span]:
    """Parts of about `size` bytes, or none where the file must be read whole."""
    module = importlib.import_module(f"{__name__}.{FORMATS[reading.origin.format].module}")
    try:
        return cast(list[Span], module.spans(reading, size)) if hasattr(module, "spans") else []
    except OSError as error:
        raise reading.refusal(f"cannot be read ({error.strerror or error})") from None
