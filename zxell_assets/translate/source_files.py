"""Reading documents from files. Unlike articles, they keep every column, as metadata."""

from collections.abc import Iterator
from glob import escape
from typing import Any, NamedTuple

import duckdb
import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from zxell_assets.project.source_settings import SourceSettings
from zxell_assets.project.wording import excerpt, listed
from zxell_assets.sources.columns import candidates
from zxell_assets.sources.reading import Origin, Reading
from zxell_model.errors import BadInput

type Row = dict[str, Any]
_ROWS_AT_ONCE = 1024
_DELIMITED = "SELECT * FROM read_csv(?, all_varchar = true, header = true, hive_partitioning = false)"
_JSON = "SELECT json FROM read_json_objects(?, format = 'auto', hive_partitioning = false)"


class Document(NamedTuple):
    id: str
    text: str
    metadata: str
    """A JSON object."""


def documents_in(origin: Origin) -> Iterator[Document]:
    reading = Reading(origin, SourceSettings(path=origin.path))
    for number, row in enumerate(rows_in(origin, "translate.source"), 1):
        if all(value is None for value in row.values()):
            continue
        names, place = list(row), f"translate.source: {origin.name}, row {number}"
        found = {ours: names[places[0]] for ours, places in candidates(names, reading).items()}
        if "content" not in found:
            raise BadInput(f"{place} has no column `text`, only {listed(names, 12)}.")
        text = row.pop("text" if "text" in row else found["content"])
        own_id = row.pop(found["id"]) if "id" in found else None
        if not isinstance(text, str | None):
            raise BadInput(f"{place}: its text is {type(text).__name__}, not a string.")
        if isinstance(row.get("metadata"), dict) and not row.keys() & row["metadata"].keys():
            row |= row.pop("metadata")
        metadata = orjson.dumps(row, default=str).decode()
        yield Document(f"{origin.name}:{number}" if own_id is None else str(own_id), text or "", metadata)


def rows_in(origin: Origin, key: str) -> Iterator[Row]:
    """`key` is the setting that names the file."""
    if origin.format not in ("parquet", "jsonl", "json", "csv", "tsv"):
        raise BadInput(f"{key}: {origin.name} must be Parquet, JSON Lines, JSON, CSV or TSV.")
    try:
        if origin.format == "parquet":
            for batch in pq.ParquetFile(origin.path).iter_batches(_ROWS_AT_ONCE):
                yield from batch.to_pylist()
            return
        is_json = origin.format.startswith("json")
        with duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1}) as database:
            cursor = database.execute(_JSON if is_json else _DELIMITED, [escape(origin.path)])
            names = [column[0] for column in cursor.description]
            while rows := cursor.fetchmany(_ROWS_AT_ONCE):
                yield from (dict(orjson.loads(row[0]) if is_json else zip(names, row, strict=True)) for row in rows)
    except (duckdb.Error, pa.ArrowException, ValueError, TypeError) as error:
        raise BadInput(f"{key}: {origin.name} cannot be read as {origin.format}: {excerpt(str(error), 300)}") from None
