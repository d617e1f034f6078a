"""A small template grammar: `[a|b]` picks a wording, `{name}` an expansion of that rule, `{2-90}` a number."""

import random
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

# A piece of a template: text as it stands, a range of numbers, or templates to pick from.
Piece = str | range | list[list["Piece"]]

_SLOT = re.compile(r"(\[[^\]]*\]|\{[^}]*\})")
_ARTICLE_SLOTS = ("place", "subject")


@dataclass(frozen=True)
class Grammar:
    """Each rule lists its templates, split by semicolons or lines.

    `title` and `sentence` are the entry points. `{place}` and `{subject}` stay the same throughout an article.
    """

    rules: Mapping[str, str]
    sentence_gap: str = " "

    @cached_property
    def _compiled(self) -> dict[str, list[list[Piece]]]:
        compiled: dict[str, list[list[Piece]]] = {name: [] for name in self.rules}

        def piece_of(source: str) -> Piece:
            inner = source[1:-1]
            if source[0] == "[":
                return [pieces_of(wording) for wording in inner.split("|")]
            if source[0] != "{" or inner in _ARTICLE_SLOTS:
                return source
            if inner[0].isdigit():
                low, high = inner.split("-")
                return range(int(low), int(high) + 1)
            return compiled[inner]

        def pieces_of(template: str) -> list[Piece]:
            return [piece_of(source) for source in _SLOT.split(template) if source]

        for name, templates in self.rules.items():
            compiled[name] += [pieces_of(line.strip()) for line in re.split("[;\n]", templates) if line.strip()]
        return compiled

    def expand(self, rule: str, rng: random.Random) -> str:
        """One expansion of the rule, with `{place}` and `{subject}` still to be filled in."""
        words: list[str] = []
        draw = rng.random

        def write(pieces: list[Piece]) -> None:
            for piece in pieces:
                if isinstance(piece, str):
                    words.append(piece)
                elif isinstance(piece, range):
                    words.append(str(piece[int(draw() * len(piece))]))
                else:
                    write(piece[int(draw() * len(piece))])

        write([self._compiled[rule]])
        return "".join(words)
