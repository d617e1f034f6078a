"""Plants the faults of a real feed archive in one language's articles."""

import html
import random
from collections.abc import Iterator
from itertools import cycle, islice

from zxell_assets.demo.article import Article
from zxell_assets.demo.dumps import COLUMN_LIMIT, as_ruby_dump

# The English channels whose names begin so share the broken collector.
BROKEN_FAMILY = "lantern-"

_DUMPS, _WIRE_COPIES, _REPEATED_LINKS, _TAGS, _ENTITIES, _BAD_DATES = 0.0144, 0.04, 0.05, 0.005, 0.01, 0.015
_REPEATED_TITLES, _REPEATED_DESCRIPTIONS = 0.875, 0.29


def plant_faults(articles: list[Article], rng: random.Random) -> None:
    """Changes `articles`, which are of one language and oldest first, in place."""
    if not articles:
        return
    if articles[0].lang == "ja":
        for article in articles:
            _repeat_heading(article, rng)
    dumped = _plant_dumps(articles, rng) if articles[0].lang == "en" else set()
    # No article gets two of the faults below, so each can be told from its effect.
    rows = [row for row in range(len(articles)) if row not in dumped]
    rng.shuffle(rows)
    unused = iter(rows)

    def count(share: float) -> int:
        return max(1, round(share * len(articles)))

    for original, copy in _neighbours(articles, unused, count(_WIRE_COPIES)):
        copy.title, copy.description, copy.content = original.title, original.description, original.content
    for original, copy in _neighbours(articles, unused, count(_REPEATED_LINKS)):
        copy.title, copy.description, copy.content = original.title, original.description, original.content
        copy.channel, copy.url = original.channel, original.url
    for row in islice(unused, count(_TAGS)):
        paragraphs = "".join(f"<p>{html.escape(line)}</p>" for line in articles[row].content.split("\n"))
        articles[row].content = f'<div class="story">{paragraphs}<img src="https://example.org/{row}.png"></div>'
    for row in islice(unused, count(_ENTITIES)):
        articles[row].content = articles[row].content.replace(" ", "&nbsp;", 3).replace("。", "&#12290;", 3)
    bad_dates = cycle((None, "0000-00-00 00:00:00", "2099-01-01T00:00:00+00:00"))
    for row in islice(unused, max(3, count(_BAD_DATES))):
        articles[row].pub_date = next(bad_dates)


def _neighbours(articles: list[Article], unused: Iterator[int], pairs: int) -> Iterator[tuple[Article, Article]]:
    """Pairs of an earlier and a later article, close in time."""
    rows = sorted(islice(unused, 2 * pairs))
    return ((articles[earlier], articles[later]) for earlier, later in zip(rows[::2], rows[1::2], strict=False))


def _repeat_heading(article: Article, rng: random.Random) -> None:
    if rng.random() < _REPEATED_DESCRIPTIONS:
        article.description = article.content.split("\n")[0][:60] + "…"
    if rng.random() < _REPEATED_TITLES:
        article.content = f"{article.title}\n{article.content}"


def _plant_dumps(articles: list[Article], rng: random.Random) -> set[int]:
    count = max(1, round(_DUMPS * len(articles)))
    family = [row for row, article in enumerate(articles) if article.channel.startswith(BROKEN_FAMILY)]
    newest = family[-count * 3 // 2 :]
    rows = rng.sample(newest, min(count, len(newest)))
    for row in rows:
        article = articles[row]
        # However small the corpus, one dump reaches the column limit.
        length = COLUMN_LIMIT if row == rows[0] else rng.randrange(5_000, 12_000)
        article.content = as_ruby_dump(article.title, article.content.split("\n"), rng, length=length)
    return set(rows)
