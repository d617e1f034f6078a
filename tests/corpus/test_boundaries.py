import json
import random
from collections import Counter

import pytest

from tests.projects import Folder, news
from zxell_assets.corpus.splits import stage
from zxell_assets.store.manifests import read_manifest
from zxell_assets.store.parts import store_of
from zxell_model.errors import BadInput, Blocked


def english(count=120):
    rows = [row for row in news(count) if row["lang"] == "en"]
    return [{**row, "pub_date": f"{2000 + n // 12}-{1 + n % 12:02}-01"} for n, row in enumerate(rows)]


def split(path, rows, **settings):
    folder = Folder.create(path, rows, split=settings)
    folder.build("split_boundaries")
    return folder, dict(folder.query("SELECT id, split FROM article_splits"))


def manifest(folder):
    return read_manifest(store_of(folder.open()), "split_boundaries")


def test_each_language_holds_out_its_own_newest(tmp_path):
    folder, _ = split(tmp_path, news(), val_articles=3, test_articles=5)
    for lang in ("en", "de", "fr", "ja"):
        query = (
            "SELECT split FROM article_splits s JOIN raw_articles USING (id) WHERE s.lang = ? ORDER BY pub_date DESC"
        )
        assert [name for (name,) in folder.query(query, lang)] == ["test"] * 5 + ["val"] * 3 + ["train"] * 112


def test_a_small_language_keeps_nine_tenths_for_training(tmp_path):
    assert Counter(split(tmp_path, english())[1].values()) == {"train": 108, "val": 3, "test": 9}


def test_missing_zero_and_future_dates_go_to_train(tmp_path):
    rows = english()
    for row, date in zip(rows[-4:], [None, "0000-00-00 00:00:00", "1970-01-01T00:00:00", "2099-01-01"], strict=True):
        row["pub_date"] = date
    splits = split(tmp_path, rows)[1]
    assert [splits[row["id"]] for row in rows[-5:]] == ["test", "train", "train", "train", "train"]


@pytest.mark.parametrize(("date", "method"), [("2024-01-01", "by date"), (None, "by hash: no dates")])
def test_ties_break_the_same_way_in_any_order(tmp_path, date, method):
    rows = [{**row, "pub_date": date} for row in english()]
    folder, splits = split(tmp_path / "a", rows)
    assert splits == split(tmp_path / "b", random.Random(0).sample(rows, len(rows)))[1]
    assert Counter(splits.values()) == {"train": 108, "val": 3, "test": 9}
    assert manifest(folder).facts["languages"][0]["method"] == method


def test_a_language_too_small_to_split_trains_only_with_a_warning(tmp_path):
    french = [row for row in news() if row["lang"] == "fr"][:5]
    folder, splits = split(tmp_path, english() + french)
    assert {splits[row["id"]] for row in french} == {"train"}
    assert manifest(folder).warnings[0].headline.startswith("fr: fewer than 20 articles")


def test_pinned_boundaries_hold_and_must_leave_something_in_each_split(tmp_path):
    pinned = {"en": {"val_from": "2008-01-01", "test_from": "2009-07-01"}}
    assert Counter(split(tmp_path, english(), pinned=pinned)[1].values()) == {"train": 96, "val": 18, "test": 6}
    with pytest.raises(Blocked, match="en has no test articles"):
        split(tmp_path, english(), pinned={"en": {"val_from": "2008-01-01", "test_from": "2020-01-01"}})
    with pytest.raises(BadInput, match="no article has that language"):
        split(tmp_path, english(), pinned={"eng": pinned["en"]})


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_an_article_contained_in_a_train_article_is_not_held_out(tmp_path, lang):
    rows = sorted((row for row in news() if row["lang"] == lang), key=lambda row: row["pub_date"])
    rows[0]["content"] = "\n".join(
        [*(row["content"] for row in news(9, seed=1) if row["lang"] == lang), rows[-1]["content"]]
    )
    folder, splits = split(tmp_path, rows, val_articles=3, test_articles=5)
    assert folder.query("SELECT id, reason, original_id FROM rejected_articles") == [
        (rows[-1]["id"], "leak", rows[0]["id"])
    ]
    assert Counter(splits.values()) == {"train": 111, "val": 3, "test": 5}


def test_leaks_that_remain_fail_the_check(tmp_path, monkeypatch):
    monkeypatch.setattr(stage, "_MOST_SEARCHES", 0)
    rows = english()
    rows[0]["content"] += "\n" + "\n".join(row["content"] for row in [*news(3, seed=1)[:3], rows[-1]])
    with pytest.raises(Blocked, match=f"no_leakage[\\s\\S]*{rows[-1]['id']} is mostly contained in {rows[0]['id']}"):
        split(tmp_path, rows)


def test_benchmark_text_stays_out(tmp_path):
    question = (
        "Which of the following rivers runs through the most capital cities on its way from the hills to the sea?"
    )
    short = "How many legs has a healthy adult garden spider got?"
    (tmp_path / "quiz.jsonl").write_text(json.dumps({"q": question, "choices": ["the", "of the", short]}))
    rows = english()
    rows[3]["content"] += f"\nA reader asks: {question[6:].upper()} Nobody knew."
    rows[4]["content"] += f"\n{short}"
    rows[5]["content"] += "\nWhich of the following rivers runs through the town is anyone's guess."
    folder, _ = split(tmp_path, rows, benchmarks=["quiz.jsonl"])
    assert folder.rejected() == dict.fromkeys([rows[3]["id"], rows[4]["id"]], "benchmark_text")
    with pytest.raises(BadInput, match=r"gone\.txt"):
        split(tmp_path, rows, benchmarks=["gone.txt"])
