"""Which of an article's title and description go in front of its body."""

import re

SHORTEST_MATCH = 10
# How far into the text, in characters, a repeated part may begin.
NEAR_START = 80

_ELLIPSIS = re.compile(r"\s?(?:[…‥⋯]+\.*|\.{3,}|・{3,}|[\[(（](?:…+|\.{3})[\])）])\Z")


def heading_of(title: str, description: str, opening: str) -> tuple[str, bool]:
    """The lines to put before a body that begins with `opening`, and whether a part was left out as a repeat."""
    lines: list[str] = []
    has_repeat = False
    for part in (description, title):
        if _stands_near_start(part, opening):
            has_repeat = True
        elif part:
            lines.insert(0, part)
            opening = f"{part}\n{opening}"
    return "\n".join(lines), has_repeat


def _stands_near_start(part: str, text: str) -> bool:
    if ellipsis := _ELLIPSIS.search(part, max(0, len(part) - 12)):
        part = part[: ellipsis.start()]
    return len(part) >= SHORTEST_MATCH and _unspaced(part) in _unspaced(text[: len(part) + NEAR_START])


def _unspaced(text: str) -> str:
    """A feed's summary has a space, or nothing, where the body has a line break."""
    return text.replace("\n", "").replace(" ", "")
