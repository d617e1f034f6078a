"""`zxell run`."""

import signal
from typing import Annotated

import typer

from zxell_assets.cli.options import Folder, Overrides, open_project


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
    from zxell_assets.project.workers import collect_rarely

    project = open_project(folder, overrides)
    assets, shard_range = select(project, until, only, shards, retrain_tokenizer=retrain_tokenizer)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    collect_rarely()
    from zxell_assets.cli.summary import show_summary
    from zxell_assets.defs.launch import launch

    show_summary(project, launch(project, assets, shard_range, retrain_tokenizer=retrain_tokenizer))
