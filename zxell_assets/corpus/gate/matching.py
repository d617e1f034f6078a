"""Which articles an [[exclude]] or a [[keep]] names."""

from datetime import date
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from zxell_assets.project.settings import Decision
from zxell_assets.store.articles import DAY, NO_DATE, Articles, Labels, Rows, Selection
from zxell_model.shard_format import TRANSLATED_SUFFIX


class Candidates(NamedTuple):
    ids: pa.Array
    sources: Labels
    channels: Labels
    langs: Labels
    dates: Rows
    row_hashes: NDArray[np.uint64]

    @classmethod
    def of(cls, articles: Articles) -> Self:
        return cls(
            articles.ids, articles.sources, articles.channels, articles.langs, articles.dates, articles["row_hash"]
        )


def matching(articles: Candidates, rule: Decision) -> Selection:
    """By every key but `reasons`."""
    matches = np.ones(len(articles.ids), np.bool_)
    if rule.sources:
        matches &= articles.sources.among(rule.sources)
    if rule.channels:
        matches &= articles.channels.among(rule.channels)
    if rule.lang:
        matches &= articles.langs.among([_label_of(rule.lang, articles.langs)])
    if rule.ids:
        matches &= with_ids(articles, rule.ids)[0]
    if rule.since:
        matches &= (articles.dates >= _midnight(rule.since)) & (articles.dates != NO_DATE)
    if rule.until:
        matches &= articles.dates < _midnight(rule.until) + DAY
    return matches


def with_ids(articles: Candidates, wanted: tuple[str, ...]) -> tuple[Selection, set[str]]:
    """And those of the ids that were found. A row answers to its id with or without the suffix that a shared id gets,
    since another row with the same id can come and go."""
    own = pc.replace_substring_regex(articles.ids, r"~[0-9a-f]{16}(~\d+)?$", "")
    stems = {name.partition("~")[0] for name in wanted}
    rows = np.flatnonzero(pc.is_in(own, pa.array([*wanted, *stems], own.type)))
    rows = np.union1d(rows, np.flatnonzero(pc.is_in(articles.ids, pa.array(wanted, own.type))))
    names = [own.take(rows).to_pylist(), articles.ids.take(rows).to_pylist()]
    if any("~" in name for name in wanted):
        names.append([f"{name}~{suffix}" for name, suffix in zip(names[0], _suffixes(articles, rows), strict=True)])
    asked, matches = set(wanted), np.zeros(len(own), np.bool_)
    matches[rows] = [not asked.isdisjoint(spellings) for spellings in zip(*names, strict=True)]
    return matches, asked.intersection(name for spelling in names for name in spelling)


def _suffixes(articles: Candidates, rows: Rows) -> list[str]:
    # It needs numba, for which `zxell status` has no time.
    from zxell_assets.sources.ids import id_suffixes

    channels = pa.array(articles.channels.names, pa.large_string()).take(articles.channels.codes[rows])
    dates = np.where(articles.dates[rows] == NO_DATE, 0, articles.dates[rows])
    return list(id_suffixes(articles.row_hashes[rows], dates, channels).to_pylist())


def _label_of(lang: str, present: Labels) -> str:
    """As the source's own tag would have been spelt."""
    if lang in present.names or lang.endswith(TRANSLATED_SUFFIX):
        return lang
    from zxell_assets.project.language_tags import normalised

    return normalised(lang) or lang


def _midnight(day: date) -> int:
    return (day - date(1970, 1, 1)).days * DAY
