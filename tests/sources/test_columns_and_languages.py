import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.sources.formats import SENTENCES, column, fields, json_lines, read, read_file
from zxell_assets.project.language_tags import normalised
from zxell_assets.sources.languages import detected
from zxell_model.errors import BadInput

TEXT = SENTENCES["en"]


def read_rows(folder, rows, **settings):
    """Through JSON Lines and through Parquet, which must agree."""
    articles, bad_rows = read_file(folder, "a.jsonl", json_lines(rows), **settings)
    pq.write_table(pa.Table.from_pylist(rows), folder / "a.parquet")
    assert fields(read(folder, "a.parquet", **settings)[0]) == fields(articles)
    assert not bad_rows
    return articles


@pytest.mark.parametrize(
    "row",
    [
        {"ID": 7, "Body": TEXT, "LINK": "http://a.org/1", "Published": "2024-03-04"},
        {"Article Id": 7.0, " content_text ": TEXT, "URL": " http://a.org/1 ", "pubDate": 1709510400},
        {
            "_id": {"$oid": "7"},
            "content": {"rendered": TEXT},
            "link": "http://a.org/1",
            "date": {"$date": "2024-03-04"},
        },
        {"id": "7", "text": [TEXT], "metadata": {"url": "http://a.org/1", "date": "2024-03-04", "text": "no"}},
        {"id": 7, "text": TEXT, "url": "http://a.org/1", "published": True, "date": "2024-03-04", "source": [{"a": 1}]},
    ],
)
def test_columns_are_recognised_under_their_usual_names(tmp_path, row):
    (article,) = read_rows(tmp_path, [row])
    assert (article["id"], article["content"], article["url"]) == ("7", TEXT, "http://a.org/1")
    assert (article["channel"], article["lang"], f"{article['pub_date']:%F}") == ("a.org", "en", "2024-03-04")


def test_columns_can_be_mapped_and_ignored(tmp_path):
    rows = [{"Artikeltext": TEXT, "text": "teaser", "lang": "fr", "extra": {"no": 5}}]
    columns = {"content": "artikeltext", "description": "text", "lang": "", "id": "extra.no"}
    (article,) = read_rows(tmp_path, rows, columns=columns)
    assert [article[name] for name in columns] == [TEXT, "teaser", "en", "5"]


@pytest.mark.parametrize("row", [{"headline": "a", "artikeltext": "b"}, {"description": "a", "artikeltext": "b"}])
def test_no_text_column_names_the_columns_and_the_setting(tmp_path, row):
    with pytest.raises(BadInput, match=r"a\.jsonl: no text column.*'artikeltext'.*columns = \{ content ="):
        read_rows(tmp_path, [row])


def test_titles_and_descriptions_alone_will_do(tmp_path):
    assert column(read_rows(tmp_path, [{"title": "a", "description": TEXT}]), "description") == [TEXT]


def test_a_mapped_column_must_exist(tmp_path):
    with pytest.raises(BadInput, match='no column "whn"'):
        read_rows(tmp_path, [{"text": TEXT, "when": "2024"}], columns={"pub_date": "whn"})


def test_empty_is_null_and_only_wholly_empty_rows_are_skipped(tmp_path):
    articles = read_rows(tmp_path, [{"id": "1", "text": ""}, {"id": "", "text": None}, {"id": None, "text": TEXT}])
    assert fields(articles, ["id", "content", "lang", "channel", "source", "source_row"]) == [
        {"id": "1", "content": None, "lang": "und", "channel": "unknown", "source": "a.jsonl", "source_row": 1},
        {"id": None, "content": TEXT, "lang": "en", "channel": "unknown", "source": "a.jsonl", "source_row": 3},
    ]


def test_defaults_fill_in_only_what_is_missing(tmp_path):
    rows = [{"text": TEXT, "lang": "fr", "channel": "a", "url": None}, {"text": TEXT, "url": "http://b.org"}]
    articles = read_rows(tmp_path, rows, lang="GER", channel="wire")
    assert (column(articles, "lang"), column(articles, "channel")) == (["fr", "de"], ["a", "wire"])


def test_the_channel_is_the_links_host(tmp_path):
    urls = ["HTTPS://WWW.A.org:8080/x", "http://me:pw@b.org?x", "www.c.org/1", "/relative"]
    articles = read_rows(tmp_path, [{"text": TEXT, "url": url} for url in urls])
    assert column(articles, "channel") == ["a.org", "b.org", "c.org", "unknown"]


@pytest.mark.parametrize(
    ("code", "tags"),
    [
        ("en", ["en-US", "EN", " en_gb ", "eng", "English", "eng_Latn", "__label__en", "en_US.UTF-8"]),
        ("de", ["ger", "deu", "Deutsch", "de-AT"]),
        ("ja", ["jpn", "jp", "日本語"]),
        ("zh", ["zh-Hant", "cmn", "chi"]),
        ("he", ["iw", "heb"]),
        ("tl", ["tl", "tgl", "fil"]),
        ("gsw", ["gsw"]),
        (None, ["", "und", "unknown", "N/A", "NA", "null", "7", "../x"]),
    ],
)
def test_language_tags_have_one_spelling(code, tags):
    assert {normalised(tag) for tag in tags} == {code}


def test_detection_sees_through_markup_and_control_characters_and_does_not_guess():
    for lang, sentence in SENTENCES.items():
        assert detected(f"<div class='{'the page ' * 80}'>\x00\x85\uffff{sentence}</div>") == lang
    assert detected("Сегодня в городе открылся новый мост через реку, сообщили в администрации.") == "ru"
    assert detected("4711 0815") == "und"
