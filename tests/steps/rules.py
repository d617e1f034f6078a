"""A project with a step of its own."""

from tests.projects import Folder, news

RULES = r"""
import os, re
from zxell_assets import Finding, findings_of, step

@step("news")
def tidy_up(batch):
    for row, text in batch.strings():
        if "Sagittarius" in text:
            yield Finding(row, "horoscope")
        yield from findings_of(row, "reporter", re.finditer(r"Größe \d+", text), "[size]")
"""


def with_rules(path, rules=RULES, **settings):
    rows = news(40)
    rows[0]["content"] += " Sagittarius will travel."
    rows[1]["content"] += " Über Größe 12 und Größe 7."
    folder = Folder.create(path, rows[:80], clean={"steps": ["rules.py"]}, **settings)
    folder.write("more", rows[80:])
    (folder.path / "rules.py").write_text(rules, encoding="utf-8")
    return folder, rows


def assert_applied(folder, rows):
    assert folder.rejected()[rows[0]["id"]] == "horoscope"
    assert folder.query("SELECT text FROM removed_text WHERE reason = 'reporter' ORDER BY 1") == [
        ("Größe 12",),
        ("Größe 7",),
    ]
    assert folder.query("SELECT id FROM cleaned_articles WHERE text LIKE '%Über [size] und [size].'") == [
        (rows[1]["id"],)
    ]
