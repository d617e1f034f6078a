"""Times the data pipeline through its command, beside bare SentencePiece and datatrove.

make benchmark ARGS="NEWS_FOLDER --megabytes 2000 --datatrove OTHER_VENV/bin/python"
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from tempfile import gettempdir

import pyarrow as pa
from sentencepiece import SentencePieceProcessor

from benchmarks.corpus import write_corpus
from benchmarks.measuring import ZXELL, Cost, measure
from zxell_assets.dedup.shingles import fingerprint_tables
from zxell_assets.ingest.batches import BATCH_BYTES
from zxell_assets.project import Project
from zxell_assets.quality.screening import screen
from zxell_assets.store.articles import Articles
from zxell_assets.store.certificates import certified, latest_attempts
from zxell_model.tokenizer_json import tokenizer_json

CORES = os.cpu_count() or 1
_ENCODED_BYTES = 60e6
_FILTERED_BYTES = 4e6


def build(label: str, folder: Path, sources: Path, *settings: str) -> Cost:
    """From source files to certified shards, with nothing stored beforehand."""
    shutil.rmtree(folder, ignore_errors=True)
    measure([ZXELL, "init", folder, "--source", sources])
    return update(label, folder, *settings)


def update(label: str, folder: Path, *settings: str) -> Cost:
    start = datetime.now(UTC)
    cost = measure([ZXELL, "run", "-C", folder, "--until", "shard_index", *(f"--set={key}" for key in settings)])
    print(f"  {label:34}{cost}")
    chain = latest_attempts(Project.open(folder, settings))
    ends = {"start": start} | {asset: manifest.built for asset, manifest in chain.items() if manifest.built > start}
    if stages := [f"{asset} {(ends[asset] - ends[last]).total_seconds():.1f}" for last, asset in pairwise(ends)]:
        print(f"    seconds to the end of each stage, start-up included: {', '.join(stages)}", flush=True)
    return cost


def sample(folder: Path, size: float) -> tuple[list[str], list[str], float]:
    """Cleaned texts from all over the corpus, their languages, and the bytes of all of them over the sample's."""
    project = Project.open(folder)
    articles = Articles(project.store, certified(project, "cleaned_articles"))
    total = articles["bytes"].sum()
    rows = range(0, len(articles), max(1, round(total / size)))
    texts = articles.texts(rows)
    langs = [articles.langs.names[code] for code in articles.langs.codes[rows]]
    return texts, langs, total / sum(len(text.encode()) for text in texts)


def against_sentencepiece(folder: Path, ours: Cost) -> None:
    texts, _, scale = sample(folder, _ENCODED_BYTES)
    processor = SentencePieceProcessor(model_file=str(folder / "data" / "shards" / "tokenizer.model"))
    start, cpu = time.perf_counter(), time.process_time()
    for first in range(0, len(texts), 1000):
        processor.encode(texts[first : first + 1000], num_threads=CORES)
    seconds, cpu = scale * (time.perf_counter() - start), scale * (time.process_time() - cpu)
    print(f"  {'SentencePiece alone, from a sample':34}{seconds:7.1f} s {cpu:7.1f} CPU-s")
    print(f"  zxell is {seconds / ours.seconds:.2f}x as fast; {cpu / ours.cpu_seconds:.2f}x in CPU time", flush=True)


def against_datatrove(python: str, folder: Path, ours: Cost) -> None:
    """In CPU time, which grants datatrove perfect use of the cores, and its signatures without their clustering."""
    model = (folder / "data" / "shards" / "tokenizer.model").read_bytes()
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer_json(model)))
    script, cpu = Path(__file__).with_name("peer_datatrove.py"), {}
    for step, size in (("tokenizer", _ENCODED_BYTES), ("filter", _FILTERED_BYTES), ("minhash", _FILTERED_BYTES)):
        texts, _, scale = sample(folder, size)
        (folder / "texts.jsonl").write_text("".join(json.dumps(text) + "\n" for text in texts))
        command = [python, script, step, folder / "texts.jsonl", folder / "peer", folder / "tokenizer.json"]
        cpu[step] = scale * float(subprocess.run(command, check=True, capture_output=True).stdout.split()[-1])
        print(f"  {'datatrove ' + step + ', from a sample':34}{'':9} {cpu[step]:7.0f} CPU-s")
    print(f"  zxell is {cpu['tokenizer'] / ours.cpu_seconds:.1f}x its tokenizer, ", end="")
    print(f"and {sum(cpu.values()) / ours.cpu_seconds:.0f}x all three")
    texts, langs, scale = sample(folder, BATCH_BYTES)
    column, limits = pa.array(texts, pa.large_string()), Project.open(folder).settings.gate
    for _ in range(2):  # The first round loads the compiled code.
        start = time.process_time()
        screen(column, langs, limits), fingerprint_tables(column)
    ratio = (cpu["filter"] + cpu["minhash"]) / scale / (time.process_time() - start)
    print(f"  its detectors and signatures are {ratio:.0f}x datatrove's filter and signatures", flush=True)


def commands(folder: Path, *settings: str) -> None:
    for arguments in (
        ["--help"],
        ["status", *(f"--set={key}" for key in settings)],
        ["peek"],
        ["trace", "train_000", 5000],
        ["verify"],
    ):
        print(f"  {'zxell ' + str(arguments[0]):34}{measure([ZXELL, '-C', folder, *arguments]).seconds:7.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("news", type=Path, help="A folder with a Parquet file of real articles for each language.")
    parser.add_argument("--megabytes", type=int, default=2000)
    parser.add_argument(
        "--datatrove", metavar="PYTHON", help="An interpreter that has datatrove[processing] and spacy."
    )
    parser.add_argument("--scratch", type=Path, default=Path(gettempdir()) / "zxell-benchmark")
    parser.add_argument("--parts", nargs="+", default=["demo", "real", "large", "scaling", "short"])
    options = parser.parse_args()
    scratch, project = options.scratch, options.scratch / "project"
    model = f"tokenizer.model={scratch / 'real.model'}"

    def corpus(name: str, megabytes: float, **shape: int) -> Path:
        if not (scratch / name).exists():
            write_corpus(options.news, scratch / f"{name}.unfinished", megabytes, **shape)
            (scratch / f"{name}.unfinished").rename(scratch / name)
        return scratch / name

    def compare(cost: Cost) -> None:
        against_sentencepiece(project, cost)
        if options.datatrove:
            against_datatrove(options.datatrove, project, cost)

    print(f"{CORES} cores")
    if "demo" in options.parts:
        print("The demo")
        measure([sys.executable, "-m", "zxell_assets.demo", scratch / "demo"])
        build("first build", project, scratch / "demo")
        update("nothing changed", project)
    if "real" in options.parts or not (scratch / "real.model").exists():
        print("Real news")
        build("with tokenizer training", project, options.news)
        shutil.copy(project / "data" / "shards" / "tokenizer.model", scratch / "real.model")
        update("nothing changed", project)
        compare(build("with that tokenizer", project, options.news, model))
    if "large" in options.parts:
        print(f"{options.megabytes} MB")
        large = corpus(f"large-{options.megabytes}", options.megabytes)
        full = build("8 train shards", project, large, model, "shards.train=8")
        compare(full)
        commands(project, model, "shards.train=8")
        with (project / "zxell.toml").open("a") as settings:
            settings.write(f"\n[[sources]]\npath = {json.dumps(str(corpus('new', options.megabytes / 100, seed=1)))}\n")
        print(f"  that is {update('1% new articles', project, model, 'shards.train=8').seconds / full.seconds:.0%}")
        if "scaling" in options.parts:
            build("114 train shards", project, large, model, "shards.train=114")
            build("one worker", project, large, model, "shards.train=8", "compute.workers=1")
            build("a tenth of the text", project, corpus("tenth", options.megabytes / 10), model, "shards.train=8")
    if "short" in options.parts:
        print("Short articles")
        build("8 train shards", project, corpus("short", options.megabytes * 0.8, longest=260), model, "shards.train=8")
        print(f"  {latest_attempts(Project.open(project))['raw_articles'].facts['articles']:,} articles")
        commands(project, model, "shards.train=8")


main()
