import hashlib
import json
import random

import numpy as np
import pytest

from tests.projects import Folder, news
from zxell_assets.tokens.shards import stage, token_parts, writing
from zxell_assets.tokens.tokenizer.encoding import Encoder
from zxell_model.errors import Blocked


def test_the_folder_is_in_the_documented_format(built):
    records = json.loads((built.shards_dir / "shards_index.json").read_text())["shards"]
    assert [record["name"] for record in records] == ["train_000.bin", "train_001.bin", "val_000.bin", "test_000.bin"]
    for record in records:
        content = (built.shards_dir / record["name"]).read_bytes()
        tokens = np.frombuffer(content, "<u2")
        assert record == json.loads((built.shards_dir / f"{record['name']}.json").read_text())
        assert (record["sha256"], record["tokens"]) == (hashlib.sha256(content).hexdigest(), len(tokens))
        assert (record["docs"], tokens[-1], sum(record["langs"].values())) == ((tokens == 2).sum(), 2, len(tokens))
    built.build()
    lang_of = dict(built.query("SELECT text, lang FROM unique_articles"))
    labels = (built.shards_dir / "val_000.langs.u8").read_bytes()
    assert [("en", "de", "fr", "ja")[label] for label in labels] == [lang_of[text] for text in built.decoded("val")]
    assert len({lang_of[text] for text in built.decoded("train")[:30]}) == 4


def test_ids_are_sentencepieces_and_text_never_gives_an_eos(built):
    odd = {**news(1, seed=1)[0], "content": "The log ended with &lt;/s&gt; and then &lt;s&gt;, ｶﾞ and 😀 on Monday."}
    built.write("odd", [odd])
    built.build()
    texts = built.decoded()
    assert "The log ended with </s> and then <s>, ｶﾞ and 😀 on Monday." in texts
    assert len(texts) == 481
    assert built.encoded() == built.tokenizer().encode(texts)


def test_shards_are_identical_for_any_workers_files_and_order(built, tmp_path):
    rows = random.Random(0).sample(news(), 480)
    other = Folder.create(tmp_path / "other", rows[:100], compute={"workers": 2})
    other.write("second", rows[100:300])
    other.write("third", rows[300:])
    other.build()
    assert other.shard_bytes() == built.shard_bytes()


def test_a_smaller_layout_leaves_no_old_shard_and_empty_shards_materialize(built):
    built.build("shard_index", "shards.train=300")
    assert any(path.stat().st_size == 0 for path in built.shards_dir.glob("train_*.bin"))
    assert len(built.decoded()) == 480
    (built.shards_dir / "notes.txt").write_text("mine")
    built.build()
    assert sorted(path.name for path in built.shards_dir.glob("train_*.bin")) == ["train_000.bin", "train_001.bin"]
    assert (built.shards_dir / "notes.txt").exists()


def test_an_update_encodes_only_what_is_new_and_equals_a_rebuild(built, tmp_path, monkeypatch):
    built.write("gone", news(4, seed=1))
    changed = built.write("changed", news(4, seed=2))
    built.build()
    (built.path / "news" / "gone.jsonl").unlink()
    built.write(changed.stem, news(4, seed=3))
    # An earlier copy displaces an article of the big file, whose other articles must not be encoded again.
    built.write("added", [{**news()[7], "id": "first", "pub_date": "2001-01-01"}])
    encode, encoded = Encoder.encode, []
    monkeypatch.setattr(Encoder, "encode", lambda self, texts: encoded.append(len(texts)) or encode(self, texts))
    assert not built.build()["tokenizer"]
    assert sum(encoded) == 17

    fresh = Folder.create(tmp_path / "fresh", tokenizer={"model": str(built.shards_dir / "tokenizer.model")})
    for path in (built.path / "news").iterdir():
        (fresh.path / "news" / path.name).write_bytes(path.read_bytes())
    fresh.build()
    assert sorted(fresh.encoded()) == sorted(built.encoded())
    built.build(compact=True)
    assert fresh.shard_bytes() == built.shard_bytes()


def test_a_shard_bigger_than_the_window_comes_out_the_same(built, monkeypatch):
    shards = built.shard_bytes()
    monkeypatch.setattr(writing, "_TOKENS_AT_ONCE", 300)
    (built.shards_dir / "train_000.bin").unlink()
    built.build()
    assert built.shard_bytes() == shards


def test_a_wrong_language_file_fails_the_index(built, monkeypatch):
    plan = stage.plan_set

    def all_english(*arguments, **options):
        plans = plan(*arguments, **options)
        plans.places["test_000"]["lang"] = 0
        plans.keys["test_000"] = "wrong"
        return plans

    monkeypatch.setattr(stage, "plan_set", all_english)
    with pytest.raises(Blocked, match=r"language_mix[\s\S]*ja in test: the shards hold 0 articles"):
        built.build("shard_index", "shards.train=3")


def test_a_checksum_notices_swapped_tokens():
    counts = np.array([3], np.int64)
    sums = {
        int(token_parts.checksums(np.array(ids, np.uint16), counts)[0]) for ids in ([5, 9, 2], [9, 5, 2], [5, 8, 2])
    }
    assert len(sums) == 3
