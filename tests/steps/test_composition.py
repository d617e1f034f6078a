import json

import pyarrow as pa
import pytest

from zxell_assets.project.settings import CleanSettings
from zxell_assets.steps.articles import repaired
from zxell_assets.store.repairs import Repair

TITLE = "港の灯台が百年ぶりに改修される"
LEAD = "保存会は月曜日に工事の日程を公表した。"
REST = "完成は来年の春になる。"


def japanese(title, description, content):
    return {"lang": "ja", "title": title, "description": description, "content": content}


@pytest.mark.parametrize(
    ("description", "content", "lines", "has_repeat"),
    [
        (LEAD, REST, [TITLE, LEAD, REST], False),
        (None, REST, [TITLE, REST], False),
        (LEAD, LEAD + REST, [TITLE, LEAD + REST], True),
        (LEAD[:12] + "...", LEAD, [TITLE, LEAD], True),
        (LEAD[:12] + " [&#8230;]", LEAD, [TITLE, LEAD], True),
        (LEAD[:9] + "…", LEAD, [TITLE, LEAD[:9] + "…", LEAD], False),
        (f"<p>{LEAD} {REST}</p>", f"{LEAD}\n{REST}", [TITLE, LEAD, REST], True),
        (TITLE + LEAD, REST, [TITLE + LEAD, REST], True),
        (None, "あ" * 80 + TITLE, ["あ" * 80 + TITLE], True),
        (None, "あ" * 81 + TITLE, [TITLE, "あ" * 81 + TITLE], False),
        (None, "😀" * 80 + TITLE + "😀" * 99, ["😀" * 80 + TITLE + "😀" * 99], True),
    ],
)
def test_a_heading_is_said_once(clean, description, content, lines, has_repeat):
    text, repairs = clean(japanese(TITLE, description, content))
    assert text == "\n".join(lines)
    assert (Repair.REPEATED_HEADING in repairs) == has_repeat


def test_other_languages_use_the_body_alone(clean):
    assert clean({"lang": "de", "title": "<b>Titel</b>", "description": "Vorspann", "content": "Text"}) == ("Text", 0)


@pytest.mark.parametrize("content", [None, "", " \n", '<img src="a.png">'])
def test_without_a_body_the_heading_serves(clean, content):
    text, repairs = clean({"lang": None, "title": "Title", "description": "Summary", "content": content})
    assert text == "Title\nSummary"
    assert Repair.NO_BODY in repairs


def test_an_empty_row_gives_an_empty_text(clean, clean_all):
    assert clean({}) == ("", Repair.NO_BODY)
    assert clean_all([]) == []


@pytest.mark.parametrize("string", [pa.string(), pa.large_string()])
def test_chunks_and_slices_keep_their_rows(string):
    rows = [japanese("a", None, "b &amp; c"), japanese(None, None, None), japanese(None, "d", " e ")]
    table = pa.Table.from_pylist(rows, pa.schema([(name, string) for name in rows[0]]))
    for part, expected in [
        (table.slice(2), ["d\ne"]),
        (pa.concat_tables([table.slice(1), table]), ["", "d\ne", "a\nb & c", "", "d\ne"]),
        (table.slice(3), []),
    ]:
        text = repaired(part, CleanSettings()).texts
        assert text.type == pa.large_string()
        assert text.to_pylist() == expected


def test_the_reference_cases_hold(clean_all, shared_data):
    lines = (shared_data.parent / "cases" / "cleaning.jsonl").read_text(encoding="utf-8").splitlines()
    cases = [json.loads(line) for line in lines]
    cleaned = {case["case"]: text for case, (text, _) in zip(cases, clean_all(cases), strict=True)}
    assert cases
    assert cleaned == {case["case"]: case["text"] for case in cases}
