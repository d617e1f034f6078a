"""Seeded, plainly synthetic news in four languages."""

import random
from dataclasses import asdict
from datetime import UTC, datetime, timedelta

from zxell_assets.demo.article import write_article
from zxell_assets.demo.faults import BROKEN_FAMILY, plant_faults
from zxell_assets.demo.languages import GRAMMARS

_CHANNELS = {
    "en": (f"{BROKEN_FAMILY}news", f"{BROKEN_FAMILY}local", "harbour-post", "valley-courier", "moorland-wire"),
    "de": ("hafenblatt", "talbote", "heidekurier", "inselfunk"),
    "fr": ("echo-du-phare", "gazette-des-dunes", "courrier-du-val", "radio-lagune"),
    "ja": ("minato-dayori", "kirino-shimpo", "hoshizora-news", "nagi-tsushin"),
}
_FIRST_DAY = datetime(2022, 1, 1, tzinfo=UTC)
_LAST_DAY = datetime(2025, 10, 1, tzinfo=UTC)
# With faults, only Japanese is collected in the last nine months.
_COLLECTION_STOPS = datetime(2025, 1, 1, tzinfo=UTC)


def generate(articles_per_language: int, seed: int = 0, faults: bool = True) -> list[dict[str, str | None]]:
    """Rows of id, channel, lang, pub_date, title, description, content and url, language by language."""
    rows = []
    for lang, grammar in GRAMMARS.items():
        rng = random.Random(f"{seed} {lang}")
        span = (_COLLECTION_STOPS if faults and lang != "ja" else _LAST_DAY) - _FIRST_DAY
        articles = []
        for number in range(articles_per_language):
            seconds = int((number + rng.random()) / articles_per_language * span.total_seconds())
            date = _FIRST_DAY + timedelta(seconds=seconds)
            articles.append(write_article(grammar, lang, number, rng.choice(_CHANNELS[lang]), date, rng))
        if faults:
            plant_faults(articles, rng)
        rows += [asdict(article) for article in articles]
    return rows
