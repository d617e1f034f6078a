"""One synthetic article."""

import random
import re
from dataclasses import dataclass
from datetime import datetime

from zxell_assets.demo.grammar import Grammar

# Log-normal with a median of 13 sentences, and a mean 1.2 times that.
_LOG_SENTENCES, _SPREAD = 2.56, 0.6
_FEWEST_SENTENCES, _MOST_SENTENCES = 4, 70
_SHARED_SLOT = re.compile(r"\{(place|subject)\}")


@dataclass
class Article:
    id: str
    channel: str
    lang: str
    pub_date: str | None
    title: str
    description: str
    content: str
    url: str


def write_article(
    grammar: Grammar, lang: str, number: int, channel: str, date: datetime, rng: random.Random
) -> Article:
    shared = {"place": grammar.expand("town", rng), "subject": grammar.expand("topic", rng)}

    def line(rule: str) -> str:
        text = _SHARED_SLOT.sub(lambda slot: shared[slot[1]], grammar.expand(rule, rng))
        return text[0].upper() + text[1:]

    left = min(max(round(rng.lognormvariate(_LOG_SENTENCES, _SPREAD)), _FEWEST_SENTENCES), _MOST_SENTENCES)
    paragraphs = []
    while left:
        size = min(rng.randint(2, 3), left)
        paragraphs.append(grammar.sentence_gap.join(line("sentence") for _ in range(size)))
        left -= size
    return Article(
        id=f"{lang}-{number:06}",
        channel=channel,
        lang=lang,
        pub_date=date.isoformat(),
        title=line("title"),
        description=line("sentence"),
        content="\n".join(paragraphs),
        url=f"https://{channel}.example.org/{date:%Y/%m}/{number}",
    )
