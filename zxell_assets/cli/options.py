"""What every command takes."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from zxell_assets.project.folder import Project

Folder = Annotated[Path | None, typer.Option("-C", metavar="DIR", help="The project's folder. [default: here]")]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a key of zxell.toml, this once.")
]

_chosen = [Path()]


def choose_folder(folder: Path | None) -> None:
    """-C may stand before the command's name or after it."""
    _chosen[0] = folder or Path()


def folder_of(folder: Path | None) -> Path:
    return _chosen[0] / (folder or "")


def open_project(folder: Path | None, overrides: list[str] | None = None) -> Project:
    from zxell_assets.cli.terminal import progress_bar
    from zxell_assets.project.folder import Project

    return Project.open(folder_of(folder), overrides or (), progress_bar)
