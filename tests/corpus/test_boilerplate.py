import random
import re
from contextlib import suppress

import pytest

from tests.projects import Folder, news
from zxell_model.errors import Blocked

FOOTER = "Sign up for our morning briefing and never miss a story from the coast, the hills or the city."
WIRE = "The inquiry was opened last spring after the regional auditor questioned the cost of the new harbour."


def cleaned(tmp_path, rows):
    folder = Folder.create(tmp_path, rows)
    folder.build("cleaned_articles")
    return folder, dict(folder.query("SELECT id, text FROM cleaned_articles"))


def english(channel="coast"):
    return [{**row, "channel": channel} for row in news() if row["lang"] == "en"]


def test_lines_that_recur_in_a_channel_are_removed_and_listed(tmp_path):
    _, plain = cleaned(tmp_path / "plain", english())
    rows = english()
    for row in rows[:40]:
        row["content"] = "ADVERTISEMENT\n" + row["content"].replace("\n", "\nADVERTISEMENT\n", 1) + f"\n{FOOTER}"
    rows[-1] |= {"channel": "hills", "content": f"{rows[-1]['content']}\n{FOOTER}"}
    folder, texts = cleaned(tmp_path / "planted", rows)
    assert texts == {**plain, rows[-1]["id"]: f"{plain[rows[-1]['id']]}\n{FOOTER}"}
    listed = folder.query("SELECT channel, line, times FROM boilerplate_lines ORDER BY times")
    assert listed == [("coast", FOOTER, 40), ("coast", "ADVERTISEMENT", 80)]


def test_a_sentence_that_wire_copies_share_while_a_story_runs_stays(tmp_path):
    rows = english()
    for number, row in enumerate(rows[:40]):
        row |= {"content": f"{row['content']}\n{WIRE}", "pub_date": f"2024-03-0{1 + number % 4}"}
    assert sum(WIRE in text for text in cleaned(tmp_path, rows)[1].values()) == 40


def test_copies_of_one_story_keep_their_lines(tmp_path):
    rows = english()
    for number, row in enumerate(rows[1:60]):
        row["content"] = f"Edition {number} of the report.\n{rows[0]['content']}"
    texts = cleaned(tmp_path, rows)[1]
    assert all(texts[row["id"]].endswith(texts[rows[0]["id"]]) for row in rows[:60])


def test_rewrites_under_one_headline_and_time_are_one_story_and_no_drift(tmp_path):
    rows = english()
    table = {"title": "Results", "pub_date": "2026-01-01T10:00:00", "url": None}
    for number, donor in enumerate(row for row in news(30, seed=1) if row["lang"] == "en"):
        rows.append(rows[0] | table | {"id": f"r{number}", "content": donor["content"].title()})
    folder = Folder.create(tmp_path, rows)
    folder.build("cleaned_articles")
    assert folder.rejected() == {}
    folder.write("archive", [row | {"title": row["id"]} for row in rows])
    with pytest.raises(Blocked, match="drift"):
        folder.build("cleaned_articles")


def test_a_template_that_is_filled_in_many_times_at_once_is_no_drift(tmp_path):
    rows, rng = english(), random.Random(0)
    template = " ".join(rows[0]["content"].split()[:60]).title() + "."
    names = re.findall(r"[A-Z][a-z]{4,}", " ".join(row["content"] for row in rows).title())
    texts = [re.sub(r"[A-Z][a-z]{4,}", lambda _: rng.choice(names), template) for _ in range(30)]

    def reasons(name, dates):
        filled = [
            rows[0] | {"id": text, "title": text[:50], "url": None, "content": text, "pub_date": date}
            for text, date in zip(texts, dates, strict=True)
        ]
        folder = Folder.create(tmp_path / name, rows + filled)
        with suppress(Blocked):
            folder.build("cleaned_articles")
        return set(folder.rejected().values())

    assert "drift" not in reasons("at once", ["2026-01-01"] * 30)
    assert "drift" in reasons("for a month", [f"2026-01-{day:02}" for day in range(1, 31)])
