"""The articles that a chain of certificates vouches for, as Arrow."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from zxell_assets.project.folder import Project
from zxell_assets.project.source_settings import KINDS
from zxell_assets.sources.schema import DATE, TEXT
from zxell_assets.store.articles import Articles, Labels
from zxell_assets.store.certificates import Chain
from zxell_assets.store.parts import store_of
from zxell_assets.store.reasons import Reason
from zxell_model.shard_format import SPLITS, Split

_LABELS = ("source_name", "kind", "channel", "lang", "split")
ARTICLES = pa.schema([("id", TEXT), *((name, TEXT) for name in _LABELS), ("pub_date", DATE), ("text", TEXT)])


def certified_articles(project: Project, chain: Chain, split: Split | None) -> pa.RecordBatchReader:
    articles = Articles(store_of(project), chain)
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
