"""One list of articles, written in every format. Each writer returns the settings of a source that reads it.

An article is a dict of id (digits), channel (digits, each with one language), lang, pub_date, title, description,
content and url.
"""

import bz2
import csv
import gzip
import io
import json
import lzma
import random
import sqlite3
import tarfile
import zipfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from functools import partial
from pathlib import Path
from xml.sax.saxutils import escape

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from zxell_assets.project.source_settings import SourceSettings
from zxell_assets.sources import reading
from zxell_assets.sources.schema import ARTICLES, BAD_ROWS
from zxell_assets.sources.sources import pieces_of

# Those of an article. `path` is a document's.
FIELDS = tuple(name for name in reading.FIELDS if name != "path")
SENTENCES = {
    "en": "The council said on Tuesday that the new bridge would open to traffic before the end of the summer.",
    "de": "Die Stadt teilte am Dienstag mit, dass die neue Brücke über den Fluss im Sommer geöffnet werden soll.",
    "fr": "La ville a annoncé mardi que le nouveau pont serait ouvert à la circulation avant la fin de l'été.",
    "ja": "市は火曜日、新しい橋の工事がすべて終わり、夏の終わりまでに開通する見通しだと発表した。",
}
AWKWARD = [
    '"quoted"',
    "it's",
    "''",
    "a,b;c|d",
    "tab\there",
    "line\nbreak",
    "back\\slash\\n",
    "),(",
    "');",
    "😀",
    "50%_",
]
TAGS = {"en": "en-us", "de": "DE", "fr": "fr_FR", "ja": "jpn"}
COMPRESSORS = {
    "": bytes,
    ".gz": partial(gzip.compress, compresslevel=1),
    ".bz2": bz2.compress,
    ".xz": partial(lzma.compress, preset=0),
    ".zst": partial(pa.compress, codec="zstd", asbytes=True),
}
ITEM_COLUMNS = ("id", "channel_id", "link", "title", "description", "content_text", "pub_date")
JOINED = "SELECT i.*, c.language FROM feed_items i JOIN feed_channels c ON c.id = i.channel_id ORDER BY i.id"


def some_articles(count):
    chance, articles = random.Random(count), []
    for number in range(1, count + 1):
        channel = number % 4
        lang = list(SENTENCES)[channel]
        sentence = SENTENCES[lang]
        articles.append(
            {
                "id": str(number),
                "channel": str(channel),
                "lang": lang,
                "pub_date": datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=7 * number) if number % 9 else None,
                "title": f"{sentence[:20]}{number}",
                "description": f"{chance.choice(AWKWARD)} {sentence[20:]}" if number % 3 else None,
                "content": " ".join([sentence, *chance.choices(AWKWARD, k=3), sentence]),
                "url": f"https://{lang}.example.org/a?n={number}&p=1",
            }
        )
    return articles


def read(folder, path=None, **settings):
    """The articles and bad rows of a source, as lists of dicts."""
    batches = [batch for piece in pieces_of(SourceSettings(path=path, **settings), folder) for batch in piece.read()]
    assert all(batch.articles.schema == ARTICLES and batch.bad_rows.schema == BAD_ROWS for batch in batches)
    return tuple([row for batch in batches for row in batch[side].to_pylist()] for side in (0, 1))


def read_file(folder, name, data, **settings):
    (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return read(folder, name, **settings)


def fields(articles, names=FIELDS):
    return [{name: article[name] for name in names} for article in articles]


def column(rows, name):
    return [row[name] for row in rows]


def table_of(articles):
    return pa.Table.from_pylist(articles, pa.schema(map(ARTICLES.field, FIELDS)))


def json_lines(values):
    return "".join(json.dumps(value, default=str, ensure_ascii=False) + "\n" for value in values)


def delimited(articles, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, FIELDS, **dialect)
    writer.writeheader()
    writer.writerows(articles)
    return text.getvalue()


def saved(path, text, compression=""):
    path = path.with_name(path.name + compression)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(COMPRESSORS[compression](text.encode() if isinstance(text, str) else text))
    return {"path": str(path)}


def item_rows(articles, no_date):
    return [
        (a["id"], a["channel"], a["url"], a["title"], a["description"], a["content"], when or no_date)
        for a in articles
        for when in [a["pub_date"] and f"{a['pub_date']:%Y-%m-%d %H:%M:%S}"]
    ]


def channel_rows(articles):
    return list({article["channel"]: TAGS[article["lang"]] for article in articles}.items())


def fill_tables(cursor, articles, mark, text="TEXT", moment="TIMESTAMP", no_date=None):
    cursor.execute("CREATE TABLE feed_channels (id INTEGER PRIMARY KEY, language VARCHAR(20), description TEXT)")
    cursor.execute(
        f"CREATE TABLE feed_items (id INTEGER PRIMARY KEY, channel_id INTEGER, link TEXT, title TEXT, "
        f"description TEXT, content_text {text}, pub_date {moment}, score DECIMAL(4, 2) DEFAULT 1.5)"
    )
    cursor.executemany(f"INSERT INTO feed_channels (id, language) VALUES ({mark}, {mark})", channel_rows(articles))
    insert = f"INSERT INTO feed_items ({', '.join(ITEM_COLUMNS)}) VALUES ({', '.join([mark] * 7)})"
    cursor.executemany(insert, item_rows(articles, no_date))


def write_parquet(articles, folder):
    pq.write_table(table_of(articles), folder / "news.parquet", row_group_size=5_000)
    return {"path": str(folder / "news.parquet")}


def write_jsonl(articles, folder, compression=""):
    return saved(folder / "news.jsonl", json_lines(articles), compression)


def write_json(articles, folder):
    return saved(folder / "news.json", json.dumps({"articles": articles}, default=str, indent=1))


def write_csv(articles, folder):
    return saved(folder / "news.csv", delimited(articles))


def write_tsv(articles, folder):
    return saved(folder / "news.tsv", delimited(articles, delimiter="\t"))


def write_snapshot(articles, folder):
    saved(folder / "snapshot/feed_items.jsonl", json_lines(item_rows(articles, "0000-00-00 00:00:00")), ".gz")
    saved(folder / "snapshot/channels.json", json.dumps(dict(channel_rows(articles))))
    return {"path": str(folder / "snapshot")}


def write_sqlite(articles, folder):
    with closing(sqlite3.connect(folder / "news.sqlite")) as connection, connection:
        fill_tables(connection, articles, "?")
    return {"path": str(folder / "news.sqlite")}


def write_duckdb(articles, folder):
    with duckdb.connect(folder / "news.duckdb", config={"threads": 1}) as connection:
        connection.from_arrow(table_of(articles)).create("articles")
    return {"path": str(folder / "news.duckdb")}


def write_texts(articles, folder):
    """Carries the content alone."""
    for number, article in enumerate(articles):
        saved(folder / f"texts/{number // 1000:03}/{number:07}.txt", article["content"] or "")
    return {"path": str(folder / "texts")}


def write_feeds(articles, folder):
    """Carries everything but the channel."""
    tags = {"id": "guid", "lang": "dc:language", "title": "title", "description": "description", "url": "link"}
    tags |= {"content": "content:encoded", "pub_date": "pubDate"}
    spaces = 'xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:content="http://purl.org/rss/1.0/modules/content/"'
    for start in range(0, len(articles), 50):
        items = []
        for article in articles[start : start + 50]:
            values = article | {"pub_date": article["pub_date"] and format_datetime(article["pub_date"])}
            parts = [f"<{tag}>{escape(values[name])}</{tag}>" for name, tag in tags.items() if values[name]]
            items.append(f"<item>{''.join(parts)}</item>")
        feed = f'<rss version="2.0" {spaces}><channel><title>News</title>{"".join(items)}</channel></rss>'
        saved(folder / f"feeds/{start:07}.xml", feed)
    return {"path": str(folder / "feeds")}


def write_mariadb(articles, server):
    with server.connect() as connection, connection.cursor() as cursor:
        for statement in ("DROP DATABASE IF EXISTS news", "CREATE DATABASE news CHARACTER SET utf8mb4", "USE news"):
            cursor.execute(statement)
        cursor.execute("SET sql_mode = ''")
        fill_tables(cursor, articles, "%s", "MEDIUMTEXT", "DATETIME", "0000-00-00 00:00:00")
        for name in ("avatars", "sessions"):
            cursor.execute(f"CREATE TABLE {name} (id INT, content BLOB)")
            cursor.execute(f"INSERT INTO {name} VALUES (1, %s)", [bytes(range(256)) + b"\nINSERT INTO feed_items"])
    return {"url": server.url("news"), "query": JOINED}


def write_dump(articles, server, folder, *options):
    write_mariadb(articles, server)
    plain = server.dump(folder / "plain", *(options or ("--complete-insert", "news")))
    return saved(folder / "news.sql", plain.read_bytes(), ".gz")


def write_postgresql(articles, server):
    with server.connect() as connection, connection.cursor() as cursor:
        cursor.execute("DROP TABLE IF EXISTS feed_items, feed_channels")
        fill_tables(cursor, articles, "%s")
    return {"url": server.url(), "query": JOINED}


def write_zip(articles, folder):
    half = len(articles) // 2
    with zipfile.ZipFile(path := folder / "news.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("news/a.jsonl", json_lines(articles[:half]))
        archive.writestr("news/b.csv", delimited(articles[half:]))
        archive.writestr("__MACOSX/news/._a.jsonl", b"\0\5\x16\7")
    return {"path": str(path)}


def write_tar(articles, folder):
    inner = Path(write_parquet(articles, folder)["path"])
    with tarfile.open(path := folder / "news.tar.gz", "w:gz", compresslevel=1) as archive:
        archive.add(inner, f"./news/{inner.name}")
    inner.unlink()
    return {"path": str(path)}


def write_data_set(articles, folder):
    import datasets

    datasets.disable_progress_bars()
    datasets.Dataset(table_of(articles)).save_to_disk(str(folder / "saved"))
    return {"path": str(folder / "saved")}


def write_hive(articles, folder):
    pq.write_to_dataset(table_of(articles), folder / "hive", partition_cols=["lang", "channel"])
    return {"path": str(folder / "hive")}


def write_crawl(articles, folder, as_text=False):
    from warcio.statusandheaders import StatusAndHeaders
    from warcio.warcwriter import WARCWriter

    with (path := folder / ("crawl.warc.wet.gz" if as_text else "crawl.warc.gz")).open("wb") as file:
        writer = WARCWriter(file)
        for article in articles:
            text, options = article["content"] or "", {"warc_headers_dict": {"WARC-Date": "2024-03-14T10:30:00Z"}}
            if not as_text:
                paragraphs = "".join(f"<p>{escape(line)}</p>" for line in text.split("\n"))
                text = f"<html><body><nav><a href='/'>Home</a></nav><main>{paragraphs}</main></body></html>"
                headers = [("Content-Type", "text/html; charset=utf-8")]
                options["http_headers"] = StatusAndHeaders("200 OK", headers, protocol="HTTP/1.1")
            link, body = f"https://example.org/{article['id']}", text.encode()
            kind = "conversion" if as_text else "response"
            writer.write_record(writer.create_warc_record(link, kind, io.BytesIO(body), len(body), **options))
    return {"path": str(path)}


def wiki_dump(pages):
    """Each page is its title, its namespace, its wikitext, and more elements."""
    elements = [
        f"<page><title>{escape(title)}</title><ns>{space}</ns><id>{number}</id>{more}<revision>"
        f"<timestamp>2024-03-14T10:30:00Z</timestamp><text>{escape(text)}</text></revision></page>"
        for number, (title, space, text, more) in enumerate(pages, 1)
    ]
    opening = '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" xml:lang="en">'
    return f"{opening}<siteinfo><base>https://example.org/wiki/Main</base></siteinfo>{''.join(elements)}</mediawiki>"


def write_wiki(articles, folder):
    pages = [(article["title"] or "", 0, article["content"] or "", "") for article in articles]
    return saved(folder / "wiki.xml", wiki_dump(pages))


FILE_WRITERS = {
    "zip": write_zip,
    "tar.gz": write_tar,
    "datasets": write_data_set,
    "parquet": write_parquet,
    **{f"jsonl{suffix}": partial(write_jsonl, compression=suffix) for suffix in COMPRESSORS},
    "json": write_json,
    "csv": write_csv,
    "tsv": write_tsv,
    "snapshot": write_snapshot,
    "sqlite": write_sqlite,
    "duckdb": write_duckdb,
}
