from tests.projects import Folder, news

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
