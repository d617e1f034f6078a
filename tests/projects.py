"""Small real projects for tests."""

import json
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import duckdb
import numpy as np
import tomlkit

from zxell_assets.corpus.cleaning import clean_and_check, is_as_from_nothing
from zxell_assets.corpus.duplicates.stage import remove_duplicates
from zxell_assets.corpus.splits.stage import split_articles
from zxell_assets.defs.launch import launch
from zxell_assets.demo.news import generate
from zxell_assets.project.folder import Project
from zxell_assets.project.graph import ancestors
from zxell_assets.sources.stage import read_sources
from zxell_assets.sources.watching import sources_unchanged
from zxell_assets.store.building import materialize
from zxell_assets.tokens.shards.index import index_shards
from zxell_assets.tokens.shards.stage import has_shards, write_shards
from zxell_assets.tokens.tokenizer.stage import make_tokenizer
from zxell_assets.training.stage import build_checkpoint
from zxell_model.errors import Blocked
from zxell_model.shard_format import TOKEN, read_index, tokenizer_in
from zxell_model.tokenizing import open_tokenizer

ZXELL = str(Path(sys.executable).with_name("zxell"))
SETTINGS = {
    "sources": [{"path": "news"}],
    "tokenizer": {"vocab_size": 1200},
    "shards": {"train": 2},
    "train": {"preset": "tiny", "steps": 3, "batch_size": 2},
}


@cache
def _generated(count, seed, faults):
    return generate(count, seed, faults)


def news(count=120, seed=0, faults=False):
    """`count` synthetic articles in each of four languages. Other seeds have other ids and links."""
    rows = [dict(row) for row in _generated(count, seed, faults)]
    for row in rows if seed else ():
        row["id"], row["url"] = f"{seed}-{row['id']}", f"{row['url']}-{seed}"
    return rows


@dataclass
class Folder:
    path: Path

    @classmethod
    def create(cls, path, rows=None, **settings):
        folder = cls(Path(path))
        folder.write("archive", news() if rows is None else rows)
        folder.configure(**settings)
        return folder

    def copy(self, path):
        shutil.copytree(self.path, path, ignore=shutil.ignore_patterns("dagster"))
        return Folder(Path(path))

    def write(self, name, rows):
        path = self.path / "news" / f"{name}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = path.with_name(f".{name}")
        scratch.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
        return scratch.replace(path)

    def configure(self, **settings):
        (self.path / "zxell.toml").write_text(tomlkit.dumps({**SETTINGS, **settings}), encoding="utf-8")

    def open(self, *overrides):
        return Project.open(self.path, overrides)

    def run(self, until="shard_index", *overrides, only=None, shards=None, retrain=False):
        """As `zxell run`, in this process. Returns whether each asset was rebuilt, or raises what stopped it."""
        project = self.open(*overrides)
        names = project.settings.shards.names
        assets = [only] if only else [*ancestors(project, until), until]
        return launch(project, assets, shards or (names[0], names[-1]), retrain_tokenizer=retrain)

    def build(self, until="shard_index", *overrides, only=None, shards=None, retrain=False, compact=False):
        """As `run`, but calling the data stages themselves, which spares a test Dagster's seconds of bookkeeping."""
        project, rebuilt = self.open(*overrides), {}
        names = shards or project.settings.shards.names
        stages = {
            "raw_articles": (read_sources, partial(sources_unchanged, project)),
            "cleaned_articles": (
                partial(clean_and_check, compact=compact),
                lambda last: not compact or is_as_from_nothing(last),
            ),
            "unique_articles": (remove_duplicates, bool),
            "split_boundaries": (split_articles, bool),
            "tokenizer": (partial(make_tokenizer, retrain=retrain), lambda manifest: not retrain),
            "tokenized_shards": (
                partial(write_shards, wanted=names, compact=compact),
                lambda manifest: not compact and has_shards(project, manifest, names),
            ),
            "shard_index": (index_shards, bool),
        }
        for asset in [only] if only else [*ancestors(project, until), until]:
            manifest, rebuilt[asset] = materialize(project, asset, stages[asset][0], still_current=stages[asset][1])
            if manifest.failures:
                raise Blocked("\n\n".join(f"{check.name}\n{check.message}\n" for check in manifest.failures))
        return rebuilt

    def train(self, *overrides, stop_at=None):
        """As `zxell run --only s_baseline_checkpoint`, with Ctrl-C after a step. Returns the run's folder."""
        folders = []

        def watch(line, folder):
            folders.append(folder)
            if stop_at and line["step"] >= stop_at and "loss" in line:
                raise KeyboardInterrupt

        with suppress(KeyboardInterrupt if stop_at else ()):
            manifest, _ = build_checkpoint(self.open(*overrides), watch)
            return self.path / "data" / "runs" / manifest.facts["run"]
        return folders[0]

    def zxell(self, *arguments, **options):
        return subprocess.run([ZXELL, *arguments, "-C", str(self.path)], capture_output=True, text=True, **options)

    def query(self, sql, *parameters):
        with duckdb.connect(self.path / "data" / "zxell.duckdb", read_only=True) as database:
            return database.execute(sql, parameters).fetchall()

    def rejected(self):
        return dict(self.query("SELECT id, reason FROM rejected_articles"))

    @property
    def shards_dir(self):
        return self.path / "data" / "shards"

    def shard_bytes(self):
        return {path.name: path.read_bytes() for path in sorted(self.shards_dir.glob("[!.]*"))}

    def tokenizer(self):
        return open_tokenizer(tokenizer_in(self.shards_dir).read_bytes())

    def encoded(self, split=None):
        """Each article's ids, without its EOS."""
        index, articles = read_index(self.shards_dir), []
        for shard in index.of_split(split) if split else index.shards:
            tokens = np.fromfile(self.shards_dir / shard.name, TOKEN)
            articles += [ids[:-1].tolist() for ids in np.split(tokens, np.flatnonzero(tokens == index.eos_id) + 1)[:-1]]
        return articles

    def decoded(self, split=None):
        return self.tokenizer().decode(self.encoded(split))
