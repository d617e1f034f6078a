"""Times the data pipeline through its command, beside bare SentencePiece and datatrove.

make benchmark ARGS="NEWS_FOLDER --megabytes 2000 --datatrove OTHER_VENV/bin/python"
"""

import argparse
import json
import os
import shutil
import statistics
import sys
from collections import defaultdict
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any
from unittest.mock import patch

from benchmarks import peers
from benchmarks.corpus import write_corpus
from benchmarks.measuring import ZXELL, Cost, measure
from benchmarks.users_route import write_dump, write_usual_model
from zxell_assets.project.folder import Project
from zxell_assets.store.certificates import latest_attempts
from zxell_model.shard_format import read_index

USUAL_PARTS = ("real", "large", "dump", "first", "report")
PARTS = (*USUAL_PARTS, "commands", "short")
# After the last real article.
_TONIGHT = datetime(2026, 1, 1, tzinfo=UTC)
_READ_FROM_PYTHON = "import sys, zxell_assets as z; sum(map(len, z.read_articles(z.open_project(sys.argv[1]))))"
_COMMANDS = (
    *("status", "peek", "trace train_000 5000", "audit {shards}", "report", "verify", "gc --yes", "compact"),
    *("sync {out}", "export-shards nanogpt {out}", "export-corpus {out}"),
)
HEADLINES = {
    "large: times as fast as SentencePiece": "Large corpus, against SentencePiece",
    "dump: times as fast as SentencePiece": "A gzipped mysqldump with an nmt_nfkc model",
    "real: times as fast as SentencePiece": "The real news, tokenizer given",
    "real, with tokenizer training: times as fast as SentencePiece": "The real news, training the tokenizer too",
    "large: times its filter, signatures and tokenizer": "Large, against datatrove",
    "large, one worker: times the full build": "Two workers against one",
    "real, nothing changed: s": "Seconds for a run with nothing to do",
    "first: s for compiling": "Seconds that compiling adds to the first run",
    "report: s": "Seconds for model_report after a short run of S",
}


class Suite:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.scratch, self.folder = options, options.scratch, options.scratch / "project"
        self.model = self.scratch / "real.model"
        self.usual = (f"tokenizer.model={self.model}", "shards.train=8")
        self.figures: dict[str, list[float]] = defaultdict(list)

    def real(self) -> None:
        label = "real, with tokenizer training"
        self.compare(label, self.build(label, self.options.news), with_datatrove=False)
        self.update("real, nothing changed")
        self.compare("real", self.build("real", self.options.news, *self.usual), with_datatrove=False)

    def large(self) -> None:
        large, new = self.corpus("large", 1), self.corpus("night", 0.01, seed=1, since=_TONIGHT)
        full = self.build("large", large, *self.usual)
        self.compare("large", full)
        before = {shard.sha256 for shard in read_index(self.folder / "data" / "shards").shards}
        with (self.folder / "zxell.toml").open("a") as settings:
            settings.write(f"\n[[sources]]\npath = {json.dumps(str(new))}\n")
        update = self.update("large, after 1% new articles", *self.usual)
        train = read_index(self.folder / "data" / "shards").of_split("train")
        written = sum(shard.tokens for shard in train if shard.sha256 not in before)
        self.note("large, after 1% new articles: % of train written", 100 * written / sum(s.tokens for s in train))
        for label, cost in {
            "after 1% new articles": update,
            "one worker": self.build("large, one worker", large, *self.usual, "compute.workers=1"),
            "a tenth": self.build("large, a tenth", self.corpus("large", 0.1), *self.usual),
        }.items():
            self.note(f"large, {label}: times the full build", cost.seconds / full.seconds)

    def dump(self) -> None:
        model, costs = self.scratch / "nmt_nfkc.model", []
        if not model.exists():
            write_usual_model(self.options.news, model)
        for label, share in (("dump, a tenth", 0.1), ("dump", 1)):
            if not (dump := self.scratch / f"dump-{share * self.options.megabytes:g}.sql.gz").exists():
                write_dump(self.corpus("large", share), dump)
            costs.append(self.build(label, dump, f"tokenizer.model={model}", "shards.train=8"))
        self.compare("dump", costs[1], with_datatrove=False)
        self.note("dump, a tenth: times the full build", costs[0].seconds / costs[1].seconds)

    def first(self) -> None:
        """With no compiled loops at hand, and then with them."""
        with TemporaryDirectory() as cache, patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
            first, second = (self.build(label, self.options.news, *self.usual) for label in ("first", "second"))
        self.note("first: s for compiling", first.seconds - second.seconds)

    def report(self) -> None:
        settings = flags((*self.usual, "train.steps=4", "train.batch_size=4"))
        self.build("real", self.options.news, *self.usual)
        measure([ZXELL, "run", "-C", self.folder, "--until", "s_baseline_checkpoint", *settings])
        self.note("report: s", measure([ZXELL, "run", "-C", self.folder, *settings]).seconds)

    def short(self) -> None:
        self.build("short", self.corpus("short", 0.8, longest=260), *self.usual)
        articles = latest_attempts(Project.open(self.folder))["raw_articles"].facts["articles"]
        self.note("short: million articles", articles / 1e6)

    def corpus(self, kind: str, share: float, **shape: Any) -> Path:
        megabytes = share * self.options.megabytes
        folder, unfinished = self.scratch / f"{kind}-{megabytes:g}", self.scratch / "unfinished"
        if not folder.exists():
            shutil.rmtree(unfinished, ignore_errors=True)
            write_corpus(self.options.news, unfinished, megabytes, **shape)
            unfinished.rename(folder)
        return folder

    def build(self, label: str, sources: Path, *settings: str) -> Cost:
        """From source files to certified shards, with nothing stored beforehand."""
        shutil.rmtree(self.folder, ignore_errors=True)
        measure([ZXELL, "init", self.folder, "--source", sources])
        return self.update(label, *settings)

    def update(self, label: str, *settings: str) -> Cost:
        os.sync()
        start = datetime.now(UTC)
        cost = measure([ZXELL, "run", "-C", self.folder, "--until", "shard_index", *flags(settings)])
        for unit, value in zip(("s", "CPU-s", "peak MB"), cost, strict=True):
            self.note(f"{label}: {unit}", value)
        chain = latest_attempts(Project.open(self.folder, settings))
        ends = {"start": start} | {asset: manifest.built for asset, manifest in chain.items() if manifest.built > start}
        for last, asset in pairwise(ends):
            self.note(f"{label}: s for {asset}", (ends[asset] - ends[last]).total_seconds())
        return cost

    def compare(self, label: str, ours: Cost, with_datatrove: bool = True) -> None:
        project = Project.open(self.folder)
        self.note(f"{label}: times as fast as SentencePiece", peers.sentencepiece_seconds(project) / ours.seconds)
        if self.options.datatrove and with_datatrove:
            cpu = peers.datatrove_cpu_seconds(self.options.datatrove, project)
            self.note(f"{label}: times datatrove's tokenizer", cpu["tokenizer"] / ours.cpu_seconds)
            self.note(f"{label}: times its filter, signatures and tokenizer", sum(cpu.values()) / ours.cpu_seconds)
            ratio = (cpu["filter"] + cpu["minhash"]) / peers.screening_cpu_seconds(project)
            self.note(f"{label}: detectors and signatures alone, times its own", ratio)

    def commands(self) -> None:
        """Every other way in, on a small project and on one of ten times its size."""
        for label, sources in (("real", self.options.news), ("large", self.corpus("large", 1))):
            shutil.rmtree(self.folder, ignore_errors=True)
            self.note(f"{label}: s for init", measure([ZXELL, "init", self.folder, "--source", sources]).seconds)
            file = self.folder / "zxell.toml"
            file.write_text(
                file.read_text().replace("[tokenizer]", f"[tokenizer]\nmodel = {json.dumps(str(self.model))}")
            )
            self.update(f"{label}, with init's shards")
            for arguments in _COMMANDS:
                with TemporaryDirectory(dir=self.scratch) as out:
                    words = arguments.format(out=Path(out, "out"), shards=self.folder / "data" / "shards").split()
                    self.note(f"{label}: s for {words[0]}", measure([ZXELL, "-C", self.folder, *words]).seconds)
            cost = measure([sys.executable, "-c", _READ_FROM_PYTHON, self.folder])
            self.note(f"{label}: s for read_articles", cost.seconds)

    def note(self, name: str, value: float) -> None:
        self.figures[name].append(value)
        print(f"{name:70}{value:9.2f}", file=sys.stderr, flush=True)


def flags(settings: tuple[str, ...]) -> list[str]:
    return [f"--set={key}" for key in settings]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("news", type=Path, help="A folder with a Parquet file of real articles for each language.")
    parser.add_argument("--megabytes", type=int, default=2000)
    parser.add_argument("--datatrove", metavar="PYTHON", help="One with datatrove[processing], spacy and tokenizers<1.")
    parser.add_argument("--scratch", type=Path, default=Path(gettempdir()) / "zxell-benchmark")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=USUAL_PARTS)
    parser.add_argument("--rounds", type=int, default=3, help="Each ratio is taken within one round.")
    options = parser.parse_args()
    suite = Suite(options)
    # Trains the tokenizer that the later builds are given, and compiles the loops.
    suite.build("warming up", options.news)
    shutil.copy(suite.folder / "data" / "shards" / "tokenizer.model", suite.model)
    suite.figures.clear()
    for _ in range(options.rounds):
        for part in options.parts:
            getattr(suite, part)()
    print(f"{f'{os.process_cpu_count()} cores, {options.rounds} rounds':70}{'median':>9}{'least':>9}{'most':>9}")
    for name, values in suite.figures.items():
        print(f"{name:70}{statistics.median(values):9.2f}{min(values):9.2f}{max(values):9.2f}")

    print()
    for name, values in ((HEADLINES[name], suite.figures[name]) for name in HEADLINES if name in suite.figures):
        print(f"{name:70}{statistics.median(values):9.2f}{min(values):9.2f}{max(values):9.2f}")


if __name__ == "__main__":
    main()
