"""`zxell run`."""

import signal
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from zxell_assets.cli.options import Folder, Overrides, open_project
from zxell_model.errors import BadInput

if TYPE_CHECKING:
    from zxell_assets.project.folder import Project

_WORKERS_MODULES = ("zxell_assets.sources.stage", "zxell_assets.sources.batches", "zxell_assets.corpus.passes")


def run(
    folder: Folder = None,
    until: Annotated[str | None, typer.Option(metavar="ASSET", help="Stop after this asset.")] = None,
    only: Annotated[str | None, typer.Option(metavar="ASSET", help="Build this asset alone.")] = None,
    shards: Annotated[
        str | None, typer.Option(metavar="FIRST[..LAST]", help="Backfill these shards, such as train_002..train_005.")
    ] = None,
    retrain_tokenizer: Annotated[bool, typer.Option("--retrain-tokenizer", help="Unfreeze the tokenizer.")] = False,
    overrides: Overrides = None,
) -> None:
    """Materialize the graph, skipping what is up to date."""
    from zxell_assets.project.selecting import select

    project = open_project(folder, overrides)
    assets, shard_range = select(project, until, only, shards, retrain_tokenizer=retrain_tokenizer)
    may_be_idle = not (only or shards or retrain_tokenizer)
    _carry_out(project, assets, shard_range, may_be_idle=may_be_idle, retrain_tokenizer=retrain_tokenizer)


def compact(folder: Folder = None, overrides: Overrides = None) -> None:
    """Bring the shards up to date, and lay them out as a first build would."""
    from zxell_assets.project.selecting import select

    project = open_project(folder, overrides)
    _carry_out(project, *select(project, "shard_index", None, None, retrain_tokenizer=False), compact=True)


def _carry_out(
    project: Project, assets: list[str], shards: tuple[str, str], *, may_be_idle: bool = False, **options: bool
) -> None:
    from zxell_assets.cli.summary import show_summary
    from zxell_assets.project.workers import collect_rarely, start_workers
    from zxell_assets.show.idle import finish_if_idle

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    collect_rarely()
    if may_be_idle and finish_if_idle(project, assets):
        show_summary(project, dict.fromkeys(assets, False))
        return
    if "raw_articles" in assets and _is_large(project):
        start_workers(project, _WORKERS_MODULES)
    from zxell_assets.defs.launch import launch

    show_summary(project, launch(project, assets, shards, **options))


def _is_large(project: Project) -> bool:
    from zxell_assets.project.workers import POOL_FROM_BYTES
    from zxell_assets.sources.watching import listings_of

    # The run itself tells of a source that cannot be listed, and alerts.
    with suppress(BadInput):
        listings = listings_of(project).values()
        return sum(file.size for listing in listings for file in listing.files) >= POOL_FROM_BYTES
    return False
