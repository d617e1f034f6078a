"""Files that are no source of articles, such as benchmarks and documents to translate, with every column as it is."""

from collections.abc import Iterator
from typing import Any

from zxell_assets.project.folder import Project
from zxell_assets.project.source_settings import SourceSettings
from zxell_assets.sources import formats
from zxell_assets.sources.reading import FIELDS, BadRow, Member, Origin, Reading, Record, without_advice
from zxell_assets.sources.values import raw_excerpt
from zxell_model.errors import BadInput

ROW_FORMATS = ("parquet", "jsonl", "json", "csv", "tsv")


def named_file(project: Project, name: str) -> Origin:
    """One whose hash is in a fingerprint, and which is therefore known to be there."""
    path = project.resolve(name)
    return Origin(name, str(path), formats.format_of(name) or "", path.stat().st_size, None)


def whole_rows(origin: Origin, key: str) -> Iterator[Any]:
    """`key` is the setting that names the file. No row may be skipped here, so one that cannot be read is an error."""
    try:
        for item in formats.read(Reading(origin, SourceSettings(path=origin.path), whole_rows=True)):
            if isinstance(item, BadRow):
                cause = f"row {item.row}: {item.reason.partition(' (')[0]}: {raw_excerpt(item.raw)}"
                raise BadInput(f"{origin.name} cannot be read as {origin.format}: {cause}")
            if isinstance(item, Member):
                continue
            assert isinstance(item, Record), "Rows whose own columns are wanted come one by one."
            yield item.values[FIELDS.index("content")].decode() if origin.format == "lines" else item.own
    except UnicodeDecodeError as error:
        raise BadInput(f"{key}: {origin.name} cannot be read as UTF-8: {error}") from None
    except BadInput as error:
        raise without_advice(key, error) from None


def objects_in(origin: Origin, key: str) -> Iterator[dict[str, Any]]:
    if origin.format not in ROW_FORMATS:
        raise BadInput(f"{key}: {origin.name} must be Parquet, JSON Lines, JSON, CSV or TSV.")
    for row in whole_rows(origin, key):
        if not isinstance(row, dict):
            raise BadInput(f"{key}: {origin.name} cannot be read as {origin.format}: {raw_excerpt(row)} is no object.")
        yield {name: None if value == "" and origin.format in ("csv", "tsv") else value for name, value in row.items()}
