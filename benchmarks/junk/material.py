"""What junk is made from."""

import random
from collections.abc import Callable
from dataclasses import dataclass

_NAMES = [
    "id",
    "type",
    "name",
    "value",
    "width",
    "height",
    "url",
    "src",
    "title",
    "status",
    "data",
    "item",
    "node",
    "index",
    "count",
    "user",
    "page",
    "config",
    "result",
    "token",
    "length",
    "color",
    "size",
    "parent",
    "image",
    "link",
    "meta",
    "time",
    "source",
    "target",
    "layout",
    "slot",
    "event",
    "player",
    "section",
    "format",
    "version",
]


@dataclass
class Material:
    rng: random.Random
    lang: str
    texts: dict[str, list[str]]
    """Real articles by language."""

    def name(self) -> str:
        first, second = self.rng.sample(_NAMES, 2)
        return self.rng.choice([first, first, f"{first}_{second}", first + second.title()])

    def number(self, below: int = 5000) -> int:
        return self.rng.randrange(below)

    def hex(self, digits: int) -> str:
        return self.rng.randbytes(digits)[:digits].hex()[:digits]

    def url(self) -> str:
        return f"https://cdn{self.number(9)}.example.org/{self.name()}/{self.hex(10)}.jpg"

    def prose(self, size: int, lang: str | None = None) -> str:
        return (
            fill(size, lambda: self.rng.choice(self.texts[lang or self.lang]), "\n")
            .encode()[:size]
            .decode(errors="ignore")
        )

    def words(self, count: int) -> list[str]:
        text = self.rng.choice(self.texts[self.lang])
        words = [text[at : at + 2] for at in range(0, len(text), 2)] if self.lang == "ja" else text.split()
        start = self.number(max(1, len(words) - count))
        return [word.replace("\n", "") for word in words[start : start + count]]

    def phrase(self, count: int = 5) -> str:
        return ("" if self.lang == "ja" else " ").join(self.words(count))

    def tree(self, depth: int = 2) -> dict[str, object]:
        leaves: list[Callable[[], object]] = [self.number, self.url, self.name, self.phrase, lambda: None, lambda: True]
        branches = [lambda: self.tree(depth - 1), lambda: [self.number(), self.name()]] if depth else []
        return {self.name(): self.rng.choice(leaves + branches)() for _ in range(self.rng.randint(3, 6))}


Family = Callable[[Material, int], str]
"""Makes about so many bytes of junk."""


def fill(size: int, piece: Callable[[], str], joiner: str) -> str:
    pieces: list[str] = []
    while size > 0:
        pieces.append(piece())
        size -= len(pieces[-1].encode()) + 1
    return joiner.join(pieces)
