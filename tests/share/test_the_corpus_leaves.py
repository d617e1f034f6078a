"""`zxell export-corpus`, and `zxell audit` of a source."""

import json

import pytest

from tests.commands import attempt, invoke
from tests.projects import Folder, news
from zxell_model.errors import Blocked


@pytest.mark.parametrize("format", ["parquet", "jsonl"])
def test_datasets_loads_the_certified_articles_by_split(built, tmp_path, format):
    from datasets import load_dataset

    invoke("export-corpus", tmp_path / "corpus", "--format", format, "-C", built.path)
    loaded = load_dataset(str(tmp_path / "corpus"), cache_dir=str(tmp_path / "cache"))
    for theirs, ours in [("train", "train"), ("validation", "val"), ("test", "test")]:
        assert sorted(loaded[theirs]["text"]) == sorted(built.decoded(ours))
    assert {row["lang"] for row in loaded["train"]["metadata"]} == {"en", "de", "fr", "ja"}
    assert "suspect_share" in (tmp_path / "corpus" / "README.md").read_text().replace("\\", "")


def test_a_corpus_that_is_not_certified_stays(built, tmp_path):
    built.configure(exclude=[{"ids": [news()[0]["id"]]}])
    assert isinstance(attempt("export-corpus", tmp_path / "corpus", "-C", built.path).exception, Blocked)
    assert not (tmp_path / "corpus").exists()


@pytest.mark.parametrize("spoilt", [False, True])
def test_a_source_is_audited_without_a_project(tmp_path, monkeypatch, spoilt):
    rows = news(40)
    for number, row in enumerate(rows[::3] if spoilt else []):
        row["content"] = json.dumps([{"node": number, "children": [each], "type": "text"} for each in range(60)])
    Folder(tmp_path).write("archive", rows)
    monkeypatch.chdir(tmp_path)
    result = attempt("audit", "news")
    assert isinstance(result.exception, Blocked) if spoilt else "passes the gate" in result.stdout
    assert {path.suffix for path in tmp_path.iterdir()} == {"", ".html"}
