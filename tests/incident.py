"""The incident that the gate exists for, and text that tries to be more than text."""

import random

from tests.projects import news
from zxell_assets.demo.dumps import as_ruby_dump

NO_RESCUE = {"rescue_dumps": False}
BROKEN_CHANNEL = "broken-collector"
HOSTILE = '<img src=x onerror="window.ran=1"> ``` ![x](/fetched) [x](/fetched) <!channel> @everyone $\\frac$'


def dumps(channel=BROKEN_CHANNEL, headline="", count=12):
    """English articles whose body is a printed page tree."""
    rows, rng = [row for row in news(count, seed=99) if row["lang"] == "en"], random.Random(0)
    for row in rows:
        row["content"] = as_ruby_dump(headline or row["title"], row["content"].split("\n"), rng, length=9000)
        row["channel"] = channel
    return rows
