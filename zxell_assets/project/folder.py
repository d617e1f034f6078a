"""A project: a folder with zxell.toml and data/."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from zxell_assets.project.settings import Settings, load_settings

type Advance = Callable[[float], None]
type Progress = Callable[[str, float], AbstractContextManager[Advance]]
"""Opens a progress bar with a label and a total."""


@contextmanager
def _no_progress(label: str, total: float) -> Iterator[Advance]:
    yield lambda amount: None


@dataclass(frozen=True, eq=False)
class Project:
    folder: Path
    settings: Settings
    progress: Progress = _no_progress
    overrides: tuple[str, ...] = ()

    @classmethod
    def open(cls, folder: Path, overrides: Sequence[str] = (), progress: Progress = _no_progress) -> Self:
        folder = folder.expanduser().resolve()
        return cls(folder, load_settings(folder, overrides), progress, tuple(overrides))

    @property
    def data(self) -> Path:
        return self.folder / "data"

    @property
    def shards_dir(self) -> Path:
        return self.data / "shards"

    @property
    def runs_dir(self) -> Path:
        return self.data / "runs"

    @property
    def catalog(self) -> Path:
        return self.data / "zxell.duckdb"

    @property
    def report(self) -> Path:
        return self.data / "report.html"

    def resolve(self, path: str) -> Path:
        """A path that zxell.toml names."""
        return self.folder / Path(path).expanduser()
