"""Archives, buckets, crawls, wikis, and what other programs export."""

import io
import tarfile
import zipfile
from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.projects import Folder, news
from tests.sources import formats
from tests.sources.formats import column, fields, read, read_file, some_articles
from zxell_model.errors import BadInput

PROSE = formats.SENTENCES["en"]
DAMAGEABLE = [formats.write_zip, formats.write_tar, formats.write_crawl, formats.write_wiki, formats.write_data_set]


def plain_articles(count):
    return [{**article, "content": f"{PROSE} {number}"} for number, article in enumerate(some_articles(count))]


@pytest.mark.parametrize("kept_share", [0.31, 0.61, 0.96])
@pytest.mark.parametrize("write", DAMAGEABLE)
def test_a_file_that_is_cut_short_is_refused(tmp_path, write, kept_share):
    source = write(plain_articles(60), tmp_path)
    path = next(Path(source["path"]).glob("*.arrow"), Path(source["path"]))
    path.write_bytes((data := path.read_bytes())[: int(kept_share * len(data))])
    with pytest.raises(BadInput, match=r"truncated|corrupt"):
        read(tmp_path, **source)


def test_a_plain_tar_that_ends_between_two_members_is_refused(tmp_path):
    with tarfile.open(fileobj=(whole := io.BytesIO()), mode="w") as archive:
        for name in "ab":
            member = tarfile.TarInfo(f"{name}.txt")
            member.size = len(PROSE)
            archive.addfile(member, io.BytesIO(PROSE.encode()))
    assert len(read_file(tmp_path, "a.tar", whole.getvalue())[0]) == 2
    with pytest.raises(BadInput, match="truncated"):
        read_file(tmp_path, "a.tar", whole.getvalue()[:1024])


def test_a_members_name_is_never_a_path_and_a_bomb_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("../../outside.txt", PROSE)
    assert column(read(tmp_path, "a.zip")[0], "content") == [PROSE]
    assert not list(tmp_path.parent.parent.glob("outside.txt"))
    with zipfile.ZipFile(tmp_path / "b.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.txt", bytes(70_000_000))
    with pytest.raises(BadInput, match="expands"):
        read(tmp_path, "b.zip")


def test_a_bucket_gives_the_shards_of_a_folder_and_is_read_again_only_when_it_changes(s3, built, tmp_path):
    s3.upload_file(str(built.path / "news" / "archive.jsonl"), "corpus", "news/archive.jsonl")
    folder = Folder(tmp_path)
    folder.configure(sources=[{"path": "s3://corpus/news"}])
    folder.build()
    assert folder.encoded() == built.encoded()
    assert not any(folder.build().values())
    s3.put_object(Bucket="corpus", Key="news/more.jsonl", Body=formats.json_lines(news(2, seed=1)).encode())
    assert folder.build("raw_articles")["raw_articles"]
    with pytest.raises(BadInput, match="no such file"):
        read(tmp_path, "s3://corpus/elsewhere")


def test_any_place_of_fsspec_is_a_source(tmp_path):
    articles = some_articles(20)
    path = formats.write_zip(articles, tmp_path)["path"]
    assert fields(read(tmp_path, f"file://{path}")[0]) == fields(read(tmp_path, path)[0])


@pytest.mark.parametrize("as_text", [False, True])
def test_a_crawl_gives_each_pages_main_text_link_and_date(tmp_path, as_text):
    articles = plain_articles(5)
    rows, bad = read(tmp_path, **formats.write_crawl(articles, tmp_path, as_text))
    assert (column(rows, "content"), bad) == (column(articles, "content"), [])
    assert column(rows, "url") == [f"https://example.org/{article['id']}" for article in articles]
    assert {row["pub_date"].date().isoformat() for row in rows} == {"2024-03-14"}


def test_a_wiki_gives_its_articles_prose(tmp_path):
    text = (
        "{{Infobox|a=1}}\n''Tide'' is the [[sea level|rise]] of {{convert|3|m}}.<ref>A book</ref>\n"
        "[[File:A.png|thumb|A picture]]\n== Causes ==\nThe [[Moon]] pulls.\n== Notes ==\n{{reflist}}\n[[Category:Sea]]"
    )
    pages = [("Tides", 0, "#REDIRECT [[Tide]]", "<redirect/>"), ("Tide", 0, text, ""), ("Talk:Tide", 1, PROSE, "")]
    (row,), _ = read_file(tmp_path, "wiki.xml", formats.wiki_dump(pages).replace('lang="en"', 'lang="sco"'))
    assert row["content"] == "Tide is the rise of 3 m.\n\nCauses\nThe Moon pulls."
    assert (row["title"], row["lang"], row["url"]) == ("Tide", "sco", "https://example.org/wiki/Tide")


def test_a_page_is_read_in_the_encoding_that_it_declares(tmp_path):
    page = f'<html><head><meta charset="Shift_JIS"></head><body><p>{formats.SENTENCES["ja"]}</p></body></html>'
    assert formats.SENTENCES["ja"] in read_file(tmp_path, "a.html", page.encode("cp932"))[0][0]["content"]


def test_hive_folders_give_their_columns(tmp_path):
    table = pa.table({"text": [PROSE] * 2, "lang": ["sco"] * 2, "channel": ["a/b c", None], "date": ["2024-03-14"] * 2})
    pq.write_to_dataset(table, tmp_path / "hive", partition_cols=["lang", "channel", "date"])
    rows, _ = read(tmp_path, "hive")
    assert {(row["lang"], row["channel"], row["pub_date"].day) for row in rows} == {
        ("sco", "a/b c", 14),
        ("sco", "unknown", 14),
    }


@pytest.mark.parametrize(
    "cell", ["one\\ntwo\\tthree\\\\four", "one\\\ntwo\\\tthree\\\\four"], ids=["postgresql", "mysql"]
)
def test_a_databases_text_export_loses_its_escapes(tmp_path, cell):
    rows, bad = read_file(tmp_path, "a.tsv", f"id\ttitle\ttext\n1\t\\N\t{cell}\n2\tA\tB\n")
    assert (column(rows, "content"), column(rows, "title"), bad) == (["one\ntwo\tthree\\four", "B"], [None, "A"], [])


@pytest.mark.parametrize("text", ["It is in C:\\new\\table now.", "Let \\nu be \\alpha here."])
def test_an_ordinary_tsv_keeps_its_backslashes(tmp_path, text):
    assert column(read_file(tmp_path, "a.tsv", f"id\ttext\n1\t{text}\n")[0], "content") == [text]


def test_sparks_dates_do_not_wrap_around(tmp_path):
    dates = pa.array([datetime(1, 1, 1), datetime(9999, 12, 31), datetime(1600, 5, 1)], pa.timestamp("us"))
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    pq.write_table(pa.table({"text": [PROSE] * 3, "date": dates}), tmp_path / "a.parquet", **options)
    assert [date and date.year for date in column(read(tmp_path, "a.parquet")[0], "pub_date")] == [None, None, 1600]
