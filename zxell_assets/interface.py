"""zxell from Python. `zxell_assets` hands these out; docs/python.md is their manual."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from zxell_assets.corpus.certified import certified_articles
from zxell_assets.project.folder import Project
from zxell_assets.project.selecting import select
from zxell_assets.store.certificates import certified
from zxell_assets.store.parts import store_of
from zxell_model.errors import BadInput
from zxell_model.shard_format import SPLITS, Split

if TYPE_CHECKING:
    import dagster as dg


def open_project(folder: str | os.PathLike[str] = ".", overrides: Sequence[str] = ()) -> Project:
    """`overrides` are written as for `--set`, such as "train.steps=200"."""
    return Project.open(Path(folder), overrides)


def run(project: Project, until: str | None = None) -> dict[str, bool]:
    """As `zxell run`. Returns whether each asset was rebuilt, and raises `Blocked` where a check fails."""
    from zxell_assets.defs.launch import launch

    return launch(project, *select(project, until, None, None, retrain_tokenizer=False))


def read_articles(project: Project, split: Split | None = None) -> pa.RecordBatchReader:
    """The certified articles, of one split or of all. Raises `Blocked` where there is no certificate."""
    if split not in (None, *SPLITS):
        raise BadInput(f"There is no split {split}. The splits are {', '.join(SPLITS)}.")
    with store_of(project).locked():
        return certified_articles(project, certified(project, "split_boundaries"), split)


def definitions(project: Project) -> dg.Definitions:
    """The project's assets, jobs, schedules and sensors, for `dagster.Definitions.merge`."""
    from zxell_assets.defs.definitions import definitions_of

    return definitions_of(project)
