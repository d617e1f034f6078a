"""python -m benchmarks.junk NEWS_FOLDER: each family, short and long, at 0.1%, 1% and 10% of a language's bytes.

Half of the junk stands in place of the body, and half between the paragraphs of a real article. Junk counts as having
got through if it is in `cleaned_articles`, even where the gate blocks the run or deduplication would remove it.
"""

import argparse
import json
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

from benchmarks.junk import held_out, known
from benchmarks.junk.material import Family, Material
from zxell_assets.corpus.cleaning import clean_and_check
from zxell_assets.project.folder import Project
from zxell_assets.project.settings import CleanSettings
from zxell_assets.sources.stage import read_sources
from zxell_assets.steps.articles import repaired
from zxell_assets.store.articles import Articles
from zxell_assets.store.building import materialize
from zxell_assets.store.parts import store_of

GROUPS = {"known": known.FAMILIES, "held_out": held_out.FAMILIES}
SIZES = {"short": 350, "long": 6000}
CHANNEL = "planted.example.org"
# These make sense only as a whole article.
_WHOLE_ONLY = ("cut off", "wrong language", "notice", "mojibake")


def plant(family: Family, name: str, material: Material, size: int, budget: float) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    while budget > 0:
        junk, around = family(material, round(size * material.rng.uniform(0.7, 1.3))), ["", ""]
        if len(rows) % 2 and not any(word in name for word in _WHOLE_ONLY):
            lines = material.rng.choice(material.texts[material.lang]).split("\n")
            place = material.rng.randint(1, len(lines))
            around = ["\n".join(lines[:place]), "\n".join(lines[place:])]
        content = "\n".join([around[0], junk, around[1]]).strip()
        day = f"2019-{1 + len(rows) % 12:02}-{1 + len(rows) % 28:02}"
        row = {"channel": CHANNEL, "lang": material.lang, "pub_date": day, "title": material.phrase(8)}
        rows.append({**row, "description": None, "content": content, "prose": "\n".join(around)})
        budget -= len(junk.encode())
    return rows


def _cleaned_bytes(rows: list[dict[str, Any]], column: str) -> np.ndarray:
    table = pa.Table.from_pylist(rows).select(["lang", "title", "description", column])
    table = table.rename_columns({column: "content"}).cast(
        pa.schema([(n, pa.string()) for n in ("lang", "title", "description", "content")])
    )
    sizes = pc.binary_length(repaired(table, CleanSettings(rescue_dumps=False)).texts).to_numpy()
    return sizes * [bool(row[column].strip()) or row["lang"] == "ja" for row in rows]


def trial(folder: Path, rows: list[dict[str, Any]]) -> Counter[str]:
    (folder / "news" / "planted.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    shutil.rmtree(folder / "data" / "store" / "manifests", ignore_errors=True)
    project = Project.open(folder)
    chain = {"raw_articles": materialize(project, "raw_articles", read_sources).manifest}
    chain["cleaned_articles"] = cleaned = materialize(project, "cleaned_articles", clean_and_check).manifest
    articles = Articles(store_of(project), chain)
    planted = articles.channels.among([CHANNEL])
    kept = (articles["bytes"] * (articles["reason"] == 0))[planted]
    whole, prose = _cleaned_bytes(rows, "content"), _cleaned_bytes(rows, "prose")
    embedded = np.array([bool(row["prose"].strip()) for row in rows])
    return Counter(
        junk=sum(len(row["content"].encode()) - len(row["prose"].encode()) for row in rows),
        through=int(np.clip(kept - prose - 1, 0, np.maximum(whole - prose, 0)).sum()),
        embedded=int(embedded.sum()),
        saved=int((embedded & (kept > 0)).sum()),
        named=any(CHANNEL in check.message for check in [*cleaned.failures, *cleaned.warnings]),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("news", type=Path, help="A folder with a Parquet file for each language.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--articles", type=int, default=1000, help="Real articles of each language.")
    parser.add_argument("--shares", type=float, nargs="+", default=[0.001, 0.01, 0.1])
    parser.add_argument("--families", nargs="+", choices=["known", "held_out"], default=["known", "held_out"])
    options = parser.parse_args()
    rng = random.Random(options.seed)
    tables = [pq.read_table(path) for path in sorted(options.news.glob("*.parquet"))]
    tables = {t["lang"][0].as_py(): t.take(sorted(rng.sample(range(len(t)), options.articles))) for t in tables}
    texts = {lang: [text for text in t["content"].to_pylist() if len(text or "") > 800] for lang, t in tables.items()}
    with TemporaryDirectory() as scratch:
        for lang, table in tables.items():
            (Path(scratch) / lang / "news").mkdir(parents=True)
            pq.write_table(table, Path(scratch) / lang / "news" / "a-real.parquet")
            (Path(scratch) / lang / "zxell.toml").write_text('[[sources]]\npath = "news"\n[compute]\nworkers = 1\n')
        for group in options.families:
            print(f"\n{group:22} out, short  out, long  prose saved  channel named at {max(options.shares):.0%}")
            everything: Counter[str] = Counter()
            for number, (name, family) in enumerate(GROUPS[group].items()):
                totals: dict[str, Counter[str]] = {length: Counter() for length in SIZES}
                for turn, (length, share) in enumerate((length, share) for length in SIZES for share in options.shares):
                    lang = sorted(tables)[(number + turn + options.seed) % len(tables)]
                    budget = share * pc.sum(pc.binary_length(tables[lang]["content"])).as_py()
                    found = trial(
                        Path(scratch) / lang, plant(family, name, Material(rng, lang, texts), SIZES[length], budget)
                    )
                    found["named"] *= share == max(options.shares)
                    totals[length] += found
                both = totals["short"] + totals["long"]
                everything += both + Counter(runs=2)
                shares = "".join(f"{1 - total['through'] / total['junk']:11.1%}" for total in totals.values())
                saved = f"{both['saved'] / both['embedded']:.0%}" if both["embedded"] else ""
                print(f"{name:22}{shares}{saved:>13}  {both['named']} of 2", flush=True)
            print(f"all: {1 - everything['through'] / everything['junk']:.2%} of junk bytes stay out; ", end="")
            print(f"the channel is named in {everything['named']} of {everything['runs']} runs")


if __name__ == "__main__":
    main()
