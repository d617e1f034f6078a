"""Whatever happens to data after its check, nothing downstream reads it, and one run mends it."""

import json
import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.projects import news
from zxell_assets.project.fingerprints import digest
from zxell_assets.show.status import standings
from zxell_assets.store.manifests import read_manifest
from zxell_assets.store.parts import Store, every_file, store_of
from zxell_model.errors import BadInput, Blocked

TRAINING = "s_baseline_checkpoint"
DATA_ASSETS = [
    "raw_articles",
    "cleaned_articles",
    "unique_articles",
    "split_boundaries",
    "tokenizer",
    "tokenized_shards",
    "shard_index",
]


def path_of(folder, asset, role):
    store = store_of(folder.open())
    return store.path_of(read_manifest(store, asset).files[role][0])


def flip_a_byte(path):
    before, content = path.stat(), bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def states(folder, *overrides):
    return {asset: found.state for asset, found in standings(folder.open(*overrides)).items()}


def test_text_edited_after_its_check_is_refused_everywhere_downstream(built):
    shards, path = built.shard_bytes(), path_of(built, "cleaned_articles", "text")
    texts = pq.read_table(path)["text"].to_pylist()
    pq.write_table(pa.table({"text": ['{"a"=>1, "b"=>2, "c"=>3}', *texts[1:]]}), path)
    for asset in [*DATA_ASSETS[2:], TRAINING]:
        with pytest.raises(Blocked, match=r"cleaned_articles has no certificate.*changed after its check"):
            built.run(only=asset)
    assert not (built.path / "data" / "runs").exists()
    built.build()
    assert built.shard_bytes() == shards


def test_a_threshold_tightened_after_a_pass_voids_the_certificate(built):
    tight = "gate.max_length_gap=1.0"
    with pytest.raises(Blocked, match=r"its settings.* have changed"):
        built.run(TRAINING, tight, only=TRAINING)
    with pytest.raises(Blocked, match="length_gap"):
        built.run(TRAINING, tight)
    assert states(built, tight)["shard_index"] == "blocked"
    rebuilt = built.build()
    assert [asset for asset in DATA_ASSETS if rebuilt[asset]] == ["cleaned_articles"]


def test_a_tightened_token_rule_withdraws_the_index(tmp_path, built):
    long = {**news(seed=1)[0], "content": "\n".join(row["content"] for row in news(seed=1)[:12])}
    built.write("long", [long])
    built.build()
    with pytest.raises(Blocked, match=r"token_zlib_ratio[\s\S]*en in \w+: .* zlib ratio under"):
        built.build("shard_index", "gate.min_token_zlib_ratio=0.99")
    assert not (built.shards_dir / "shards_index.json").exists()
    built.build()
    assert (built.shards_dir / "shards_index.json").exists()


def test_a_forged_verdict_is_no_certificate(built):
    with pytest.raises(Blocked):
        built.build("cleaned_articles", "gate.max_length_gap=1.0")
    path = built.path / "data" / "store" / "manifests" / "cleaned_articles.json"
    path.write_text(path.read_text().replace('"passed": false', '"passed": true'))
    with pytest.raises(Blocked, match="cleaned_articles has no certificate"):
        built.build("unique_articles", "gate.max_length_gap=1.0", only="unique_articles")


@pytest.mark.parametrize("harm", [os.unlink, flip_a_byte, lambda path: os.truncate(path, 1000)])
def test_a_missing_or_corrupt_shard_stops_training_until_it_is_rebuilt(built, harm):
    shards = built.shard_bytes()
    harm(built.shards_dir / "train_001.bin")
    with pytest.raises(Blocked, match=r"train_001\.bin"):
        built.run(only=TRAINING)
    untouched = (built.shards_dir / "train_000.bin").stat().st_mtime_ns
    built.build()
    assert built.shard_bytes() == shards
    assert (built.shards_dir / "train_000.bin").stat().st_mtime_ns == untouched


def test_a_flipped_byte_in_each_kind_of_stored_file_is_mended(built):
    shards, store = built.shard_bytes(), store_of(built.open())
    kinds = {}
    for asset in DATA_ASSETS:
        for stored in every_file(read_manifest(store, asset).files):
            kinds[asset, stored.path.split("/")[-2], stored.path.partition(".")[2]] = store.path_of(stored)
    records = [next((store.folder / name).glob("*.json")) for name in ("manifests", "tasks")]
    paths = [*kinds.values(), *records, store.folder / "verified.json", built.path / "data" / "zxell.duckdb"]
    assert len(paths) > 20
    for path in dict.fromkeys(paths):
        flip_a_byte(path)
        built.build()
        assert built.shard_bytes() == shards, path
    assert built.query("SELECT count(*) FROM article_splits") == [(480,)]


@pytest.mark.parametrize(("asset", "role"), [("cleaned_articles", "ledger"), ("tokenized_shards", "tokens")])
def test_corruption_that_leaves_no_trace_in_the_file_system_is_caught_on_reading(built, monkeypatch, asset, role):
    built.build()
    flip_a_byte(path_of(built, asset, role))
    with monkeypatch.context() as silent_disk:
        silent_disk.setattr(Store, "intact", lambda store, stored: True)
        with pytest.raises(Blocked, match="not as it was written"):
            built.build("shard_index", "shards.train=3")
    built.build("shard_index", "shards.train=3")
    assert len(built.decoded()) == 480


def test_an_unfinished_backfill_gives_no_index_and_leaves_the_last_set(built):
    before = built.shard_bytes()
    built.configure(shards={"train": 3})
    built.build(only="tokenized_shards", shards=["train_001"])
    assert built.shard_bytes() == before
    assert states(built)["tokenized_shards"] == "stale"
    with pytest.raises(Blocked, match=r"complete_set[\s\S]*train_000, train_002"):
        built.build(only="shard_index")
    with pytest.raises(Blocked):
        built.run(only=TRAINING)
    built.build()
    assert len(built.decoded()) == 480


def test_status_tells_new_sources_and_a_run_with_nothing_changed_rebuilds_nothing(built):
    built.build()
    assert not any(built.build().values())
    assert states(built) == {**states(built), **dict.fromkeys(DATA_ASSETS, "built"), TRAINING: "missing"}
    built.write("more", news(5, seed=1))
    assert {states(built)[asset] for asset in DATA_ASSETS} == {"stale"}


def test_a_store_from_a_later_release_is_refused_and_left_alone(built):
    path = built.path / "data" / "store" / "manifests" / "raw_articles.json"
    body = json.loads(path.read_text())["body"]
    path.write_text(content := json.dumps({"format": 99, "sha256": digest(99, body), "body": body}))
    with pytest.raises(BadInput, match="later release"):
        built.build()
    assert path.read_text() == content
