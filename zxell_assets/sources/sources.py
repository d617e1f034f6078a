"""Cutting a source into pieces that worker processes read on their own."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from zxell_assets.project.source_settings import SourceSettings
from zxell_assets.sources import formats
from zxell_assets.sources.database_urls import list_database
from zxell_assets.sources.limits import MB
from zxell_assets.sources.listing import Listing, list_files
from zxell_assets.sources.reading import Origin, Reading, Span, refusal

if TYPE_CHECKING:
    import pyarrow as pa


SPAN_BYTES = 48 * MB
SMALL_FILE_BYTES = MB
UNBUNDLED_FILES = 64
BUNDLE_BYTES = 16 * MB
BUNDLE_FILES = 2_000


class Batch(NamedTuple):
    articles: pa.Table
    bad_rows: pa.Table


@dataclass(frozen=True)
class Piece:
    """A whole file or database, a span of a big file, or a bundle of small files."""

    name: str
    size: int
    stamp: str | None
    """Changes whenever the content or the settings may have. None where only reading can tell."""
    origins: tuple[Origin, ...]
    settings: SourceSettings
    span: Span | None = None

    def read(self) -> Iterator[Batch]:
        from zxell_assets.sources.batches import batches_of

        readings = (Reading(origin, self.settings, self.span) for origin in self.origins)
        for articles, bad_rows in batches_of((reading, formats.read(reading)) for reading in readings):
            yield Batch(articles, bad_rows)


def pieces_of(source: SourceSettings, project_folder: Path) -> list[Piece]:
    return pieces_from(listing_of(source, project_folder).files, source)


def listing_of(source: SourceSettings, project_folder: Path) -> Listing:
    if source.path is None:
        return list_database(source, project_folder)
    if source.format is not None and source.format not in formats.FILE_FORMATS:
        choices = f"format = one of {', '.join(formats.FILE_FORMATS)}"
        raise refusal(source.path, f'"{source.format}" is not a format', choices)
    if "://" in source.path:
        from zxell_assets.sources.places import list_place

        return list_place(source, source.path)
    return list_files(source, source.path, project_folder)


def pieces_from(origins: Sequence[Origin], source: SourceSettings) -> list[Piece]:
    bundled = sum(origin.size < SMALL_FILE_BYTES for origin in origins) > UNBUNDLED_FILES
    pieces: list[Piece] = []
    bundle: list[Origin] = []
    for origin in origins:
        small = bundled and origin.size < SMALL_FILE_BYTES
        if small:
            bundle.append(origin)
        if bundle and (not small or _ends_bundle(origin) or origin is origins[-1]):
            pieces.append(_piece(bundle, source))
            bundle = []
        if not small:
            spans = formats.spans(Reading(origin, source), SPAN_BYTES)
            pieces += [_piece([origin], source, span) for span in spans] or [_piece([origin], source)]
    return pieces


def _ends_bundle(origin: Origin) -> bool:
    """Decided by the file alone, so that adding or removing a file moves no other bundle's ends."""
    chance = max(origin.size / BUNDLE_BYTES, 1 / BUNDLE_FILES)
    return int.from_bytes(hashlib.sha256(origin.name.encode()).digest()[:4]) < chance * 2**32


def _piece(origins: Sequence[Origin], source: SourceSettings, span: Span | None = None) -> Piece:
    # A file's first span keeps the file's name, which it had before the file grew.
    name = f"{origins[0].name}#{span.start}" if span and span.start else origins[0].name
    stamp = None
    if all(origin.stamp for origin in origins):
        # These choose the files, and so decide what a piece holds only in an archive.
        choosing = set() if any(origin.format == "archive" for origin in origins) else {"kind", "exclude"}
        settings = source.model_dump_json(exclude={"name", "path", "url", *choosing})
        facts = (settings, span, [(origin.name, origin.format, origin.stamp, origin.is_stray) for origin in origins])
        stamp = hashlib.sha256(repr(facts).encode()).hexdigest()[:32]
    size = span.size if span else sum(origin.size for origin in origins)
    return Piece(name, size, stamp, tuple(origins), source, span)
