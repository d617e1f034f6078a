"""`zxell init`."""

from pathlib import Path
from typing import Annotated

import typer

from zxell_assets.cli.options import Folder, folder_of


def init(
    sources: Annotated[list[str], typer.Option("--source", metavar="PATH", help="A file, folder or glob. Repeatable.")],
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="The project's folder.")] = Path(),
    folder: Folder = None,
    options: Annotated[
        list[str] | None,
        typer.Option("--with", metavar="KEY=VALUE", help="A key of every source, such as encoding=cp1252."),
    ] = None,
) -> None:
    """Write a zxell.toml that is sized to the sources."""
    from zxell_assets.cli.scaffold import create_project
    from zxell_assets.cli.terminal import say

    project = folder_of(folder) / directory
    for line in create_project(project, sources, folder_of(folder), options or []):
        say(line)
    say(f"\nWrote {project / 'zxell.toml'}. Next: zxell run -C {project}", "bold green")
