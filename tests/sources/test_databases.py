import sqlite3
from contextlib import closing

import duckdb
import pytest

from tests.sources import formats, servers
from tests.sources.formats import column, fields, read, read_file, some_articles
from zxell_assets.project.source_settings import SourceSettings
from zxell_assets.sources.formats import duckdb_file
from zxell_assets.sources.sources import pieces_of
from zxell_model.errors import BadInput

ARTICLES = some_articles(40)


@pytest.fixture(params=["mariadb", "postgresql"])
def live(request):
    return getattr(formats, f"write_{request.param}")(ARTICLES, request.getfixturevalue(request.param))


def test_a_server_is_read_every_time_and_its_name_has_no_login(tmp_path, live):
    (piece,) = pieces_of(SourceSettings(**live), tmp_path)
    assert piece.stamp is None
    assert piece.name == live["url"].replace("reader:${ZXELL_TEST_PASSWORD}@", "")


def test_a_password_written_out_or_a_url_from_the_environment_works_too(tmp_path, live, monkeypatch):
    url = live["url"].replace("${ZXELL_TEST_PASSWORD}", servers.PASSWORD)
    monkeypatch.setenv("ZXELL_TEST_URL", url)
    for written in (url, "${ZXELL_TEST_URL}"):
        articles, _ = read(tmp_path, url=written, query=live["query"] + ";")
        assert fields(articles) == ARTICLES
        assert "s3cret" not in repr(pieces_of(SourceSettings(url=written, query="a"), tmp_path)) + str(articles)


def test_a_refused_login_does_not_show_the_password(tmp_path, live, monkeypatch):
    monkeypatch.setenv("ZXELL_TEST_PASSWORD", "wrong-horse")
    with pytest.raises(BadInput, match=r"denied|authentication failed") as error:
        read(tmp_path, **live)
    assert "wrong-horse" not in str(error.value)
    monkeypatch.delenv("ZXELL_TEST_PASSWORD")
    with pytest.raises(BadInput, match=r"\$\{ZXELL_TEST_PASSWORD\}, which is not set"):
        read(tmp_path, **live)


@pytest.mark.parametrize("query", ["SELECT nothing FROM feed_items", "DELETE FROM feed_items", "DROP TABLE feed_items"])
def test_a_wrong_query_is_named_and_changes_nothing(tmp_path, live, query):
    with pytest.raises(BadInput, match="query = "):
        read(tmp_path, url=live["url"], query=query)
    assert len(read(tmp_path, **live)[0]) == len(ARTICLES)


def test_a_connection_lost_in_mid_query_is_an_error(tmp_path, postgresql):
    query = "SELECT CASE n WHEN 2500 THEN pg_terminate_backend(pg_backend_pid())::text END AS text"
    with pytest.raises(BadInput, match="connection"):
        read(tmp_path, url=postgresql.url(), query=f"{query} FROM generate_series(1, 5000) n")


def test_mysql_timestamps_are_in_utc_and_invalid_bytes_are_bad_rows(tmp_path, mariadb):
    with mariadb.connect() as connection, connection.cursor() as cursor:
        cursor.execute("CREATE DATABASE blog")
        cursor.execute("CREATE TABLE blog.posts (kind ENUM('a,b', ')'), body BLOB, date TIMESTAMP, KEY (date))")
        cursor.execute("INSERT INTO blog.posts VALUES (1, 'fine', FROM_UNIXTIME(1e9)), (2, 0xff, NOW())")
        cursor.execute(
            "CREATE TRIGGER blog.t AFTER DELETE ON blog.posts FOR EACH ROW\nINSERT INTO posts VALUES (1, 2, 3)"
        )
    mariadb.dump(tmp_path / "blog.sql", "blog")
    for source in ({"path": "blog.sql"}, {"url": mariadb.url("blog"), "query": "SELECT * FROM posts"}):
        (article,), bad_rows = read(tmp_path, timezone="Asia/Tokyo", **source)
        assert (article["pub_date"].timestamp(), column(bad_rows, "source_row")) == (1e9, [2])


@pytest.mark.parametrize("options", [["news"], ["--skip-comments", "--skip-extended-insert", "news"]], ids=" ".join)
def test_a_dump_cut_anywhere_in_its_articles_is_an_error(tmp_path, mariadb, options):
    formats.write_mariadb(ARTICLES, mariadb)
    dump = mariadb.dump(tmp_path / "whole.sql", *options).read_bytes()
    start = dump.index(b"INSERT INTO `feed_items`")
    end = dump.index(b"UNLOCK", start)
    line_ends = [at + 1 for at in range(start, end) if dump[at] == ord("\n")]
    for cut in [*range(start, end, 499), *line_ends]:
        with pytest.raises(BadInput, match="truncated"):
            read_file(tmp_path, "cut.sql", dump[:cut])
    with pytest.raises(BadInput, match="corrupt"):
        read_file(tmp_path, "spoiled.sql", dump[:start] + b"\0" + dump[start + 1 :])


def test_columns_are_found_in_any_table_definition(tmp_path, mariadb):
    with mariadb.connect() as connection, connection.cursor() as cursor:
        cursor.execute("CREATE DATABASE odd")
        cursor.execute(
            "CREATE TABLE odd.a (id INT COMMENT 'one; two, (', `it's, odd` JSON, n INT DEFAULT (least(abs(1), 2)), "
            "body TEXT) PARTITION BY RANGE (id) (PARTITION p VALUES LESS THAN (5), PARTITION q VALUES LESS THAN (9))"
        )
        cursor.execute("INSERT INTO odd.a (id, body) VALUES (1, 'fine')")
    mariadb.dump(tmp_path / "odd.sql", "odd")
    assert fields(read(tmp_path, "odd.sql")[0], ["id", "content"]) == [{"id": "1", "content": "fine"}]


def test_a_dump_row_of_another_shape_is_a_bad_row(tmp_path):
    dump = "insert into a (id, text) values (1, 'it''s'), (2), (3, CONCAT('a', ')')), (4, 'two\nlines');"
    articles, bad_rows = read_file(tmp_path, "a.sql", dump)
    assert (column(articles, "content"), column(bad_rows, "source_row")) == (["it's", "two\nlines"], [2, 3])


def test_a_dump_of_another_dialect_is_refused(tmp_path):
    with pytest.raises(BadInput, match="only dumps of MySQL and MariaDB"):
        read_file(tmp_path, "a.sql", "--\n-- PostgreSQL database dump\n--\nINSERT INTO a (text) VALUES ('C:\\new');")


def test_among_several_tables_with_text_the_user_chooses(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as connection:
        connection.executescript("CREATE TABLE posts AS SELECT 'a' body; CREATE TABLE comments AS SELECT 'b' body")
    with pytest.raises(BadInput, match="table = one of posts, comments"):
        read(tmp_path, "a.db")
    assert column(read(tmp_path, "a.db", table="posts")[0], "content") == ["a"]
    assert column(read(tmp_path, url="sqlite:///a.db", query="SELECT * FROM comments")[0], "content") == ["b"]


def test_rows_still_in_a_sqlite_log_change_the_stamp(tmp_path):
    source = SourceSettings(path=".")
    with closing(sqlite3.connect(tmp_path / "a.db", isolation_level=None)) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; CREATE TABLE posts AS SELECT 'a' body")
        before = pieces_of(source, tmp_path)
        assert len(read(tmp_path, ".")[0]) == 1
        assert pieces_of(source, tmp_path) == before
        connection.execute("INSERT INTO posts VALUES ('b')")
        assert pieces_of(source, tmp_path) != before


def test_duckdb_takes_languages_from_channels_and_answers_queries(tmp_path):
    with duckdb.connect(tmp_path / "a.duckdb") as connection:
        formats.fill_tables(connection, ARTICLES, "?")
    assert fields(read(tmp_path, "a.duckdb")[0]) == ARTICLES
    assert fields(read(tmp_path, url=f"duckdb:///{tmp_path}/a.duckdb", query=formats.JOINED)[0]) == ARTICLES


def test_duckdb_rows_too_long_for_the_first_memory_limit_are_each_read_once(tmp_path, monkeypatch):
    monkeypatch.setattr(duckdb_file, "MEMORY_LIMITS", ("16MB", "1GB"))
    with duckdb.connect(tmp_path / "a.duckdb") as connection:
        text = "repeat(md5(id::text), CASE WHEN id < 200000 THEN 1 ELSE 1000 END)"
        connection.execute(f"CREATE TABLE a AS SELECT id, {text} AS text FROM range(201000) t(id)")
    (piece,) = pieces_of(SourceSettings(path="a.duckdb", lang="en"), tmp_path)
    assert [int(id) for batch in piece.read() for id in batch.articles["id"].to_pylist()] == list(range(201_000))
