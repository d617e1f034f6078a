"""Plants each fault in the newer half of a real channel, and replays the real news to count false alarms."""

import argparse
import random
import shutil
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.drift import held_out, known, known_later, known_subtle
from zxell_assets.corpus.cleaning import clean_and_check
from zxell_assets.project.folder import Project
from zxell_assets.sources.stage import read_sources
from zxell_assets.store.articles import Articles
from zxell_assets.store.building import materialize
from zxell_assets.store.parts import store_of
from zxell_assets.store.reasons import Reason

GROUPS = {"known": known.FAMILIES | known_later.FAMILIES | known_subtle.FAMILIES, "held_out": held_out.FAMILIES}
_SMALLEST_CHANNEL, _MOST_SPOILT, _MOST_ARTICLES = 60, 300, 10_000
# A fault is dated rightly if no more than this many of its articles lie between the named day and the true one.
_DATE_SLACK = 3


def cleaned(folder: Path, table: pa.Table) -> Articles:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    pq.write_table(table, folder / "news.parquet")
    (folder / "zxell.toml").write_text('[[sources]]\npath = "news.parquet"\n[compute]\nworkers = 1\n')
    project = Project.open(folder)
    chain = {"raw_articles": materialize(project, "raw_articles", read_sources).manifest}
    chain["cleaned_articles"] = materialize(project, "cleaned_articles", clean_and_check).manifest
    return Articles(store_of(project), chain)


def planted(
    table: pa.Table, faults: dict[str, known.Fault], rng: random.Random
) -> tuple[pa.Table, dict[str, list[int]]]:
    """Each fault in a channel of its own. `table` is sorted by date."""
    channels, texts = np.array(table["channel"].to_pylist()), table["content"].to_pylist()
    big = [name for name, count in Counter(channels.tolist()).items() if count >= _SMALLEST_CHANNEL]
    spoilt = {}
    for (name, fault), channel in zip(faults.items(), rng.sample(big, len(faults)), strict=True):
        rows = np.flatnonzero(channels == channel).tolist()
        spoilt[name] = [row for row in rows[-min(len(rows) // 2, _MOST_SPOILT) :] if len(texts[row] or "") > 200]
        for row in spoilt[name]:
            texts[row] = fault(texts[row], rng)
    return table.set_column(table.column_names.index("content"), "content", pa.array(texts)), spoilt


def is_named(articles: Articles, table: pa.Table, rows: list[int]) -> bool:
    days = [str(date)[:10] for date in table["pub_date"].take(rows).to_pylist()]
    channel, drifts = table["channel"][rows[0]].as_py(), articles.chain["cleaned_articles"].facts["_drifts"]
    since = min((drift["since"] for drift in drifts if drift["channel"] == channel), default=None)
    own = [str(date)[:10] for date in table.filter(pc.equal(table["channel"], channel))["pub_date"].to_pylist()]
    return since is not None and sum(min(since, days[0]) <= day < max(since, days[0]) for day in own) <= _DATE_SLACK


def plant(folder: Path, tables: dict[str, pa.Table], group: str, seed: int, keep: Path | None) -> None:
    rng, results = random.Random(seed), dict[str, Counter[str]]()
    for lang, table in tables.items():
        faults = [(name, fault) for name, (fault, langs) in GROUPS[group].items() if lang in langs]
        at_once = max(
            1, sum(count >= _SMALLEST_CHANNEL for count in Counter(table["channel"].to_pylist()).values()) // 3
        )
        for first in range(0, len(faults), at_once):
            changed, spoilt = planted(table, dict(faults[first : first + at_once]), rng)
            articles = cleaned(folder, changed)
            reasons, is_sound = articles["reason"], ~np.isin(np.arange(len(table)), np.concatenate([*spoilt.values()]))
            for name, rows in spoilt.items():
                out, named = int((reasons[rows] != Reason.kept).sum()), is_named(articles, table, rows)
                results.setdefault(name, Counter()).update(articles=len(rows), out=out, runs=1, named=int(named))
            lost = int(np.isin(reasons[is_sound], (Reason.drift, Reason.stray)).sum())
            results.setdefault("", Counter()).update(sound=int(is_sound.sum()), lost=lost)
            if keep:
                keep.mkdir(parents=True, exist_ok=True)
                marked = changed.append_column("is_sound", [is_sound]).append_column(
                    "is_kept", [reasons == Reason.kept]
                )
                pq.write_table(marked, keep / f"{group}-{lang}-{first}.parquet")
    sound = results.pop("")
    print(f"\n{group:24}kept out  named and dated")
    for name, found in [*results.items(), ("all", sum(results.values(), Counter()))]:
        print(f"{name:24}{found['out'] / found['articles']:8.1%}  {found['named']} of {found['runs']}", flush=True)
    print(f"The profile took {sound['lost'] / sound['sound']:.3%} of the sound articles.")


def replay(folder: Path, tables: dict[str, pa.Table], most_months: int) -> None:
    alarms: dict[tuple[str, str], dict[str, Any]] = {}
    channel_years, blocks = 0.0, 0
    for lang, table in tables.items():
        months = table["pub_date"].to_numpy().astype("M8[M]")
        busy = np.unique(months[len(months) // 100 :])
        for month in busy[:: len(busy) // most_months + 1]:
            manifest = cleaned(folder, table.filter(months <= month)).chain["cleaned_articles"]
            alarms |= {(lang, drift["channel"]): drift for drift in manifest.facts["_drifts"]}
            if failures := [check.headline for check in manifest.failures]:
                blocks += 1
                print(f"{lang}, up to {month}: {failures[0]}")
        spans = table.group_by("channel").aggregate([("pub_date", "min_max")])["pub_date_min_max"].to_pylist()
        channel_years += sum((span["max"] - span["min"]).days for span in spans) / 365
    for drift in alarms.values():
        print(f"{drift['channel']}: {drift['articles']} since {drift['since']}: {drift['changes']}")
    print(f"{len(alarms)} channels raised a warning in {channel_years:,.0f} channel-years; {blocks} builds blocked.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("news", type=Path, help="A folder with a Parquet file for each language.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--parts", nargs="+", choices=[*GROUPS, "replay"], default=[*GROUPS, "replay"])
    parser.add_argument("--months", type=int, default=200, help="The most builds of each language in the replay.")
    parser.add_argument("--keep", type=Path, help="A folder for the planted corpora, with what became of each article.")
    options = parser.parse_args()
    dated = (
        pq.read_table(path).filter(pc.field("pub_date").is_valid()) for path in sorted(options.news.glob("*.parquet"))
    )
    tables = {table["lang"][0].as_py(): table.sort_by("pub_date")[-_MOST_ARTICLES:] for table in dated}
    with TemporaryDirectory() as scratch:
        for part in options.parts:
            if part == "replay":
                replay(Path(scratch, "project"), tables, options.months)
            else:
                plant(Path(scratch, "project"), tables, part, options.seed, options.keep)


if __name__ == "__main__":
    main()
