"""data/report.html, in a real browser."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.browser import browsing
from tests.incident import HOSTILE, NO_RESCUE, dumps
from tests.projects import Folder, news
from zxell_model.errors import Blocked

PHONE_WIDTH = 390
PLOTS = {"language_mix", "article_lengths", "articles_by_month", "compression"}


@contextmanager
def report_of(folder):
    """Every report stands alone, has all its plots and fits a phone."""
    with browsing() as page:
        page.goto(address := folder.open().report.as_uri())
        assert page.requested == [address]
        drawn = page.evaluate("[...document.images].filter(image => image.naturalWidth).map(image => image.alt)")
        assert set(drawn) == PLOTS
        yield page
        page.set_viewport_size({"width": PHONE_WIDTH, "height": 800})
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE_WIDTH


def test_a_clean_corpus_shows_its_funnel_plots_and_splits(built):
    with report_of(built) as page:
        expect(page.locator(".verdict")).to_contain_text("The shards are certified")
        expect(page.get_by_role("row", name="MB of text")).to_contain_text(str(len(news())))
        for heading in ("val from", "share of train"):
            expect(page.locator("th", has_text=heading)).to_be_visible()
        assert {page.locator(link.get_attribute("href")).count() for link in page.locator("nav a").all()} == {1}


def test_a_blocked_corpus_is_explained_and_hostile_text_stays_text(built):
    script = "</pre></details><script>window.ran=1</script><style>*{display:none}</style>"
    built.configure(clean=NO_RESCUE)
    incident = built.write("incident", dumps(channel=HOSTILE, headline=script.replace("<", "&lt;")))
    with pytest.raises(Blocked):
        built.run()

    with report_of(built) as page:
        expect(page.locator(".verdict")).to_contain_text("Blocked at cleaned_articles")
        expect(page.locator("details", has_text="suspect_share").locator("pre")).to_contain_text("[[exclude]]")
        expect(page.get_by_role("cell", name=HOSTILE, exact=True)).to_be_visible()
        expect(page.locator(".example", has_text="structure_dump").locator("pre").first).to_contain_text("window.ran=1")
        assert page.evaluate("window.ran") is None
        assert page.locator("script, body style, img:not([src^='data:']), a:not([href^='#'])").count() == 0

    # Nothing behind the gate has to be built again, and the report must still follow.
    incident.unlink()
    assert not built.run()["shard_index"]
    assert "The shards are certified" in built.open().report.read_text()


@pytest.mark.parametrize("date", [None, "2024-05-05"])
def test_every_reason_has_examples_even_where_there_is_no_timeline(tmp_path, date):
    rows = [{**row, "pub_date": date} for row in news(faults=True) if row["lang"] == "en"]
    folder = Folder.create(tmp_path / "project", rows)
    folder.run("split_boundaries")
    rejected = folder.rejected()

    assert len(set(rejected.values())) > 1
    with report_of(folder) as page:
        for reason in set(rejected.values()):
            group = page.locator(".example", has=page.get_by_text(reason, exact=True))
            assert rejected[group.locator("div.quiet").first.text_content().split(" · ")[0]] == reason
