"""[[keep]], and where one rule takes much of a source."""

import re
import tomllib

import pytest

from tests.documents import cleaned, json_lines, script, write_files
from tests.projects import Folder, news
from zxell_assets.store.manifests import read_manifest
from zxell_assets.store.parts import store_of
from zxell_model.errors import BadInput, Blocked


def with_scripts(channel, seed=0, embedded=False):
    rows = [row | {"channel": channel} for row in news(12, seed=seed + 1) if row["lang"] == "en"]
    for number, row in enumerate(rows):
        row["content"] = (row["content"] + "\n" if embedded else "") + script(100 * seed + number)
    return rows


def remedies(folder, table):
    with pytest.raises(Blocked) as blocked:
        folder.build("cleaned_articles")
    found = re.findall(rf"\[\[{table}\]\]\n(?:\w+ = .*\n)+", str(blocked.value) + "\n")
    return tomllib.loads(found[0])[table]


@pytest.mark.parametrize("embedded", [False, True])
@pytest.mark.parametrize("table", ["keep", "exclude"])
def test_either_remedy_can_be_pasted_and_a_fault_elsewhere_still_blocks(tmp_path, table, embedded):
    folder = Folder.create(tmp_path, news() + with_scripts("dev.example", embedded=embedded))
    folder.configure(**{table: remedies(folder, table)})
    folder.build()
    assert sum("= load(" in text for text in cleaned(folder)) == (12 if table == "keep" else 0)
    folder.write("later", with_scripts("other.example", 1))
    with pytest.raises(Blocked, match=r"other\.example"):
        folder.build()


def test_what_is_kept_is_recorded_in_the_certificate(tmp_path):
    rows = with_scripts("dev.example")[:1]
    folder = Folder.create(tmp_path, news() + rows, keep=[{"ids": [rows[0]["id"]]}])
    folder.build("cleaned_articles")
    [entry] = read_manifest(store_of(folder.open()), "cleaned_articles").facts["overruled"]
    assert entry == {"keep": f'ids = ["{rows[0]["id"]}"]', "articles_matched": 1, "articles_with_findings": 1}


def test_boilerplate_and_near_copies_can_be_kept(tmp_path):
    rows = [row | {"channel": row["lang"], "content": row["content"] + "\nSubscribe to our letter."} for row in news()]
    folder = Folder.create(
        tmp_path, [*rows, rows[0] | {"id": "again", "url": None, "content": "Update: " + rows[0]["content"]}]
    )
    folder.build("unique_articles")
    reasons = "SELECT DISTINCT reason FROM removed_text WHERE reason IN ('boilerplate', 'near_duplicate')"
    assert len(folder.query(reasons)) == 2
    folder.configure(keep=[{"sources": ["news"], "reasons": ["boilerplate", "near_duplicate"]}])
    folder.build()
    assert not folder.query(reasons)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"reasons": ["machine_text"]}, "together with"),
        ({"sources": ["news"]}, "together with"),
        ({"lang": "en", "reasons": ["machine_text"]}, "together with"),
        ({"sources": ["news"], "reasons": ["leak"]}, "cannot be overruled"),
        ({"sources": ["nwes"], "reasons": ["mojibake"]}, "the sources are news"),
        ({"sources": ["news"], "reasons": ["mojibaek"]}, "is not one of"),
    ],
)
def test_it_is_no_switch(tmp_path, rule, message):
    with pytest.raises(BadInput, match=message):
        Folder.create(tmp_path, news(5), keep=[rule]).build("cleaned_articles")


def test_a_small_source_cannot_hide_in_its_language(tmp_path):
    write_files(tmp_path, {"small.jsonl": json_lines(with_scripts("dev.example")[:4])})
    folder = Folder.create(tmp_path, news(400), sources=[{"path": "news"}, {"path": "small.jsonl"}])
    with pytest.raises(Blocked, match=r"^source_share\nsmall: machine_text takes 100"):
        folder.build("cleaned_articles")
