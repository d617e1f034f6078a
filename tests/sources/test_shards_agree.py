"""The same articles give byte-identical shards, whatever format they come in.

A build takes seconds, so one project reads a share of the articles from each format.
"""

from functools import partial

import pytest

from tests.projects import Folder, news
from tests.sources import formats
from tests.sources.formats import FIELDS

LANGUAGES = list(formats.TAGS)


def shards_of(path, shares):
    folder, sources = Folder(path), []
    for number, (write, articles) in enumerate(shares):
        (path / str(number)).mkdir()
        sources.append(write(articles, folder=path / str(number)))
    folder.configure(sources=sources)
    folder.run()
    assert folder.query("SELECT count(*) FROM raw_articles") == [(sum(len(articles) for _, articles in shares),)]
    # Only the names of the sources differ.
    shards = {name: data for name, data in folder.shard_bytes().items() if not name.endswith((".json", ".sources.u16"))}
    assert {"tokenizer.model", "train_001.bin", "val_000.bin", "test_000.bin"} <= shards.keys()
    return shards


def shared_out(articles, writers):
    return [(write, articles[number :: len(writers)]) for number, write in enumerate(writers)]


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """Whole articles, and some with only the content that a text file can carry."""
    rows, _ = formats.read_file(tmp_path_factory.mktemp("news"), "news.jsonl", formats.json_lines(news()))
    articles = [
        row | {"id": str(number), "channel": str(LANGUAGES.index(row["lang"]))}
        for number, row in enumerate(formats.fields(rows), 1)
    ]
    bare = [dict.fromkeys(FIELDS) | {"content": article["content"]} for article in articles[::20]]
    del articles[::20]
    return articles, bare


@pytest.fixture(scope="module")
def from_parquet(archive, tmp_path_factory):
    articles, bare = archive
    return shards_of(tmp_path_factory.mktemp("parquet"), [(formats.write_parquet, articles + bare)])


def test_files_of_every_format_give_the_shards_that_parquet_gives(tmp_path, archive, from_parquet):
    articles, bare = archive
    shares = shared_out(articles, [*formats.FILE_WRITERS.values(), formats.write_feeds, formats.write_hive])
    assert shards_of(tmp_path, [*shares, (formats.write_texts, bare)]) == from_parquet


def test_a_dump_and_live_servers_give_the_shards_that_parquet_gives(
    tmp_path, archive, from_parquet, mariadb, postgresql
):
    articles, bare = archive
    writers = [
        partial(formats.write_dump, server=mariadb),
        lambda share, folder: formats.write_mariadb(share, mariadb),
        lambda share, folder: formats.write_postgresql(share, postgresql),
    ]
    assert shards_of(tmp_path, [*shared_out(articles, writers), (formats.write_texts, bare)]) == from_parquet
