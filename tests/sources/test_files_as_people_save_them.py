import json

import pytest

from tests.sources.formats import column, delimited, fields, json_lines, read_file, some_articles
from zxell_assets.sources.formats import json_document
from zxell_model.errors import BadInput

ARTICLES = some_articles(12)
CSV, LINES = delimited(ARTICLES), json_lines(ARTICLES)
PLAIN = json.loads(json.dumps(ARTICLES, default=str))
BOM = "\ufeff"

SAME_ARTICLES = {
    "bom.csv": BOM + CSV,
    "semicolons.csv": delimited(ARTICLES, delimiter=";"),
    "bars.csv": delimited(ARTICLES, delimiter="|", lineterminator="\n"),
    "tabs.csv": delimited(ARTICLES, delimiter="\t"),
    "all quoted.CSV": delimited(ARTICLES, quoting=1),
    "title.csv": "sep=;\r\nText;\r\nExport of 4 March, by date\r\n\r\n" + delimited(ARTICLES, delimiter=";"),
    "empty rows.csv": "\r\n,,,\r\n" + CSV + ",,,,,,,\r\n  \r\n",
    "joined exports.csv": delimited(ARTICLES[:5]) + delimited(ARTICLES[5:]),
    "nulls.csv": delimited([{key: value or "\\N" for key, value in article.items()} for article in ARTICLES]),
    "bom crlf.jsonl": BOM + LINES.replace("\n", "\r\n\r\n"),
    "cr.jsonl": LINES.replace("\n", "\r"),
    "commas.jsonl": LINES.replace("\n", ",\n"),
    "nan.jsonl": LINES.replace("null", "NaN").strip(),
    "sparse.ndjson": json_lines({key: value for key, value in article.items() if value} for article in ARTICLES),
    "array.jsonl": json.dumps(PLAIN, indent=2),
    "lines.json": LINES,
    "array.json": BOM + json.dumps(PLAIN),
    "pretty objects.json": "\n".join(json.dumps(article, indent=2) for article in PLAIN),
    "wrapped.json": json.dumps({"took": 3.5, "tags": [{"a": 1}], "response": {"docs": PLAIN}}),
    "with a note.json": json.dumps({"text": "An export.", "articles": PLAIN}),
    "by id.json": json.dumps({a["id"]: {k: v for k, v in a.items() if k != "id"} for a in PLAIN}),
}


@pytest.mark.parametrize("name", SAME_ARTICLES)
def test_the_same_articles_come_out(tmp_path, name):
    articles, bad_rows = read_file(tmp_path, name, SAME_ARTICLES[name])
    assert (fields(articles), bad_rows) == (ARTICLES, [])


@pytest.mark.parametrize("name", ["array.json", "wrapped.json", "with a note.json", "by id.json"])
def test_documents_too_big_to_hold_give_the_same(tmp_path, name, tiny_blocks, monkeypatch):
    monkeypatch.setattr(json_document, "WHOLE_CHARACTERS", 1_500)
    assert fields(read_file(tmp_path, name, SAME_ARTICLES[name])[0]) == ARTICLES


def test_a_data_frame_saved_by_column(tmp_path):
    frame = {name: dict(enumerate(column(PLAIN, name))) for name in PLAIN[0]}
    assert fields(read_file(tmp_path, "frame.json", json.dumps(frame))[0]) == ARTICLES


def test_a_single_article_is_not_mistaken_for_its_comments(tmp_path):
    article = {"comments": [{"text": "First!"}], "text": "The story."}
    assert column(read_file(tmp_path, "a.json", json.dumps(article))[0], "content") == ["The story."]


@pytest.mark.parametrize(
    ("encoding", "text"), [("cp1252", "Grüße für 5 €"), ("cp932", "表示①"), ("utf-16", "Grüße 😀")]
)
@pytest.mark.parametrize(
    "layout", ["a.csv:text\r\n%s\r\n", 'a.jsonl:{"text": "%s"}\n', 'a.json:[{"text": "%s"}]', "a.txt:%s"]
)
def test_a_declared_encoding_is_read_and_an_undeclared_one_is_named(tmp_path, encoding, text, layout):
    name, template = layout.split(":", 1)
    data = (template % text).encode(encoding)
    assert column(read_file(tmp_path, name, data, encoding=encoding)[0], "content") == [text]
    try:
        articles, (bad_row,) = read_file(tmp_path, name, data)
        assert not articles
        message = bad_row["reason"]
    except BadInput as error:
        message = str(error)
    assert "encoding = " in message


def test_quotation_marks_in_a_tsv_that_never_quotes_are_text(tmp_path):
    texts = ['"Yes," she said.', '"Never closed', 'Closed here"', "Plain.", '"Open at the end']
    rows = "id\ttext\n" + "".join(f"{number}\t{text}\n" for number, text in enumerate(texts))
    articles, _ = read_file(tmp_path, "a.tsv", rows)
    assert (column(articles, "content"), column(articles, "source_row")) == (texts, [2, 3, 4, 5, 6])


def test_each_line_of_a_text_file_can_be_an_article(tmp_path):
    articles, _ = read_file(tmp_path, "a.txt", BOM + "One.\r\n\r\nTwo.", format="lines")
    assert (column(articles, "content"), column(articles, "source_row")) == (["One.", "Two."], [1, 3])
