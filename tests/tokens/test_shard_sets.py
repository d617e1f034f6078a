import json
import os
import random
import shutil
from contextlib import suppress

import pytest
import torch

from tests.documents import script
from tests.projects import Folder, news
from zxell_assets.store.garbage import find_garbage, remove_garbage
from zxell_assets.store.parts import store_of
from zxell_assets.tokens.shards.withdrawal import withdraw_published_set
from zxell_model.corpus import open_corpus
from zxell_model.errors import Blocked
from zxell_model.runs import open_run
from zxell_model.shard_format import read_index

TRAIN = {"preset": "tiny", "steps": 14, "batch_size": 1, "canary_exempt": ["en", "de", "fr", "ja"]}


def hashes(folder):
    return {shard.stem: shard.sha256 for shard in read_index(folder.shards_dir).shards}


def collect(folder):
    store = store_of(folder.open())
    return remove_garbage(store, find_garbage(store))


def fresh_copy(folder, path):
    """Built from nothing but the sources, the settings and the tokenizer."""
    shutil.rmtree(path, ignore_errors=True)
    shutil.copytree(folder.path, path, ignore=shutil.ignore_patterns("data"))
    Folder(path).build("shard_index", f"tokenizer.model={folder.shards_dir / 'tokenizer.model'}")
    return Folder(path)


def test_new_articles_go_to_a_tail_and_compaction_gives_a_first_builds_bytes(built, tmp_path):
    before = hashes(built)
    assert built.zxell("sync", tmp_path / "copy").returncode == 0
    built.write("more", news(3, seed=1))
    built.build()
    after = hashes(built)
    assert [after[name] for name in ("train_000", "train_001")] == [before["train_000"], before["train_001"]]
    assert "train_002" in after
    copied = built.zxell("sync", tmp_path / "copy").stdout
    assert "train_002.bin" in copied and "train_000" not in copied
    fresh = fresh_copy(built, tmp_path / "fresh")
    assert sorted(built.encoded("train")) == sorted(fresh.encoded("train"))
    assert built.zxell("compact").returncode == 0
    assert built.shard_bytes() == fresh.shard_bytes()


def test_a_removal_rewrites_only_the_shard_that_held_it(tmp_path):
    settings = {"shards": {"train": 6}, "split": {"val_articles": 3, "test_articles": 3}}
    folder = Folder.create(tmp_path, **settings)
    folder.build()
    before, [(gone,)] = hashes(folder), folder.query("SELECT min(id) FROM article_splits WHERE split = 'train'")
    folder.configure(**settings, exclude=[{"ids": [gone]}])
    folder.build()
    assert sum(before[name] != sha256 for name, sha256 in hashes(folder).items()) == 1


def test_a_language_that_the_tokenizer_lacks_is_named_and_the_last_good_shards_stay(tmp_path):
    folder = Folder.create(tmp_path, [row for row in news() if row["lang"] == "en"], tokenizer={"vocab_size": 600})
    folder.build()
    before = folder.shard_bytes()
    folder.write("more", [row for row in news() if row["lang"] == "ja"])
    with pytest.raises(
        Blocked, match=r"does not cover ja.* 0\.3\d characters per token\.\n.*--retrain-tokenizer"
    ) as blocked:
        folder.build()
    assert "token_zlib_ratio" not in str(blocked.value)
    assert folder.shard_bytes() == before
    assert folder.zxell("sync", tmp_path / "copy", "--from", folder.shards_dir).returncode == 0
    folder.build("shard_index", "tokenizer.vocab_size=1300", retrain=True)


def test_going_back_to_earlier_settings_brings_back_the_frozen_tokenizer(built):
    model = built.shard_bytes()["tokenizer.model"]
    built.write("more", news(40, seed=1))
    built.build("shard_index", "tokenizer.vocab_size=900")
    collect(built)
    built.build()
    assert built.shard_bytes()["tokenizer.model"] == model


@pytest.fixture
def stopped(built):
    built.configure(train=TRAIN)
    return built, built.train(stop_at=10)


@pytest.mark.parametrize("arrival", ["sound", "junk"])
def test_a_stopped_run_resumes_on_its_own_set_by_the_same_command(stopped, tmp_path, arrival):
    folder, run = stopped
    unbroken = folder.copy(tmp_path / "unbroken")
    shutil.rmtree(unbroken.path / "data" / "runs")
    rows = news(10, seed=1)
    folder.write("more", rows if arrival == "sound" else [row | {"content": script(n)} for n, row in enumerate(rows)])
    with suppress(Blocked):
        folder.build(compact=True)
    collect(folder)
    # The bits depend on the number of threads, which other tests lower in this process.
    threads = {"OMP_NUM_THREADS": str(torch.get_num_threads())}
    result = folder.zxell("run", "--until", "s_baseline_checkpoint", env=os.environ | threads)
    assert result.returncode == (0 if arrival == "sound" else 3), result.stderr
    assert [path.name for path in run.parent.iterdir()] == [run.name]
    assert open_run(run).checkpoint_sha256 == open_run(unbroken.train()).checkpoint_sha256
    assert "sets that no run needs" in {garbage.kind for garbage in collect(folder)}


def test_withdrawal_reaches_every_door(stopped, tmp_path):
    folder, run = stopped
    [(channel,)] = folder.query("SELECT min(channel) FROM raw_articles")
    folder.configure(train=TRAIN, exclude=[{"channels": [channel]}])
    for command in (["sync", "out", "--from", folder.shards_dir], ["sync", "out"], ["export-shards", "nanogpt", "out"]):
        assert folder.zxell(*command).returncode == 3
    assert run.name in json.loads(folder.zxell("status", "--json").stdout)["withdrawn_runs"]
    folder.run("cleaned_articles")
    assert not (folder.shards_dir / "shards_index.json").exists()
    assert "on a set that is withdrawn" in folder.open().report.read_text()
    refused = folder.zxell("run", "--until", "s_baseline_checkpoint")
    assert refused.returncode == 3 and open_run(run).step == 10
    [offer] = [line for line in refused.stderr.splitlines() if line.startswith("--set")]
    assert folder.zxell("run", *offer.split()).returncode == 0
    assert folder.zxell("export", tmp_path / "model").returncode == 0
    assert (tmp_path / "model" / "README.md").read_text().startswith("> **Withdrawn data.**")


def test_a_lightly_corrected_article_that_was_trained_on_is_left_out_of_the_scores(built):
    built.train()
    trained = {name for (name,) in built.query("SELECT id FROM article_splits WHERE split = 'train'")}
    rows = news()
    for row in [row for row in rows if row["id"] in trained and row["lang"] == "en"][:5]:
        row |= {"content": row["content"] + " (Updated.)", "pub_date": "2026-12-01T00:00:00Z"}
    built.write("archive", rows)
    built.build()
    assert json.loads(built.zxell("eval", "--split", "test", "--json").stdout)["left_out"] == 5


class Life:
    """A project to which things happen."""

    def __init__(self, path, seed):
        self.rng, self.path, self.files, self.serial = random.Random(seed), path, {"archive": news(60)}, 0
        self.folder = Folder.create(path / "project", self.files["archive"])
        self.rules, self.banned, self.run = {"exclude": [], "keep": []}, set(), None
        self.settle()

    def add(self):
        self.serial += 1
        self.files[f"f{self.serial}"] = news(self.rng.randint(1, 4), seed=self.serial)

    def change(self):
        self.rng.choice(self.rng.choice(list(self.files.values())))["content"] += f" Correction number {self.serial}."

    def remove(self):
        self.files.pop(self.rng.choice([*sorted(self.files.keys() - {"archive"}), None]), None)

    def rename(self):
        self.serial += 1
        if name := min(self.files.keys() - {"archive"}, default=None):
            self.files[f"a{self.serial}"] = self.files.pop(name)

    def contaminate(self):
        before, self.files["junk"] = (
            self.folder.shard_bytes(),
            [row | {"content": script(n), "channel": "broken"} for n, row in enumerate(news(10, seed=999))],
        )
        with pytest.raises(Blocked):
            self.settle()
        assert self.folder.shard_bytes() == before
        del self.files["junk"]

    def exclude(self):
        name, text = self.rng.choice(self.folder.query("SELECT id, text FROM unique_articles ORDER BY id"))
        self.rules["exclude"].append({"ids": [name]})
        self.write()
        self.folder.build("cleaned_articles")
        withdraw_published_set(self.folder.open())
        assert not (self.folder.shards_dir / "shards_index.json").exists()
        self.banned.add(text)
        if self.run:
            self.run["is_withdrawn"] |= text in self.run["texts"]

    def keep(self):
        self.serial += 1
        [row] = self.files[f"k{self.serial}"] = [news(1, seed=self.serial)[0] | {"content": script(self.serial)}]
        self.rules["keep"].append({"ids": [row["id"]]})

    def gc(self):
        collect(self.folder)

    def compact(self):
        self.folder.build(compact=True)
        assert self.folder.shard_bytes() == fresh_copy(self.folder, self.path / "fresh").shard_bytes()

    def sync(self):
        assert self.folder.zxell("sync", self.path / "copy").returncode == 0
        assert {
            name: (self.path / "copy" / name).read_bytes() for name in self.folder.shard_bytes()
        } == self.folder.shard_bytes()

    def train(self):
        """Stops a new run, or resumes the one that was stopped."""
        if run := self.run:
            self.run = None
            if run["is_withdrawn"]:
                with pytest.raises(Blocked, match="withdrawn"):
                    self.folder.train(run["name"])
            else:
                assert open_run(self.folder.train(run["name"])).checkpoint_sha256 == run["unbroken"]
            return
        self.serial += 1
        unbroken = open_run(self.folder.train(f"train.name=whole{self.serial}")).checkpoint_sha256
        self.folder.train(name := f"train.name=run{self.serial}", stop_at=10)
        self.run = {"name": name, "unbroken": unbroken, "texts": set(self.folder.decoded()), "is_withdrawn": False}

    def write(self):
        shutil.rmtree(self.folder.path / "news")
        for name, rows in self.files.items():
            self.folder.write(name, rows)
        self.folder.configure(train=TRAIN, tokenizer={"vocab_size": 900}, **self.rules)

    def settle(self):
        self.write()
        self.folder.build()


def test_whatever_happens_the_set_is_that_of_a_fresh_build(tmp_path, request):
    life = Life(tmp_path, seed=1)
    events = [
        "add",
        "add",
        "add",
        "change",
        "remove",
        "rename",
        "contaminate",
        "exclude",
        "keep",
        "gc",
        "compact",
        "sync",
        "train",
        "train",
    ]
    for number in range(request.config.getoption("--events")):
        if not number % len(events):
            life.rng.shuffle(events)
        getattr(life, events[number % len(events)])()
        life.settle()
        fresh = fresh_copy(life.folder, tmp_path / "fresh")
        for split in ("train", "val", "test"):
            assert sorted(life.folder.encoded(split)) == sorted(fresh.encoded(split)), number
        assert life.banned.isdisjoint(life.folder.decoded())


def test_a_second_source_changes_the_labels_and_writes_no_old_token_again(built):
    before = (built.shards_dir / "train_000.bin").stat()
    (built.path / "other.jsonl").write_text("".join(json.dumps(row) + "\n" for row in news(3, seed=1)))
    built.configure(sources=[{"path": "news"}, {"path": "other.jsonl"}])
    built.build()
    assert (built.shards_dir / "train_000.bin").stat().st_ino == before.st_ino
    assert [source.name for source in open_corpus(built.shards_dir).index.sources] == ["news", "other"]


@pytest.mark.parametrize(("old", "waits"), [(2, True), (9, False)])
def test_a_few_certified_texts_keep_a_line_that_has_become_boilerplate_until_compaction(tmp_path, old, waits):
    def holders():
        return sum(line in text for text in folder.decoded())

    line, rows, more = "Follow us for more", news(300), [row for row in news(12, seed=1) if row["lang"] == "en"]
    own = [row for row in rows if row["lang"] == "en"][:old]
    for row in own + more:
        row |= {"channel": own[0]["channel"], "content": f"{row['content']}\n{line}"}
    folder = Folder.create(tmp_path / "project", rows)
    folder.build()
    assert holders() == old
    folder.write("more", more)
    folder.build()
    assert holders() == old * waits
    assert folder.zxell("compact").returncode == 0
    assert holders() == 0
    assert folder.shard_bytes() == fresh_copy(folder, tmp_path / "fresh").shard_bytes()
