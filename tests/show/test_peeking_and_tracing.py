import json
import subprocess
import sys

import numpy as np
import pytest

from tests.commands import answer, invoke
from tests.projects import Folder, news
from tests.translate.server import serving
from tests.translate.supplies import english, write_documents
from zxell_assets.show import peeking
from zxell_assets.tokens.shards.audit import token_ratio
from zxell_model.errors import BadInput, Blocked


def test_random_articles_are_whole_and_follow_the_seed_split_and_language(built):
    first, again, other = (answer(built, "peek", "-n", 8, "--seed", seed) for seed in (1, 1, 2))
    assert first == again != other
    assert len({article["text"] for article in first} & set(built.decoded())) == 8
    japanese = {text for (text,) in built.query("SELECT text FROM unique_articles WHERE lang = 'ja'")}
    every = answer(built, "peek", "test", "--lang", "JA", "-n", 1000)
    assert sorted(article["text"] for article in every) == sorted(japanese & set(built.decoded("test")))


def test_longest_and_most_repetitive_are_those_that_a_full_search_finds(built):
    articles = [np.array([*ids, 2], "<u2") for ids in built.encoded()]
    assert [found["tokens"] for found in answer(built, "peek", "--longest")] == sorted(map(len, articles))[:-4:-1]
    ratios = sorted(round(token_ratio(tokens), 3) for tokens in articles)
    assert [found["zlib_ratio"] for found in answer(built, "peek", "--repetitive")] == ratios[:3]


def test_a_short_loop_is_found_in_a_large_foreign_shard(tmp_path, built, monkeypatch):
    monkeypatch.setattr(peeking, "COMPRESSED_TOKENS", 20_000)
    articles = built.encoded()
    articles.insert(77, built.tokenizer().encode("Buy now! " * 30))
    np.concatenate([[*ids, 2] for ids in articles]).astype("<u2").tofile(tmp_path / "corpus.bin")
    model = built.shards_dir / "tokenizer.model"
    found = json.loads(invoke("peek", tmp_path / "corpus.bin", "--tokenizer", model, "--repetitive", "--json"))
    assert (found[0]["text"], found[0]["lang"]) == ("Buy now! " * 30, "unlabelled")


def test_text_cannot_steer_the_terminal(tmp_path, built):
    ids = built.tokenizer().encode("\x1b[2J[bold]x[/bold] :smile: \u202eabc\x07\ntrain_000 5")
    np.array([*ids, 60_000, 2], "<u2").tofile(tmp_path / "train_000.bin")
    shown = invoke("peek", tmp_path, "--tokenizer", built.shards_dir / "tokenizer.model")
    assert "[bold]x[/bold] :smile:" in shown
    assert not set(shown) & set("\x1b\u202e\x07")
    assert "\ntrain_000 5" not in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("peek", "train_009"), "no shard train_009"),
        (("peek", "--lang", "sw"), "de, en, fr, ja"),
        (("peek", "--longest", "--repetitive"), "not both"),
        (("trace", "nobody"), "No article has the id nobody"),
        (("trace", "train", 0), "Name one shard"),
        (("trace", "val_000", 10**9), "no offset"),
    ],
)
def test_mistakes_are_named(built, arguments, message):
    with pytest.raises(BadInput, match=message):
        answer(built, *arguments)


def test_any_offset_leads_to_the_source_row_and_the_id_leads_back(built):
    lines = (built.path / "news" / "archive.jsonl").read_text().splitlines()
    articles = [article for split in ("train", "val", "test") for article in answer(built, "peek", split, "-n", 2)]
    for article in articles:
        for offset in (article["offset"], article["offset"] + article["tokens"] - 1):
            [found] = answer(built, "trace", article["shard"], offset)
            assert found["texts"]["After cleaning"] == article["text"]
        row = json.loads(lines[found["source_row"] - 1])
        assert (str(row["id"]), row["content"]) == (found["id"], found["texts"]["Before cleaning: content"])
        assert found["source"].endswith("archive.jsonl")
        assert answer(built, "trace", found["id"]) == [found]
    [first] = answer(built, "trace", built.shards_dir / "val_000.bin", 0)
    assert answer(built, "trace", first["id"])[0]["offset"] == 0


def test_a_duplicate_names_its_original_and_the_shard_names_the_one_kept(built):
    original = news()[5]
    built.write(
        "a", [{**original, "id": "copy", "url": "https://example.org/copy", "pub_date": "2026-12-01T00:00:00Z"}]
    )
    built.run()
    [copy], [kept] = answer(built, "trace", "copy"), answer(built, "trace", original["id"])
    assert (copy["reason"], copy["original"], "shard" in copy) == ("exact_duplicate", kept["id"], False)
    assert answer(built, "trace", kept["shard"], kept["offset"]) == [kept]


def test_old_shards_are_traced_rightly_after_rows_have_moved_and_gone(built):
    articles = answer(built, "peek", "train", "-n", 2, "--seed", 0)
    stays, goes = (answer(built, "trace", article["shard"], article["offset"])[0] for article in articles)
    built.write("archive", [row for row in reversed(news()) if str(row["id"]) != goes["id"]] + news(10, seed=1))
    built.run("raw_articles")
    assert f"that of {stays['id']} of" in answer(built, "trace", stays["shard"], stays["offset"])[0]["note"]
    built.run("split_boundaries")

    [found] = answer(built, "trace", stays["shard"], stays["offset"])
    assert found["id"] == stays["id"]
    assert found["source_row"] != stays["source_row"]
    assert "older than the articles" in found["shards"]
    assert answer(built, "trace", stays["id"])[0]["offset"] == stays["offset"]
    [gone] = answer(built, "trace", goes["shard"], goes["offset"])
    assert "id" not in gone
    assert gone["texts"] == {"In the shard": articles[1]["text"]}
    [new] = answer(built, "trace", news(10, seed=1)[0]["id"])
    assert "shard" not in new


def test_trace_and_report_work_while_the_gate_is_blocked(tmp_path):
    rows = news()
    junk = [row for row in rows if row["lang"] == "en"][:30]
    for number, row in enumerate(junk):
        row["content"] = ", ".join(f'{{"w"=>{number}, "h"=>{width}}}' for width in range(200))
    folder = Folder.create(tmp_path, rows, clean={"rescue_dumps": False})
    with pytest.raises(BadInput, match="nothing to report"):
        invoke("report", "-C", tmp_path)
    with pytest.raises(Blocked):
        folder.run()
    [suspect], [sound] = (answer(folder, "trace", row["id"]) for row in (junk[0], news(120)[-1]))
    assert suspect["reason"] == "structure_dump"
    assert "cleaned_articles" in suspect["blocked"]
    assert sound["outcome"] == "kept as far as cleaned_articles"
    assert junk[0]["content"][:100] in invoke("trace", junk[0]["id"], "-C", tmp_path)
    with pytest.raises(BadInput, match="no shards yet"):
        answer(folder, "peek")
    folder.open().report.unlink()
    assert invoke("report", "-C", tmp_path).strip() == str(folder.open().report)
    assert "structure_dump" in folder.open().report.read_text()


def test_a_translation_is_traced_to_its_source_document(built):
    documents = english(30)
    with serving() as server:
        built.configure(translate={**server.settings, "source": write_documents(built, documents)})
        built.run()
    [article] = answer(built, "peek", "--lang", "de-mt", "-n", 1)
    [found] = answer(built, "trace", article["shard"], article["offset"])
    source = {str(document["id"]): document["text"] for document in documents}[found["id"]]
    assert found["texts"] == {"Before translation": source, "After translation": article["text"]}


def test_an_id_is_traced_though_the_shards_cannot_be_read(built):
    (built.shards_dir / "tokenizer.model").unlink()
    [found] = answer(built, "trace", news()[0]["id"])
    assert (found["outcome"], "shard" in found) == ("kept", False)
    assert "zxell run" in found["shards"]


def test_looking_imports_nothing_heavy(built):
    script = f"""
import sys
from zxell_assets.cli.main import app
assert not {{"numpy", "pydantic"}} & sys.modules.keys()
for line in ("status", "peek --repetitive", "trace train_000 9", "trace {news()[0]["id"]}"):
    app(line.split(), standalone_mode=False)
assert not {{"dagster", "numba", "torch", "matplotlib", "duckdb"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], cwd=built.path, check=True, stdout=subprocess.DEVNULL)
