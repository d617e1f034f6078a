import pytest

from tests.projects import Folder, news
from zxell_assets.store.manifests import read_manifest
from zxell_assets.store.parts import store_of

ENGLISH = sorted((row for row in news(400) if row["lang"] == "en"), key=lambda row: row["pub_date"])


def split(path, rows):
    folder = Folder.create(path, rows)
    folder.build("split_boundaries")
    return folder


def test_a_new_round_up_of_train_articles_is_a_leak(tmp_path):
    text = "\n\n".join(row["content"] for row in ENGLISH[:5])
    folder = split(tmp_path, [*ENGLISH, ENGLISH[-1] | {"id": "round-up", "url": None, "content": text}])
    assert folder.rejected() == {"round-up": "leak"}


def test_of_two_versions_the_fuller_stays(tmp_path):
    stubs = [
        row | {"id": f"stub-{n}", "pub_date": "2001-01-01", "content": row["content"][:300].rpartition(" ")[0] + "."}
        for n, row in enumerate(sorted(ENGLISH, key=lambda row: -len(row["content"]))[:3])
    ]
    assert split(tmp_path, ENGLISH + stubs).rejected() == {stub["id"]: "repeated_link" for stub in stubs}


def test_few_dates_are_made_up_for_by_hash(tmp_path):
    folder = split(tmp_path, ENGLISH[:3] + [row | {"pub_date": None} for row in ENGLISH[3:]])
    assert folder.query("SELECT count(*) FROM article_splits WHERE split <> 'train'") == [(40,)]
    [warning] = read_manifest(store_of(folder.open()), "split_boundaries").warnings
    assert "too few articles have a date" in warning.message


@pytest.mark.parametrize("date", [None, "2001-01-01", "2026-12-01"])
def test_a_file_that_repeats_all_others_does_not_displace_them(tmp_path, date):
    rows = [row | ({} if date else {"pub_date": None}) for row in ENGLISH]
    whole = rows[0] | {"id": "all", "url": None, "pub_date": date, "content": "\n".join(row["content"] for row in rows)}
    assert split(tmp_path, [*rows, whole]).rejected() == {"all": "collection"}
