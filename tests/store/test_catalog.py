import subprocess
import sys

import duckdb

from tests.projects import Folder, news


def test_every_raw_row_ends_in_one_place_and_shards_decode_to_the_articles(tmp_path):
    rows = news(faults=True)
    rows += [{**rows[0], "id": "blank", "title": None, "description": None, "content": " ", "url": None}]
    folder = Folder.create(tmp_path / "it's a [1]*project?", rows)
    folder.build()
    ends = folder.query("SELECT id FROM article_splits UNION ALL SELECT id FROM rejected_articles ORDER BY id")
    assert ends == folder.query("SELECT id FROM raw_articles ORDER BY id") == sorted((row["id"],) for row in rows)
    assert folder.rejected()["blank"] == "empty"
    for split in ("train", "val", "test"):
        texts = folder.query("SELECT text FROM unique_articles JOIN article_splits USING (id) WHERE split = ?", split)
        assert sorted(folder.decoded(split)) == sorted(text for (text,) in texts)


def test_an_open_database_does_not_lock_a_run_out(built):
    built.build()
    hold = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    command = [sys.executable, "-c", hold, str(built.path / "data" / "zxell.duckdb")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
        shell.stdout.readline()
        built.write("more", news(5, seed=1))
        built.build()
        assert built.query("SELECT count(*) FROM raw_articles") == [(500,)]


def test_views_of_assets_that_are_not_built_are_empty(tmp_path):
    folder = Folder.create(tmp_path, news(5))
    folder.build("raw_articles")
    with duckdb.connect(folder.path / "data" / "zxell.duckdb", read_only=True) as database:
        assert database.sql("SELECT id, lang, split FROM article_splits").fetchall() == []


def test_missing_and_colliding_ids_get_stable_ones(tmp_path):
    rows = news(4)
    first = [{**rows[0], "id": "1"}, {**rows[1], "id": None}, {**rows[2], "id": "own"}, {**rows[1], "id": None}]
    second = [{**rows[3], "id": "1"}]
    found = []
    for name, files in (("forward", (first, second)), ("backward", (second, first[::-1]))):
        folder = Folder.create(tmp_path / name, files[0])
        folder.write("later", files[1])
        folder.build("raw_articles")
        found.append(dict(folder.query("SELECT id, content FROM raw_articles")))
    assert found[0] == found[1]
    assert len(found[0]) == 5
    assert found[0]["own"] == rows[2]["content"]
