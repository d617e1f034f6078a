"""Finding a broken channel that the corpus as a whole would hide: faults by language, channel and month."""

from typing import Any

import numpy as np
import pyarrow as pa

from zxell_assets.corpus.gate.findings import Findings
from zxell_assets.project.wording import counted, excerpt, listed, percent
from zxell_assets.store.articles import NO_DATE, Articles, Selection
from zxell_assets.store.manifests import Check

# A channel is named for a bad month, or for a lower rate that lasts.
_BAD_MONTH = (5, 0.3)
_BAD_CHANNEL = (5, 0.05)


def faults_by_channel(articles: Articles, faulty: Selection, among: Selection) -> list[dict[str, Any]]:
    """Each language's channels that have faulty articles, those that look broken first."""
    affected = among & np.isin(articles.channels.codes, articles.channels.codes[faulty])
    dates = articles.dates[affected]
    months = np.where(dates == NO_DATE, np.iinfo(np.int64).min, dates).astype("M8[us]").astype("M8[M]")
    columns = {"lang": articles.langs.codes, "channel": articles.channels.codes, "faulty": faulty}
    table = pa.table({"month": months.view(np.int64), **{name: column[affected] for name, column in columns.items()}})
    cells = table.group_by(["lang", "channel", "month"]).aggregate([("faulty", "sum"), ("faulty", "count")])
    channels: dict[tuple[int, int], dict[str, Any]] = {}
    for cell in cells.sort_by("month").to_pylist():
        names = {"lang": articles.langs.names[cell["lang"]], "channel": articles.channels.names[cell["channel"]]}
        row = channels.setdefault((cell["lang"], cell["channel"]), {**names, "faulty": 0, "articles": 0, "months": []})
        row["faulty"] += cell["faulty_sum"]
        row["articles"] += cell["faulty_count"]
        if _reaches(cell["faulty_sum"], cell["faulty_count"], _BAD_MONTH):
            row["months"].append(str(np.datetime64(cell["month"], "M")).replace("NaT", "no date"))
    rows = [row for row in channels.values() if row["faulty"]]
    for row in rows:
        row["broken"] = bool(row["months"]) or _reaches(row["faulty"], row["articles"], _BAD_CHANNEL)
    return sorted(rows, key=lambda row: (not row["broken"], -row["faulty"], row["lang"], row["channel"]))


def check_channels(findings: Findings) -> Check:
    articles, faulty = findings.articles, findings.suspects | (findings.kept & (findings.cut > 0))
    broken = [row for row in faults_by_channel(articles, faulty, findings.weighed) if row["broken"]]
    if not broken:
        return Check(name="channel_health", passed=True, blocking=False, message="No channel or month stands out.")
    lines = [f"Junk keeps coming from {listed(dict.fromkeys(row['channel'] for row in broken))}."]
    for row in broken[:20]:
        own = faulty & articles.channels.among([row["channel"]]) & articles.langs.among([row["lang"]])
        lines.append(
            f"  {excerpt(row['lang'])}, {excerpt(row['channel'], 80)}: {row['faulty']:,} of "
            f"{counted(row['articles'], 'article')} ({percent(row['faulty'] / row['articles'])}), "
            f"{listed(findings.reason_names(own), 3)}" + f"; worst in {listed(row['months'], 3)}" * bool(row["months"])
        )
    lines.append(
        "The junk was cut out or its articles set aside. Read them in data/report.html, and mend the collector."
    )
    return Check(name="channel_health", passed=False, blocking=False, message="\n".join(lines))


def _reaches(faulty: int, articles: int, bar: tuple[int, float]) -> bool:
    return faulty >= max(bar[0], bar[1] * articles)
