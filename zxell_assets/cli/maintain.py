"""`zxell gc` and `verify`."""

import sys
from typing import Annotated

import typer

from zxell_assets.cli.options import Folder, open_project
from zxell_assets.project.wording import counted, megabytes
from zxell_model.errors import Blocked


def gc(
    folder: Folder = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Remove without asking.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List every file, and remove nothing.")] = False,
) -> None:
    """Show what nothing refers to any more, and free it."""
    from zxell_assets.cli.terminal import say, show_table
    from zxell_assets.store.garbage import find_garbage, remove_garbage
    from zxell_assets.store.parts import store_of

    store = store_of(open_project(folder))
    with store.locked():
        found = find_garbage(store)
    if not found:
        say("There is nothing to free.")
        return
    for garbage in found if dry_run else ():
        say(str(garbage.path))
    kinds: dict[str, list[int]] = {}
    for garbage in found:
        kinds.setdefault(garbage.kind, []).append(garbage.size)
    show_table([{"what": kind, "files": len(sizes), "size": megabytes(sum(sizes))} for kind, sizes in kinds.items()])
    total = megabytes(sum(garbage.size for garbage in found))
    if dry_run or not (yes or (sys.stdin.isatty() and typer.confirm(f"Free {total}?"))):
        say(f"Nothing was removed. `zxell gc --yes` frees {total}.")
        return
    say(f"Freed {megabytes(sum(garbage.size for garbage in remove_garbage(store, found)))}.", "bold green")


def verify(folder: Folder = None) -> None:
    """Hash everything stored again, and name what to rebuild."""
    from zxell_assets.cli.terminal import say
    from zxell_assets.store.verifying import verify_store

    files, size, damage = verify_store(open_project(folder))
    for path, problem, asset, run in damage:
        remedy = f"rebuild {asset}" if asset else "not needed, and now removed"
        if run:
            remedy = f"restore it from a copy, or move data/{run} away to train again"
        say(f"data/{path} is {problem}: {remedy}", "red")
    if damage:
        assets = ", ".join(dict.fromkeys(found.asset for found in damage if found.asset))
        advice = f" `zxell run` rebuilds {assets}." if assets else ""
        raise Blocked(f"Found {counted(len(damage), 'damaged file')}.{advice} Check the disk.")
    say(f"All is as it was written: {counted(files, 'file')}, {megabytes(size)}.", "bold green")
