import re

import pytest

from tests.sources.formats import SENTENCES, column, read, read_file
from zxell_model.errors import BadInput

ATOM = """<feed xmlns="http://www.w3.org/2005/Atom" xml:lang="de"><entry><id>tag:1</id><title>Br&#252;cke</title>
<link rel="enclosure" href="http://b.org/a.mp3"/><link href="http://a.org/1"/><updated>2024-03-04T10:00:00+01:00</updated>
<content type="html">&lt;p&gt;Fisch &amp;amp; Brot&lt;/p&gt;</content></entry></feed>"""


def rss(*texts, language="en", encoding="utf-8", doctype=""):
    items = "".join(f"<item><description>{text}</description></item>" for text in texts)
    start = f'<?xml version="1.0" encoding="{encoding}"?>{doctype}<rss version="2.0">'
    return f"{start}<channel><language>{language}</language>{items}</channel></rss>"


def test_an_atom_entry_keeps_its_markup_for_the_cleaner(tmp_path):
    ((article,), _) = read_file(tmp_path, "a.atom", ATOM)
    expected = ["tag:1", "a.org", "de", "2024-03-04 09:00:00+00:00", "Brücke", "None", "<p>Fisch &amp; Brot</p>"]
    assert list(map(str, article.values()))[:8] == [*expected, "http://a.org/1"]


@pytest.mark.parametrize(
    ("declared", "real", "text"),
    [("Shift_JIS", "cp932", "①表示～"), ("iso-8859-1", "cp1252", "„Grüße“ €"), ("EUC-JP", "euc_jp", "日本語")],
)
def test_the_declared_encoding_is_read_as_publishers_mean_it(tmp_path, declared, real, text):
    assert column(read_file(tmp_path, "a.xml", rss(text, encoding=declared).encode(real))[0], "description") == [text]


def test_text_encoded_twice_is_mended_and_other_text_is_left_alone(tmp_path):
    texts = ["Grüße – „schön“", "NÃO É ASSIM, «à» l'été… Ä ß"]
    articles, _ = read_file(tmp_path, "a.xml", rss(texts[0].encode().decode("cp1252"), texts[1]))
    assert column(articles, "description") == texts


def test_invalid_bytes_cost_only_their_entry(tmp_path):
    articles, bad_rows = read_file(tmp_path, "a.xml", rss("fish & chips", "café").encode("cp1252"))
    assert (len(articles), column(bad_rows, "source_row")) == (1, [2])


def test_english_declared_by_default_does_not_outweigh_the_text(tmp_path):
    assert column(read_file(tmp_path, "a.xml", rss(SENTENCES["de"], "Foto"))[0], "lang") == ["de", "de"]
    assert column(read_file(tmp_path, "a.xml", rss(SENTENCES["de"], language="gsw"))[0], "lang") == ["gsw"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (rss("a", "b")[:-30], "truncated"),
        ("<html><body>Not found</body></html>", "not an RSS, Atom or RDF feed"),
        (rss("a", encoding="klingon"), "unknown encoding klingon"),
        (rss("&a;" * 1_000, doctype=f'<!DOCTYPE rss [<!ENTITY a "{"a" * 1_000}">]>'), "entity over the limit"),
    ],
    ids=["truncated", "page", "encoding", "entity"],
)
def test_a_refusal_names_its_cause(tmp_path, text, cause):
    with pytest.raises(BadInput, match=cause):
        read_file(tmp_path, "a.xml", text)


def test_an_entity_does_not_pull_in_another_file(tmp_path):
    (tmp_path / "other").write_text("private")
    doctype = f'<!DOCTYPE rss [<!ENTITY a SYSTEM "{(tmp_path / "other").as_uri()}">]>'
    assert "private" not in str(read_file(tmp_path, "a.xml", rss("x &a;", doctype=doctype)))


def test_every_real_feed_loads_without_garbled_text(shared_data):
    articles, bad_rows = read(shared_data / "feeds", ".")
    assert bad_rows == []
    assert set(column(articles, "source")) == {path.name for path in (shared_data / "feeds").iterdir()}
    garbled = re.compile("[\ufffd\x80-\x9f]|[ÂÃ][\xa0-\xbf]|â€")
    assert [a["source"] for a in articles if garbled.search(f"{a['title']} {a['description']} {a['content']}")] == []
    assert {a["lang"] for a in articles if a["source"].startswith("chardet")} == {"ja"}
