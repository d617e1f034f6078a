import pytest

from tests.sources import formats
from tests.sources.formats import FIELDS, FILE_WRITERS, column, fields, read, some_articles
from zxell_assets.project.source_settings import SourceSettings
from zxell_assets.sources.survey import survey

ARTICLES = some_articles(300)


def assert_same(folder, settings, names=FIELDS):
    articles, bad_rows = read(folder, **settings)
    assert bad_rows == []
    assert fields(articles, names) == fields(ARTICLES, names)
    assert survey(SourceSettings(**settings), folder).articles == len(ARTICLES)
    return articles


@pytest.mark.parametrize("format", FILE_WRITERS)
def test_every_file_format_gives_the_same_articles(tmp_path, format):
    assert_same(tmp_path, FILE_WRITERS[format](ARTICLES, tmp_path))


@pytest.mark.parametrize("format", ["jsonl", "jsonl.gz", "csv", "snapshot"])
def test_block_ends_do_not_matter(tmp_path, format, tiny_blocks):
    assert_same(tmp_path, FILE_WRITERS[format](ARTICLES, tmp_path))


def test_text_files_give_the_content_and_their_language_is_detected(tmp_path):
    assert_same(tmp_path, formats.write_texts(ARTICLES, tmp_path), ["content", "lang"])


def test_feeds_give_everything_but_the_channel(tmp_path):
    articles = assert_same(tmp_path, formats.write_feeds(ARTICLES, tmp_path), set(FIELDS) - {"channel"})
    assert column(articles, "channel")[0] == "de.example.org"


@pytest.mark.parametrize(
    "options",
    [
        ["--complete-insert", "news"],
        ["--skip-extended-insert", "--hex-blob", "--databases", "news"],
        ["--compact", "--replace", "--skip-quote-names", "news", "feed_items", "feed_channels"],
        ["--no-create-info", "--complete-insert", "--insert-ignore", "news"],
    ],
    ids=" ".join,
)
def test_a_real_dump_gives_the_same_articles(tmp_path, mariadb, options, tiny_blocks):
    assert_same(tmp_path, formats.write_dump(ARTICLES, mariadb, tmp_path, *options))


def test_live_mariadb_gives_the_same_articles(tmp_path, mariadb):
    assert_same(tmp_path, formats.write_mariadb(ARTICLES, mariadb))


def test_live_postgresql_gives_the_same_articles(tmp_path, postgresql):
    assert_same(tmp_path, formats.write_postgresql(ARTICLES, postgresql))
