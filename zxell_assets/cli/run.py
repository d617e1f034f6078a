"""`zxell run`."""

from typing import Annotated

import typer

from zxell_assets.cli.options import Folder, Overrides, open_project
from zxell_model.errors import BadInput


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
    from zxell_assets.project.graph import ancestors, lineage
    from zxell_assets.project.workers import collect_rarely

    project = open_project(folder, overrides)
    assets, names = list(lineage(project)), project.settings.shards.names
    if until and only:
        raise BadInput("Give --until or --only, not both.")
    if target := until or only or (shards and "tokenized_shards"):
        if target not in assets:
            raise BadInput(f"There is no asset {target}. The assets are {', '.join(assets)}.")
        assets = [target] if only else [*ancestors(project, target), target]
    first, _, last = shards.partition("..") if shards else (names[0], "", names[-1])
    last = last.lstrip(".") or first
    if first not in names or last not in names[names.index(first) :]:
        raise BadInput(f"--shards {shards} is not a range within {names[0]}..{names[-3]}, val_000, test_000.")
    if retrain_tokenizer and "tokenizer" not in assets:
        raise BadInput("--retrain-tokenizer needs a run that includes the asset tokenizer.")

    collect_rarely()
    from zxell_assets.cli.launch import launch
    from zxell_assets.cli.summary import show_summary

    show_summary(project, launch(project, assets, (first, last), retrain_tokenizer=retrain_tokenizer))
