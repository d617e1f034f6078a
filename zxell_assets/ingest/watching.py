"""Noticing that the sources have changed, without reading them."""

from zxell_assets.ingest.sources import Piece, pieces_of
from zxell_assets.project import Project
from zxell_assets.store.manifests import Manifest
from zxell_assets.store.sealed import digest


def all_pieces(project: Project) -> list[Piece]:
    return [piece for source in project.settings.sources for piece in pieces_of(source, project.folder)]


def sources_stamp(pieces: list[Piece]) -> str | None:
    """None where a source is a database server, which only a query can tell to be unchanged."""
    stamps = [piece.stamp for piece in pieces]
    return None if None in stamps else digest([piece.name for piece in pieces], stamps)


def sources_unchanged(project: Project, raw: Manifest) -> bool:
    stamp = sources_stamp(all_pieces(project))
    return stamp is not None and stamp == raw.facts["_sources_stamp"]
