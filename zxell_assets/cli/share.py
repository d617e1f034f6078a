"""`zxell sync` and `export-shards`."""

from pathlib import Path
from typing import Annotated

import typer

from zxell_assets.cli.options import Folder, Overrides, folder_of, open_project
from zxell_assets.project.wording import counted, megabytes
from zxell_model.errors import BadInput, Blocked


def sync(
    destination: Annotated[str, typer.Argument(metavar="TO", help="A folder, HOST:PATH, ssh://… or s3://….")],
    origin: Annotated[
        str | None, typer.Option("--from", metavar="PLACE", help="Pull from any of those, or http(s)://…, to a folder.")
    ] = None,
    folder: Folder = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would change.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files that sync did not put there.")] = False,
    ssh: Annotated[str, typer.Option(metavar="COMMAND", help='Such as "ssh -i KEY".')] = "ssh",
    overrides: Overrides = None,
) -> None:
    """Push the certified shards, or pull shards with no project."""
    from zxell_assets.cli.terminal import progress_bar, say
    from zxell_assets.share.sync.copying import carry_out, plan_sync
    from zxell_assets.share.sync.listing import read_small
    from zxell_assets.share.sync.places import local_path, open_source, open_target
    from zxell_assets.store.certificates import certified
    from zxell_assets.store.parts import store_of
    from zxell_model.shard_format import INDEX_FILE

    here, index = folder_of(folder), None
    path = local_path(destination, here)
    if path and _is_a_projects(path):
        raise BadInput(f"{path} holds the shards that a project builds. Name another folder.")
    if origin is None:
        project = open_project(folder, overrides)
        # The lock is not held while copying: a shard that a rebuild replaces fails its hash.
        with store_of(project).locked():
            index = store_of(project).read(certified(project, "shard_index")["shard_index"].files["index"][0])
    elif path is None:
        raise BadInput("--from copies to a folder of this machine. Only a project's certified shards are pushed.")
    elif (pulled := local_path(origin, here)) and _is_a_projects(pulled):
        _require_certificate(pulled.resolve().parent.parent)
    with (
        open_source(origin or str(project.shards_dir), here, ssh) as source,
        open_target(destination, here, ssh) as target,
    ):
        if not (index := index or read_small(source, INDEX_FILE)):
            raise Blocked(f"{origin} has no {INDEX_FILE}. It is another folder, or its shards are not certified now.")
        plan = plan_sync(source, target, index, progress_bar, overwrite=overwrite)
        for line in [*(f"copy    {file.name}" for file in plan.due), *(f"remove  {name}" for name in plan.stale)]:
            say(line)
        if not dry_run:
            carry_out(plan, source, target, progress_bar)
    copied = f"{counted(len(plan.due), 'file')} ({megabytes(sum(file.size or 0 for file in plan.due))})"
    figures = f"{copied} copied, {len(plan.stale):,} removed, {len(plan.files) - len(plan.due):,} unchanged."
    say(f"A dry run, so nothing was done. It would be {figures}" if dry_run else f"Verified: {figures}", "bold green")


def export_shards(
    trainer: Annotated[str, typer.Argument(metavar="FORMAT", help="nanogpt, llm.c or megatron.")],
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    folder: Folder = None,
    overrides: Overrides = None,
) -> None:
    """Write the certified shards for another trainer."""
    from zxell_assets.cli.terminal import say
    from zxell_assets.share.export import exporting

    target = (folder_of(folder) / directory).resolve()
    advice = exporting.export_shards(open_project(folder, overrides), trainer, target)
    say(f"Wrote {target}", "bold green")
    say(advice)


def export_corpus(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    format: Annotated[str, typer.Option("--format", help="parquet or jsonl.")] = "parquet",
    folder: Folder = None,
    overrides: Overrides = None,
) -> None:
    """Write the certified articles by split, with a data card."""
    from zxell_assets.cli.terminal import say
    from zxell_assets.share.export import corpus

    target = (folder_of(folder) / directory).resolve()
    corpus.export_corpus(open_project(folder, overrides), format.lower(), target)
    say(f"Wrote {target}", "bold green")


def _is_a_projects(folder: Path) -> bool:
    return folder.resolve().name == "shards" and (folder.resolve().parent / "store" / "manifests").exists()


def _require_certificate(folder: Path) -> None:
    """That of the last set, which holds through a later block, but not through a withdrawal."""
    from zxell_assets.store.manifests import read_manifest
    from zxell_assets.store.parts import store_of
    from zxell_assets.tokens.shards.withdrawal import why_published_set_is_withdrawn

    project = open_project(folder)
    if why := why_published_set_is_withdrawn(project):
        raise Blocked(f"The set in {project.shards_dir} is withdrawn: {why}. Run: zxell run -C {folder}")
    last = read_manifest(store_of(project), "shard_index", last_passed=True)
    if not (last and store_of(project).intact(last.files["index"][0])):
        raise Blocked(f"The shards in {project.shards_dir} are not certified now. Run: zxell run -C {folder}")
