"""The formats that sources can have.

Each is a module of this package with `read(reading) -> Iterator[Item]`. One whose big files can be read in parts also
has `spans(reading, size) -> list[Span]`. Modules are imported on first use, so that listing a source stays quick.
"""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from types import ModuleType
from typing import NamedTuple

from zxell_assets.sources.file_types import COMPRESSED_SUFFIXES, MARKUP, PAGES, PLAIN
from zxell_assets.sources.limits import MB
from zxell_assets.sources.reading import WHOLE_FILE, BadRow, Item, Member, Origin, Reading, Span
from zxell_model.errors import BadInput


class Format(NamedTuple):
    module: str
    endings: tuple[str, ...]
    companions: tuple[str, ...] = ()
    """Files beside it that are read with it; {} stands for its own name."""
    splits_above: int | None = None
    """The file size from which it is worth asking for spans."""
    schemes: tuple[str, ...] = ()
    """How the url of such a server starts."""


FORMATS = {
    "archive": Format("archive", (".zip", ".tar", ".tgz", ".txz", ".tbz2")),
    "warc": Format("warc", (".warc", ".wet")),
    "arrow": Format("arrow_file", (".arrow", ".arrows", ".feather")),
    "mediawiki": Format("mediawiki", ()),
    "parquet": Format("parquet", (".parquet", ".pq", ".parq"), splits_above=8 * MB),
    "snapshot": Format("snapshot", ("feed_items.jsonl",), companions=("channels.json",)),
    "jsonl": Format("json_layouts", (".jsonl", ".ndjson", ".jsonlines", ".jl"), splits_above=48 * MB),
    "json": Format("json_layouts", (".json",), splits_above=48 * MB),
    "csv": Format("delimited", (".csv",)),
    "tsv": Format("delimited", (".tsv", ".tab")),
    "text": Format("text_file", tuple(sorted(PLAIN | MARKUP | PAGES))),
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


def read_instead(reading: Reading, origin: Origin, before: float = 0, share: float = 1) -> Iterator[Item]:
    """The items of another file as those of `reading`, of which it is `share`, after `before`."""
    inner = Reading(origin, reading.settings, sampling=reading.sampling, whole_rows=reading.whole_rows)
    yield Member(inner)
    for item in read(inner):
        reading.share_read, reading.mapping = before + share * inner.share_read, inner.mapping or reading.mapping
        yield item


def read(reading: Reading) -> Iterator[Item]:
    if "://" in reading.origin.path:
        from zxell_assets.sources.places import read_fetched

        yield from read_fetched(reading)
        return
    with _module(reading) as module:
        items = module.read(reading)
        try:
            yield from islice(items, 1)
        except BadInput as refusal:
            if not reading.origin.is_stray:
                raise
            yield BadRow(WHOLE_FILE, "ignored among documents", str(refusal).removeprefix(f"{reading.origin.name}: "))
        yield from items


def spans(reading: Reading, size: int) -> list[Span]:
    """Parts of about `size` bytes, or none where the file is read whole."""
    origin, smallest = reading.origin, FORMATS[reading.origin.format].splits_above
    if (
        smallest is None
        or "://" in origin.path
        or origin.size <= min(smallest, size)
        or origin.name.lower().endswith(COMPRESSED_SUFFIXES)
    ):
        return []
    with _module(reading) as module:
        return list(module.spans(reading, size))


@contextmanager
def _module(reading: Reading) -> Iterator[ModuleType]:
    module = importlib.import_module(f"{__name__}.{FORMATS[reading.origin.format].module}")
    try:
        yield module
    except OSError as error:
        raise reading.refusal(f"cannot be read ({error.strerror or error})") from None


def companions_of(path: str, format: str) -> list[str]:
    """The files that are read together with this one, where they exist."""
    folder, _, name = path.rpartition("/")
    return [f"{folder}/{other.format(name)}" for other in FORMATS[format].companions]
