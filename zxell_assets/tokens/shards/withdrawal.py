"""A set of shards is withdrawn once one of its articles is excluded, or once findings in it pass the gate's share.

Smaller findings leave it alone, so that one article does not strand a long run.
"""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from zxell_assets.corpus.gate.matching import Candidates, matching
from zxell_assets.corpus.gate.shares import shares_that_count
from zxell_assets.corpus.splits.boundaries import REJECTED, TRAIN
from zxell_assets.project.folder import Project
from zxell_assets.project.wording import counted, listed, percent
from zxell_assets.store.articles import Articles, Selection, dates_of, is_among, labels_of
from zxell_assets.store.certificates import latest_attempts
from zxell_assets.store.manifests import read_manifest
from zxell_assets.store.parts import store_of
from zxell_assets.store.reasons import Reason
from zxell_model.shard_format import INDEX_FILE


def members_of(articles: Articles) -> pa.Table:
    """All that it takes to tell later whether a set holds an article, when the ledgers have moved on."""
    names = ("id", "channel", "lang", "pub_date", "row_hash", "text_hash", "bytes", "split")
    sources = pa.DictionaryArray.from_arrays(articles.sources.codes, articles.sources.names)
    table = pa.table({**{name: articles.column(name) for name in names}, "source_name": sources})
    return table.filter(articles["split"] != REJECTED)


def why_withdrawn(project: Project, members: Path, *, train_only: bool = False) -> str | None:
    table = pq.read_table(pa.OSFile(bytes(members))).combine_chunks()
    table = table.filter(table["split"].to_numpy() == TRAIN) if train_only else table
    if not len(table):
        return None
    column = {name: table[name].chunk(0) for name in table.column_names}
    sources, channels, langs = (labels_of(column[name]) for name in ("source_name", "channel", "lang"))
    own = Candidates(
        column["id"], sources, channels, langs, dates_of(column["pub_date"]), column["row_hash"].to_numpy()
    )
    excluded, suspects = _judged_since(project, table)
    for rule in (rule for rule in project.settings.exclude if not rule.reasons):
        excluded |= matching(own, rule)
    if excluded.any():
        return f"{counted(excluded.sum(), 'article')} in it, such as {_some(own, excluded)}, must now be left out"
    sizes, limit = column["bytes"].to_numpy(), project.settings.gate.max_suspect_share
    if (share := shares_that_count(own.langs.codes, sizes * suspects, sizes, limit).max()) > limit:
        return f"{percent(share)} of a language in it, such as {_some(own, suspects)}, is now known to be junk"
    return None


def why_published_set_is_withdrawn(project: Project) -> str | None:
    store = store_of(project)
    last = read_manifest(store, "shard_index", last_passed=True)
    if last is None or not all(map(store.intact, members := last.files.get("members", []))) or not members:
        return None
    return why_withdrawn(project, store.path_of(members[0]))


def withdraw_published_set(project: Project) -> None:
    """Without its index nobody reads it, on this machine or from another."""
    with store_of(project).locked():
        if (index := project.shards_dir / INDEX_FILE).exists() and why_published_set_is_withdrawn(project):
            index.unlink()


def _judged_since(project: Project, members: pa.Table) -> tuple[Selection, Selection]:
    """Those that the latest attempt has excluded, and those that it suspects. A text that stays elsewhere is sound."""
    chain = latest_attempts(project, until="cleaned_articles")
    if "cleaned_articles" not in chain:
        return np.zeros(len(members), np.bool_), np.zeros(len(members), np.bool_)
    articles = Articles(store_of(project), chain)
    reasons, rows, texts = articles["reason"], articles["row_hash"], articles["text_hash"]
    own_rows, own_texts = members["row_hash"].to_numpy(), members["text_hash"].to_numpy()

    def among(bad: Selection) -> Selection:
        found = is_among(own_rows, rows[bad]) | is_among(own_texts, texts[bad])
        kept = reasons == Reason.kept
        if found.any():
            found[found] = ~(is_among(own_texts[found], texts[kept]) | is_among(own_rows[found], rows[kept]))
        return found

    is_junk = (reasons > Reason.kept) & (reasons < Reason.empty) & (reasons != Reason.placeholder_page)
    return among(reasons == Reason.excluded), among(is_junk)


def _some(articles: Candidates, among: Selection) -> str:
    return listed(articles.ids.take(np.flatnonzero(among)[:2]).to_pylist())
