import csv
import random
import re
import tarfile
import tomllib

import pytest

from benchmarks.drift import known
from tests.documents import json_lines, project_of
from tests.projects import Folder, news
from zxell_assets.store.manifests import read_manifest
from zxell_assets.store.parts import store_of
from zxell_model.errors import Blocked

GERMAN = sorted((row for row in news(500) if row["lang"] == "de"), key=lambda row: row["pub_date"])
ROWS = [row | {"channel": f"paper-{number % 5}"} for number, row in enumerate(GERMAN)]
OWN = [row for row in ROWS if row["channel"] == "paper-0"]


def with_fault(name, spoilt, strength=lambda number: 1):
    rng, fault = random.Random(0), known.FAMILIES[name][0]
    texts = {}
    for number, row in enumerate(spoilt):
        lines = row["content"].split("\n")
        count = round(strength(number) * len(lines))
        texts[row["id"]] = "\n".join([fault("\n".join(lines[:count]), rng), *lines[count:]])
    return [row | {"content": texts.get(row["id"], row["content"])} for row in ROWS]


def blocked(folder):
    with pytest.raises(Blocked) as refusal:
        folder.build("cleaned_articles")
    return str(refusal.value)


@pytest.mark.parametrize("fault", ["OCR noise", "lost spaces", "dropped umlauts", "letter cipher", "lower case"])
def test_a_channel_that_goes_wrong_is_named_with_its_date_and_only_its_spoilt_articles_go(tmp_path, fault):
    folder = Folder.create(tmp_path, with_fault(fault, OWN[50:80]))
    assert f"paper-0 (de) departs from its past since {str(OWN[50]['pub_date'])[:10]}" in blocked(folder)
    assert folder.rejected().keys() <= {row["id"] for row in OWN[50:80]} and len(folder.rejected()) >= 29


def test_it_is_found_on_an_update_shown_in_the_report_and_accepted_with_one_table(tmp_path):
    rows, late = with_fault("lower case", OWN[70:]), {row["id"] for row in OWN[70:]}
    folder = Folder.create(tmp_path, [row for row in rows if row["id"] not in late])
    folder.build("cleaned_articles")
    folder.write("later", [row for row in rows if row["id"] in late])
    with pytest.raises(Blocked, match=r"0\.0% of its characters are capitals, against \d"):
        folder.run("cleaned_articles")
    assert 'alt="drift"' in folder.open().report.read_text(encoding="utf-8")
    [warning] = [
        check for check in read_manifest(store_of(folder.open()), "cleaned_articles").warnings if check.name == "drift"
    ]
    folder.configure(**tomllib.loads(re.search(r"(?s)\[\[keep\]\].*", warning.message)[0]))
    folder.build("cleaned_articles")
    assert not folder.rejected()


def test_a_fault_that_creeps_in_does_not_become_the_norm(tmp_path):
    folder = Folder.create(tmp_path, with_fault("OCR noise", OWN[25:], lambda number: number / 75))
    blocked(folder)
    assert {row["id"] for row in OWN[70:]} <= folder.rejected().keys() <= {row["id"] for row in OWN[25:]}


def test_a_channel_without_a_sound_past_is_held_against_its_peers(tmp_path):
    folder = Folder.create(tmp_path, with_fault("lower case", OWN))
    assert "paper-0 (de) departs from other articles" in blocked(folder)
    assert folder.rejected().keys() == {row["id"] for row in OWN}


def test_a_collector_that_was_mended_loses_no_sound_article(tmp_path):
    folder = Folder.create(tmp_path, with_fault("lower case", OWN[:30]))
    blocked(folder)
    assert folder.rejected().keys() == {row["id"] for row in OWN[:30]}


@pytest.mark.parametrize("label", ["rn", None])
def test_a_language_that_the_identifier_lacks_stays_and_random_letters_under_its_label_do_not(tmp_path, label):
    unknown, rng = str.maketrans("aeiounrstdh", "ouaeixqkzvj"), random.Random(0)
    rows = [{"id": row["id"], "lang": label, "text": row["content"].translate(unknown)} for row in GERMAN]
    noise = " ".join("".join(rng.choices("abcdefghiklmnoprstuvxz", k=rng.randint(3, 9))) for _ in range(200))
    folder = project_of(tmp_path, {"a.jsonl": json_lines([*rows, {"id": "noise", "lang": label, "text": noise + "."}])})
    folder.build("cleaned_articles")
    assert folder.rejected().keys() == {"noise"}


@pytest.mark.parametrize("has_labels", [True, False])
def test_every_language_of_the_african_news_stays(tmp_path, shared_data, has_labels):
    with tarfile.open(shared_data / "documents" / "african-news.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    rows = [
        {"id": f"{path.parent.name}-{number}", "lang": path.parent.name if has_labels else None, **row}
        for path in tmp_path.glob("african-news/*/dev.tsv")
        for number, row in enumerate(csv.DictReader(path.read_text(encoding="utf-8").splitlines(True), delimiter="\t"))
    ]
    folder = project_of(tmp_path / "project", {"a.jsonl": json_lines(rows)})
    folder.build("cleaned_articles")
    shares = (
        "SELECT count(c.id) / count(*) FROM raw_articles r LEFT JOIN cleaned_articles c USING (id) GROUP BY r.id[:3]"
    )
    assert [share >= 0.99 for (share,) in folder.query(shares)] == [True] * 6
