import json
import subprocess

import numpy as np
import pytest

from tests.documents import documents, json_lines, script, write_files
from tests.projects import ZXELL, Folder, news
from zxell_model.articles import articles_of
from zxell_model.corpus import open_corpus
from zxell_model.errors import BadInput
from zxell_model.loader import Loader
from zxell_model.settings import TrainSettings

DECISIONS = """
[[keep]]
channels = ["dev.example"]
reasons = ["machine_text", "not_prose"]
"""


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """News, a book and code, from `init` to the model's report."""
    path, rows = tmp_path_factory.mktemp("mixed"), news()
    rows += [rows[0] | {"id": f"s{n}", "channel": "dev.example", "url": None, "content": script(n)} for n in range(9)]
    write_files(path, {"news/a.jsonl": json_lines(rows)})
    write_files(path / "book", documents("prose", 60))
    write_files(path / "code", documents("code", 60))
    subprocess.run([ZXELL, "init", "--source", "news", "--source", "book", "--source", "code"], cwd=path, check=True)
    settings = (path / "zxell.toml").read_text().replace("# source_weights = {}", "source_weights = { code = 3 }")
    (path / "zxell.toml").write_text(settings + DECISIONS)
    folder = Folder(path)
    folder.result = folder.zxell(
        "run", "--set", "train.steps=3", "--set", "train.batch_size=2", "--set", "train.name=a"
    )
    return folder


@pytest.mark.xdist_group("mixed")
def test_it_goes_from_init_to_a_model_with_scores_by_source(mixed):
    assert mixed.result.returncode == 0, mixed.result.stderr
    assert all(words in mixed.result.stdout for words in ("prose, inferred", "code, inferred", "- whitespace"))
    run = mixed.path / "data" / "runs" / "a"
    report = json.loads((run / "report.json").read_text())
    assert {row["source"] for row in report["scores_by_source"]} >= {"news", "code"}
    for split in (report["val"], report["test"]):
        assert len({sum(each["tokens"] for each in split[by].values()) for by in ("languages", "sources")}) == 1
    card = next(run.glob("*.md")).read_text()
    assert "dev.example" in card and "source\\_weights" in card
    assert mixed.zxell("audit", mixed.shards_dir).returncode == 0


@pytest.mark.xdist_group("mixed")
def test_a_source_is_read_as_often_as_its_weight_says(mixed):
    corpus = open_corpus(mixed.shards_dir)
    articles = articles_of(corpus, "train")
    tokens = {
        name: np.concatenate([a.tokens for a in articles if a.source == name]) for name in ("news", "book", "code")
    }
    only_code = np.setdiff1d(tokens["code"], np.concatenate([tokens["news"], tokens["book"]]))

    def share_of_code(**weights):
        rows = Loader(corpus, TrainSettings(preset="tiny", batch_size=3000, source_weights=weights)).batch(1)
        return np.isin(rows, only_code).any(axis=1).mean()

    code, book = len(tokens["code"]), len(tokens["book"])
    assert share_of_code(code=0) == 0
    assert share_of_code(code=3, news=0) == pytest.approx(3 * code / (3 * code + book), abs=0.02)
    with pytest.raises(BadInput, match="names books, but the shards have only book, code, news"):
        share_of_code(books=2)
