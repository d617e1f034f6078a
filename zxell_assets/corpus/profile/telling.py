"""A drift in a person's words: where, since when, what changed, and an article from each side."""

from typing import Any

import numpy as np

from zxell_assets.corpus.profile.drift import Counts, Drift
from zxell_assets.corpus.profile.measures import MEASURES, Measure, shares_of
from zxell_assets.project.wording import counted, excerpt
from zxell_assets.sources.articles import NO_CHANNEL
from zxell_assets.store.articles import NO_DATE, Articles, Rows, TextPart, format_day

_MOST_CHANGES = 3
_POINTS = 150
_EXAMPLE_CHARACTERS = 300


def told(articles: Articles, parts: list[TextPart], counts: Counts, drift: Drift) -> dict[str, Any]:
    first, last = drift.rows[0], drift.rows[-1]
    channel, source, lang = (
        each.names[each.codes[first]] for each in (articles.channels, articles.sources, articles.langs)
    )
    ranked = np.argsort(-np.abs(drift.shift))[:_MOST_CHANGES]
    measures = [MEASURES[column] for column in ranked if 3 * abs(drift.shift[column]) > np.abs(drift.shift).max()]
    sides = [_typical(counts, measures[0], rows) for rows in (drift.compared_with, drift.rows)]
    before, after = (_middle(text) for text in articles.texts(sides, parts))
    points = drift.channel[:: len(drift.channel) // _POINTS + 1]
    return {
        "channel": channel,
        "source": source,
        "name": source if channel == NO_CHANNEL else channel,
        "lang": lang,
        "articles": len(drift.rows),
        "since": format_day(articles.dates[first]),
        "until": format_day(articles.dates[last]),
        "first_id": articles.ids[first].as_py(),
        "against": "its past" if drift.has_past else "other articles",
        "changes": "; ".join(_change(counts, measure, drift) for measure in measures),
        "before": before,
        "after": after,
        "measure": measures[0].words,
        "days": [format_day(date) for date in articles.dates[points]]
        if (articles.dates[points] != NO_DATE).all()
        else [],
        "shares": np.round(shares_of(counts, measures[0], points).astype(float), 4).tolist(),
        "is_spoilt": np.isin(points, drift.rows).tolist(),
    }


def headline_of(drift: dict[str, Any]) -> str:
    since = drift["since"] or f"the article {excerpt(drift['first_id'], 60)}"
    return f"{excerpt(drift['name'], 80)} ({excerpt(drift['lang'])}) departs from {drift['against']} since {since}"


def lines_of(drift: dict[str, Any]) -> list[str]:
    other = "Before" if drift["against"] == "its past" else "Usual "
    return [
        f"{headline_of(drift)}, in {counted(drift['articles'], 'article')}: {drift['changes']}.",
        f"  {other}: {excerpt(drift['before'])}",
        f"  Now:    {excerpt(drift['after'])}",
    ]


def _change(counts: Counts, measure: Measure, drift: Drift) -> str:
    now, usual = (np.median(shares_of(counts, measure, rows)) for rows in (drift.rows, drift.compared_with))
    digits = 0 if max(now, usual) >= 0.2 else 1
    return f"{now:.{digits}%} of {measure.words}, against {usual:.{digits}%}"


def _typical(counts: Counts, measure: Measure, rows: Rows) -> int:
    return int(rows[np.argsort(shares_of(counts, measure, rows), kind="stable")[len(rows) // 2]])


def _middle(text: str) -> str:
    """A paywall leaves the opening as it is."""
    start = max(0, len(text) - _EXAMPLE_CHARACTERS) // 2
    return "…" * bool(start) + text[start : start + _EXAMPLE_CHARACTERS]
