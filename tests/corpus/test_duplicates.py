import random
import re
import unicodedata

import pytest

from tests.projects import Folder, news

ROWS = {lang: [row for row in news() if row["lang"] == lang] for lang in ("en", "de", "fr", "ja")}
STORY = max(ROWS["en"], key=lambda row: len(row["content"]))["content"]


def articles(texts, lang="en", **fields):
    return [
        {"id": f"a{n}", "lang": lang, "channel": f"c{n}", "pub_date": f"{1990 + n // 12}-{1 + n % 12:02}-01"}
        | {"content": text, **fields}
        for n, text in enumerate(texts)
    ]


def rejected(tmp_path, rows):
    folder = Folder.create(tmp_path, rows)
    folder.build("unique_articles")
    return folder.rejected()


def test_the_earliest_copy_stays_whatever_the_order_of_the_rows(tmp_path):
    rows = articles([STORY] * 6)
    rows[0]["pub_date"], rows[2]["pub_date"] = None, rows[1]["pub_date"]
    forward, backward = rejected(tmp_path / "a", rows), rejected(tmp_path / "b", rows[::-1])
    assert forward == backward
    assert {row["id"] for row in rows} - set(forward) in ({"a1"}, {"a2"})


def test_a_repeated_link_goes_in_any_spelling(tmp_path):
    rows = articles(sorted((row["content"] for row in ROWS["en"][:3]), key=len, reverse=True))
    links = ["https://www.example.org/harbour-opens/", "http://example.org/harbour-opens?utm_source=feed"]
    for row, link in zip(rows, [*links, "https://example.org/harbour-opens?id=2"], strict=True):
        row["url"] = link
    assert rejected(tmp_path, rows) == {"a1": "repeated_link"}


@pytest.mark.parametrize(
    ("link", "count"),
    [("", 3), ("https://example.org/", 3), ("https://example.org/de/index.html", 3), ("x.org/sport", 30)],
)
def test_articles_under_an_empty_link_or_a_front_page_all_stay(tmp_path, link, count):
    assert rejected(tmp_path, articles([row["content"] for row in ROWS["en"][:count]], url=link)) == {}


def changed(row, rng):
    text = row["content"]
    units = list(text) if row["lang"] == "ja" else text.split(" ")
    for place in rng.sample(range(len(units)), max(1, len(units) // (200 if row["lang"] == "ja" else 100))):
        units[place] = rng.choice(units)
    other = rng.choice(ROWS[row["lang"]])
    body = ("" if row["lang"] == "ja" else " ").join(units)
    content = f"{other['title']}\n{body}\n{other['channel']}, {other['pub_date'][:10]}"
    return {**row, "id": f"copy-{row['id']}", "url": None, "pub_date": "2026-01-01", "content": content}


def test_near_copies_are_found_in_every_language_and_nothing_else(tmp_path):
    rng = random.Random(0)
    copies = [changed(row, rng) for rows in ROWS.values() for row in rows[:60]]
    found = rejected(tmp_path, news() + copies)
    assert set(found.values()) == {"near_duplicate"}
    assert set(found) <= {row["id"] for row in copies}
    for lang in ROWS:
        assert sum(row["id"] in found for row in copies if row["lang"] == lang) >= 57


@pytest.mark.parametrize("own_words", [12, 60])
def test_thousands_of_articles_on_one_template_all_stay(tmp_path, own_words):
    words, rng = re.findall("[a-z]+", " ".join(row["content"] for row in ROWS["en"])), random.Random(0)
    own = [" ".join(rng.choices(words, k=own_words)).capitalize() for _ in range(2000)]
    texts = [f"{' '.join(STORY.split()[:400])} {passage}." for passage in own]
    assert rejected(tmp_path, articles(texts, pub_date="2024-01-01")) == {}


def test_two_articles_with_long_passages_of_their_own_both_stay(tmp_path):
    shared = "\n".join(row["content"] for row in ROWS["en"][:4])
    assert rejected(tmp_path, articles(f"{row['content'][:450]}.\n{shared}" for row in ROWS["en"][5:7])) == {}


def test_matches_do_not_chain(tmp_path):
    lines = [line for row in ROWS["en"] for line in re.findall(r"[^.\n]{60,120}\.", row["content"])]
    found = rejected(tmp_path, articles(" ".join(lines[n : n + 24]) for n in range(0, 18, 2)))
    kept = sorted({f"a{n}" for n in range(9)} - set(found))
    assert kept[0] == "a0"
    assert "a1" in found
    assert len(kept) >= 3


def test_market_reports_that_differ_only_in_their_numbers_both_stay(tmp_path):
    middle = "The index closed at {} points, up {} percent, on a volume of {} million shares."
    texts = [STORY.replace("\n", f"\n{middle.format(*figures)}\n", 1) for figures in ((4310, 2, 87), (4125, 3, 91))]
    assert rejected(tmp_path, articles(texts)) == {}


def test_japanese_texts_that_differ_in_voicing_marks_both_stay(tmp_path):
    voiced = "ガラスのドアがバスのそばでこわれた。ダンボールがゴミだらけで、ビルのベルがなった。"
    plain = re.sub("[\u3099\u309a]", "", unicodedata.normalize("NFD", voiced))
    assert rejected(tmp_path, articles([voiced, plain], "ja")) == {}


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("ja", ROWS["ja"][0]["content"]),
        ("zh", "市议会周二批准了旧桥的维修计划。工程将于春季开始，预计持续两年。施工期间，河岸道路将限制通行。"),
    ],
    ids=["ja", "zh"],
)
def test_of_a_thousand_copies_one_stays(tmp_path, lang, text):
    rows = [row | {"channel": "one", "title": f"{n}"} for n, row in enumerate(articles([text] * 1000, lang))]
    assert set(rejected(tmp_path, rows)) == {f"a{n}" for n in range(1, 1000)}


def test_texts_shorter_than_a_shingle_match_exactly(tmp_path):
    assert rejected(tmp_path, articles(["Goal!", "Goal!", "No goal.", "…", "?"])) == {"a1": "exact_duplicate"}
