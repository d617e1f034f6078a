"""Reading documents from files. Unlike articles, they keep every column, as metadata."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from zxell_assets.project.source_settings import SourceSettings
from zxell_assets.project.wording import listed
from zxell_assets.sources.columns import candidates
from zxell_assets.sources.reading import Origin, Reading
from zxell_assets.sources.whole_rows import objects_in
from zxell_model.errors import BadInput

type Row = dict[str, Any]


class Document(NamedTuple):
    id: str
    text: str
    metadata: str
    """A JSON object."""


def documents_in(origin: Origin) -> Iterator[Document]:
    reading = Reading(origin, SourceSettings(path=origin.path))
    for number, row in enumerate(objects_in(origin, "translate.source"), 1):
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
