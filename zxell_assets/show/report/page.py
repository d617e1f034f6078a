"""data/report.html: one self-contained page on the latest attempt, whether it passed or not."""

from datetime import UTC, datetime

import jinja2
import numpy as np

from zxell_assets.corpus.gate.channels import faults_by_channel
from zxell_assets.project.folder import Project
from zxell_assets.project.wording import listed, percent
from zxell_assets.show.idle import is_report_current
from zxell_assets.show.report.examples import examples_of
from zxell_assets.show.report.figures import Row, bytes_by_source, funnel, kinds_of_sources, tokens_by_language
from zxell_assets.show.report.plots import compression, plots_of, render, timeline
from zxell_assets.show.status import notices
from zxell_assets.steps.detectors.compression import zlib_ratio
from zxell_assets.store.articles import Articles, Rows
from zxell_assets.store.certificates import latest_attempts
from zxell_assets.store.histograms import RATIO_BINS
from zxell_assets.store.parts import store_of
from zxell_assets.store.reasons import Reason
from zxell_model.escaping import harmless
from zxell_model.files import write_atomically

_SAMPLED_PARTS, _SAMPLED_ARTICLES, _SAMPLED_BYTES = 6, 2000, 20_000


def refresh_report(project: Project) -> None:
    if not is_report_current(project):
        write_report(project)


def write_report(project: Project) -> None:
    chain = latest_attempts(project)
    plots = {
        name: image for manifest in chain.values() for name, image in plots_of(store_of(project), manifest).items()
    }
    values: dict[str, object] = {
        "name": project.folder.name,
        "written": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        "chain": chain,
        "blocked": [manifest.asset for manifest in chain.values() if manifest.failures],
        "funnel": funnel(chain),
        "sources": kinds_of_sources(chain),
        "bytes": bytes_by_source(chain),
        "tokens": tokens_by_language(chain),
        "plots": plots,
        "notices": list(notices(project).values()),
    }
    if "cleaned_articles" in chain:
        articles = Articles(store_of(project), chain)
        values |= {
            "channels": _worst_channels(articles),
            "examples": examples_of(articles, project.settings.clean.mask_personal_data),
        }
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
