"""zxell from Python. `zxell_assets` hands these out; docs/python.md is their manual."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from zxell_assets.project.folder import Project
from zxell_assets.project.selecting import select
from zxell_assets.project.source_settings import KINDS
from zxell_assets.sources.schema import DATE, TEXT
from zxell_assets.store.articles import Articles, Labels
from zxell_assets.store.certificates import certified
from zxell_assets.store.parts import store_of
from zxell_assets.store.reasons import Reason
from zxell_model.errors import BadInput
from zxell_model.shard_format import SPLITS, Split

if TYPE_CHECKING:
    import dagster as dg

_LABELS = ("source_name", "kind", "channel", "lang", "split")
ARTICLES = pa.schema([("id", TEXT), *((name, TEXT) for name in _LABELS), ("pub_date", DATE), ("text", TEXT)])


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
        articles = Articles(store_of(project), certified(project, "split_boundaries"))
    splits, dates, parts = articles["split"], articles.column("pub_date"), articles.text_parts
    wanted = (articles["reason"] == Reason.kept) & (split is None or splits == SPLITS.index(split))
    kinds, split_labels = Labels(articles.kinds.astype(np.int64), list(KINDS)), Labels(splits, list(SPLITS))
    labels = (articles.sources, kinds, articles.channels, articles.langs, split_labels)

    def batches() -> Iterator[pa.RecordBatch]:
        for part, within in articles.by_part(np.flatnonzero(wanted)):
            rows = within + articles.firsts[part]
            named = [pa.array(label.names, TEXT).take(label.codes[rows]) for label in labels]
            texts = parts[part].read(articles.store, within)
            yield pa.record_batch([articles.ids.take(rows), *named, dates.take(rows), texts], schema=ARTICLES)

    return pa.RecordBatchReader.from_batches(ARTICLES, batches())


def definitions(project: Project) -> dg.Definitions:
    """The project's assets, jobs, schedules and sensors, for `dagster.Definitions.merge`."""
    from zxell_assets.defs.definitions import definitions_of

    return definitions_of(project)
