import pytest

from tests.steps.rules import RULES, assert_applied, with_rules
from zxell_assets.show.status import standings
from zxell_model.errors import BadInput, Blocked


def test_a_step_runs_in_workers_shows_in_the_report_and_is_fingerprinted(tmp_path):
    folder, rows = with_rules(tmp_path, compute={"workers": 2})
    folder.run()
    assert_applied(folder, rows)
    report = folder.open().report.read_text(encoding="utf-8")
    assert "<b>horoscope</b>" in report and "<b>reporter, cut out</b>" in report
    assert "horoscope" in folder.zxell("trace", rows[0]["id"]).stdout
    (folder.path / "rules.py").write_text(RULES.replace("Sagittarius", "Capricorn"), encoding="utf-8")
    states = {asset: standing.state for asset, standing in standings(folder.open()).items()}
    assert (states["raw_articles"], states["cleaned_articles"], states["shard_index"]) == ("built", "stale", "stale")
    folder.build()
    assert rows[0]["id"] not in folder.rejected()


def test_a_step_that_takes_most_of_a_source_needs_a_persons_word(tmp_path):
    folder, _ = with_rules(tmp_path, RULES.replace('"Sagittarius" in text', "row % 4"))
    with pytest.raises(Blocked, match="horoscope takes 7"):
        folder.build("cleaned_articles")
    folder.configure(clean={"steps": ["rules.py"]}, exclude=[{"sources": ["news"], "reasons": ["horoscope"]}])
    folder.build("cleaned_articles")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("import os", "import nothing_such", "rules.py, line 2: ModuleNotFoundError"),
        ("for row,", "for row;", "SyntaxError"),
        ('"Sagittarius" in text', "1 / 0", "rules.py, line 8: ZeroDivisionError"),
        ('@step("news")', "", "no function that is marked"),
        ('@step("news")', "@step", r"write @step\(\)"),
        ('"horoscope"', '"leak"', "one word of your own"),
        ('row, "horoscope"', 'row, "horoscope", (0, 10**9)', "no span of whole characters"),
        ('Finding(row, "horoscope")', "row", "yields Finding"),
    ],
)
def test_a_broken_step_is_named(tmp_path, old, new, message):
    with pytest.raises(BadInput, match=message):
        with_rules(tmp_path, RULES.replace(old, new))[0].build("cleaned_articles")
