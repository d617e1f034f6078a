"""data/report.html: one self-contained page on the latest attempt, whether it passed or not."""

from datetime import UTC, datetime

import jinja2
import numpy as np

from zxell_assets.project import Project
from zxell_assets.quality.channels import faults_by_channel
from zxell_assets.report.figures import Row, funnel, tokens_by_language
from zxell_assets.report.plots import plots_of
from zxell_assets.store.articles import Articles, Rows, format_day
from zxell_assets.store.certificates import latest_attempts
from zxell_assets.store.reasons import MEANINGS, Reason
from zxell_assets.wording import harmless, listed, percent
from zxell_model.files import write_atomically

_EXAMPLES = 3
_EXAMPLE_CHARACTERS = 400


def write_report(project: Project) -> None:
    chain = latest_attempts(project)
    values = {
        "name": project.folder.name,
        "written": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        "chain": chain,
        "blocked": [manifest.asset for manifest in chain.values() if manifest.failures],
        "funnel": funnel(chain),
        "tokens": tokens_by_language(chain),
        "plots": {name: image for manifest in chain.values() for name, image in plots_of(manifest).items()},
    }
    if "cleaned_articles" in chain:
        articles = Articles(project.store, chain)
        values |= {"channels": _worst_channels(articles), "examples": _examples(articles)}
    pages = jinja2.Environment(loader=jinja2.PackageLoader("zxell_assets.report", "."), autoescape=True)
    write_atomically(project.report, harmless(pages.get_template("page.html.jinja").render(values)).encode())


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
    reasons, junk = articles["reason"], articles.column("junk")
    groups = [(reason.name, MEANINGS[reason], np.flatnonzero(reasons == reason)) for reason in MEANINGS]
    groups.append(("junk_cut_out", "the article stays, without this", np.flatnonzero(articles["cut"])))
    chosen = [(name, meaning, len(rows), _few(articles, rows)) for name, meaning, rows in groups if len(rows)]
    rows = [row for *_, few in chosen for row in few]
    texts = dict(zip(rows, articles.texts(rows), strict=True))

    def example(row: int, name: str) -> Row:
        shows_junk = name == "junk_cut_out" or reasons[row] < Reason.empty
        return {
            "id": articles.ids[row].as_py(),
            "channel": articles.channels.names[articles.channels.codes[row]],
            "lang": articles.langs.names[articles.langs.codes[row]],
            "date": format_day(articles.dates[row]),
            "text": ((shows_junk and junk[row].as_py()) or texts[row])[:_EXAMPLE_CHARACTERS],
        }

    return [
        {"name": name, "meaning": meaning, "count": count, "articles": [example(row, name) for row in few]}
        for name, meaning, count, few in chosen
    ]


def _few(articles: Articles, rows: Rows) -> list[int]:
    """From different channels where there are several."""
    _, firsts = np.unique(articles.channels.codes[rows], return_index=True)
    return list(dict.fromkeys([*rows[np.sort(firsts)[:_EXAMPLES]].tolist(), *rows[:_EXAMPLES].tolist()]))[:_EXAMPLES]
