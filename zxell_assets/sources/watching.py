"""Noticing that the sources have changed, without reading them."""

from zxell_assets.project.fingerprints import digest
from zxell_assets.project.folder import Project
from zxell_assets.project.source_settings import SourceSettings
from zxell_assets.sources.listing import Listing, list_files
from zxell_assets.sources.reading import Origin, without_advice
from zxell_assets.sources.sources import Piece, listing_of, pieces_from
from zxell_assets.store.manifests import Manifest
from zxell_model.errors import BadInput


def listings_of(project: Project) -> dict[str, Listing]:
    return {name: listing_of(source, project.folder) for name, source in project.settings.named_sources.items()}


def pieces_by_source(project: Project, listings: dict[str, Listing]) -> dict[str, list[Piece]]:
    return {name: pieces_from(listings[name].files, source) for name, source in project.settings.named_sources.items()}


def all_pieces(project: Project) -> list[Piece]:
    return [piece for own in pieces_by_source(project, listings_of(project)).values() for piece in own]


def sources_stamp(pieces: list[Piece]) -> str | None:
    """None where a source is a database server, which only a query can tell to be unchanged."""
    stamps = [piece.stamp for piece in pieces]
    return None if None in stamps else digest([piece.name for piece in pieces], stamps)


def translation_files(project: Project) -> list[Origin]:
    """The files of `translate.source`, if it names any."""
    pattern = project.settings.translate and project.settings.translate.source
    try:
        return list_files(SourceSettings(path=pattern), pattern, project.folder).files if pattern else []
    except BadInput as error:
        raise without_advice("translate.source", error) from None


def present_stamp(project: Project, asset: str) -> str | None:
    """Of the files that an asset with no asset upstream reads."""
    if asset == "translation_source":
        return digest([(file.name, file.stamp) for file in translation_files(project)])
    return sources_stamp(all_pieces(project))


def sources_unchanged(project: Project, manifest: Manifest) -> bool:
    stamp = present_stamp(project, manifest.asset)
    return stamp is not None and stamp == manifest.facts.get("_sources_stamp")
