"""data/report.html: one self-contained page on the latest attempt, whether it passed or not."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime

import jinja2
import numpy as np
import pyarrow.compute as pc

from zxell_assets.corpus.gate.channels import faults_by_channel
from zxell_assets.project.folder import Project
from zxell_assets.project.wording import listed, percent
from zxell_assets.show.report.figures import Row, bytes_by_source, funnel, kinds_of_sources, tokens_by_language
from zxell_assets.show.report.plots import compression, plots_of, render, timeline
from zxell_assets.steps.detectors.compression import zlib_ratio
from zxell_assets.store.articles import Articles, Rows, format_day
from zxell_assets.store.certificates import latest_attempts
from zxell_assets.store.histograms import RATIO_BINS
from zxell_assets.store.manifests import stored_manifests
from zxell_assets.store.parts import store_of
from zxell_assets.store.reasons import REPAIR_MEANINGS, Reason, meaning_of
from zxell_assets.store.removed import removed_in
from zxell_model.escaping import harmless
from zxell_model.files import write_atomically

_EXAMPLES = 3
_EXAMPLE_CHARACTERS = 400
# Repairs need no second opinion, and the report must not list what was masked.
_NOT_SHOWN = REPAIR_MEANINGS.keys() - {"hidden_text"}
_SAMPLED_PARTS, _SAMPLED_ARTICLES, _SAMPLED_BYTES = 6, 2000, 20_000


def refresh_report(project: Project) -> None:
    """Writes the report unless it is newer than every verdict."""
    written = project.report.stat().st_mtime_ns if project.report.exists() else 0
    if any(path.stat().st_mtime_ns >= written for path in stored_manifests(store_of(project))):
        write_report(project)


def write_report(project: Project) -> None:
    chain = latest_attempts(project)
    plots = {
        name: image for manifest in chain.values() for name, image in plots_of(store_of(project), manifest).items()
    }
    values = {
        "name": project.folder.name,
        "written": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        "chain": chain,
        "blocked": [manifest.asset for manifest in chain.values() if manifest.failures],
        "funnel": funnel(chain),
        "sources": kinds_of_sources(chain),
        "bytes": bytes_by_source(chain),
        "tokens": tokens_by_language(chain),
        "plots": plots,
    }
    if "cleaned_articles" in chain:
        articles = Articles(store_of(project), chain)
        values |= {"channels": _worst_channels(articles), "examples": _examples(articles)}
        if "articles_by_month" not in plots:
            facts = {"languages": chain["cleaned_articles"].facts["languages"], "_months": _months(articles)}
            plots["articles_by_month"] = render(timeline, facts)
        if "compression" not in plots and (ratios := _text_ratios(articles)):
            limit = project.settings.gate.min_zlib_ratio
            plots["compression"] = render(compression, {"_ratios": ratios, "_ratio_limit": limit, "_ratios_of": "text"})
    pages = jinja2.Environment(loader=jinja2.PackageLoader("zxell_assets.show.report", "."), autoescape=True)
    write_atomically(project.report, harmless(pages.get_template("page.html.jinja").render(values)).encode())


def _months(articles: Articles) -> dict[str, dict[str, int]]:
    """For a run that did not get as far as the splits."""
    dated = articles.dates <= datetime.now(UTC).timestamp() * 1e6
    months, codes = articles.dates[dated].astype("M8[us]").astype("M8[M]"), articles.langs.codes[dated]
    return {
        lang: {
            str(month): int(n) for month, n in zip(*np.unique(months[codes == code], return_counts=True), strict=True)
        }
        for code, lang in enumerate(articles.langs.names)
    }


def _text_ratios(articles: Articles) -> dict[str, list[int]]:
    """For a run that did not get as far as tokens. Only a few parts are read, and the dirtiest is one of them."""
    reasons = articles["reason"]
    rows = np.flatnonzero((reasons != Reason.empty) & (reasons != Reason.excluded))
    if not len(rows):
        return {}
    parts = np.searchsorted(articles.firsts, rows, side="right") - 1
    dirtiest = np.argmax(np.bincount(parts, articles["suspect"][rows] > 0))
    rows = _spread(rows[np.isin(parts, [dirtiest, *_spread(parts, _SAMPLED_PARTS)])], _SAMPLED_ARTICLES)
    ratios: dict[str, list[float]] = {}
    for code, text in zip(articles.langs.codes[rows], articles.texts(rows.tolist()), strict=True):
        if text:
            ratio = zlib_ratio(text.encode()[:_SAMPLED_BYTES])
            ratios.setdefault(articles.langs.names[code], []).append(min(ratio, RATIO_BINS[-1]))
    return {lang: np.histogram(values, RATIO_BINS)[0].tolist() for lang, values in ratios.items()}


def _spread(values: Rows, most: int) -> Rows:
    return values[np.linspace(0, len(values) - 1, min(most, len(values)), dtype=np.int64)]


def _worst_channels(articles: Articles) -> list[Row]:
    reasons = articles["reason"]
    among = (reasons != Reason.empty) & (reasons != Reason.excluded)
    return [
        {
            "lang": row["lang"],
            "channel": row["channel"],
            "with junk": row["faulty"],
            "articles": row["articles"],
            "share": percent(row["faulty"] / row["articles"]),
            "worst months": listed(row["months"], 4),
        }
        for row in faults_by_channel(articles, among & (articles["suspect"] | articles["cut"] > 0), among)[:20]
    ]


def _examples(articles: Articles) -> list[Row]:
    reasons, junk, names = articles["reason"], articles.column("junk"), articles.reason_names
    groups = {
        names[code]: np.flatnonzero(reasons == code) for code in np.flatnonzero(np.bincount(reasons)).tolist() if code
    }
    chosen = {name: _few(articles, rows) for name, rows in groups.items()}
    rows = [row for few in chosen.values() for row in few]
    whole = dict(zip(rows, articles.texts(rows), strict=True))
    texts = {row: (reasons[row] < Reason.empty and junk[row].as_py()) or whole[row] for row in rows}
    set_aside = [
        _group(articles, name, meaning_of(name), len(groups[name]), [(row, texts[row]) for row in few])
        for name, few in chosen.items()
    ]
    return [*set_aside, *_cut_out(articles)]


def _cut_out(articles: Articles) -> Iterator[Row]:
    """Spans that were taken out of articles. Boilerplate has a table of its own."""
    files, counts, spans = articles.chain["cleaned_articles"].files, Counter[str](), dict[str, list[tuple[int, str]]]()
    for part, book in enumerate(files.get("removed", [])):
        found = Counter(articles.store.read_table(book, ["reason"])["reason"].to_pylist())
        counts += found
        if wanted := [name for name in found if len(spans.get(name, ())) < _EXAMPLES and name not in _NOT_SHOWN]:
            table = removed_in(articles, files, part).drop_null()
            for name in wanted:
                own = table.filter(pc.equal(table["reason"], name)).slice(0, _EXAMPLES).to_pylist()
                spans.setdefault(name, []).extend((span["row"], span["text"]) for span in own)
    for name, few in spans.items():
        yield _group(articles, f"{name}, cut out", meaning_of(name), counts[name], few[:_EXAMPLES])


def _group(articles: Articles, name: str, meaning: str, count: int, texts: list[tuple[int, str]]) -> Row:
    examples = [
        {
            "id": articles.ids[row].as_py(),
            "channel": articles.channels.names[articles.channels.codes[row]],
            "lang": articles.langs.names[articles.langs.codes[row]],
            "date": format_day(articles.dates[row]),
            "text": text[:_EXAMPLE_CHARACTERS] + "…" * (len(text) > _EXAMPLE_CHARACTERS),
        }
        for row, text in texts
    ]
    return {"name": name, "meaning": meaning, "count": count, "articles": examples}


def _few(articles: Articles, rows: Rows) -> list[int]:
    """From different channels where there are several."""
    _, firsts = np.unique(articles.channels.codes[rows], return_index=True)
    return list(dict.fromkeys([*rows[np.sort(firsts)[:_EXAMPLES]].tolist(), *rows[:_EXAMPLES].tolist()]))[:_EXAMPLES]
