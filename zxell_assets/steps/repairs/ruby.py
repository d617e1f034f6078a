"""Reads the output of Ruby's `inspect`, of any version and cut off anywhere, as a tree of page nodes."""

import codecs
import re
from dataclasses import dataclass, field
from typing import NamedTuple

_BODY = r'[^"\\]*+(?:\\.[^"\\]*+)*+'
_STRING = rf'"{_BODY}"'
# nil, numbers, symbols, times and objects. What follows must be punctuation, or this would read prose.
_BARE = r"(?:\d{4}-\d\d-\d\d\s[\d:.]++\s[+\w-]++|[\w:.+-]++|\#<[^<>]{0,500}+>)(?=\s*+(?:[,}\]]|\Z))"
_SCALAR = rf"(?:{_STRING}|{_BARE})"
_KEY = rf"(?:(?::?{_STRING}|:?\w++)\s*+=>|(?:\w++|{_STRING}):(?=\s))"
_IDLE_KEY = rf'(?![:"]?(?:type|tag|content|text)\b){_KEY}\s*+'
# Most of a dump is image entries and attributes. Passing over them inside the pattern is several times as fast.
_IDLE_PAIRS = rf"(?:{_IDLE_KEY}(?:{_SCALAR}|\{{(?:{_IDLE_KEY}{_SCALAR}[\s,]*+)*+\}})[\s,]*+)*+"
_TOKEN = re.compile(
    rf"""[\s,]*+{_IDLE_PAIRS}(?P<key>{_KEY})?+\s*+
    (?: (?P<open>[{{\[]) | (?P<close>[}}\]]) | :?"(?P<string>{_BODY})" | (?P<bare>{_BARE})
      | :?"(?P<cut>[^\n]*+) | (?P<end>(?::?\w++\s?)?=?\Z) | (?P<other>) )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(
    r"""(?P<bytes>(?:\\x[0-9A-Fa-f]{2}|\\[0-3][0-7]{2})++)
      | (?P<units>(?:\\u[0-9A-Fa-f]{4})++)
      | \\u\{(?P<points>[0-9A-Fa-f ]++)\}
      | (?P<foreign>\\x\{[0-9A-Fa-f]++\})
      | \\(?P<letter>.)""",
    re.VERBOSE | re.DOTALL,
)
_HALF_ESCAPE = re.compile(r"\\\\|(\\(?:[ux]\{[0-9A-Fa-f ]*+|u[0-9A-Fa-f]{0,3}|x[0-9A-Fa-f]?|[0-3][0-7]?)?\Z)")
_LETTERS = dict(zip("ntrfvabes0", "\n\t\r\f\v\a\b\x1b \0", strict=True))


@dataclass(slots=True)
class Node:
    """A hash or an array, with only what bears on the page's text."""

    key: str = ""
    is_array: bool = False
    kind: str = ""
    tag: str = ""
    children: list[Node | str] = field(default_factory=list)


class Parsed(NamedTuple):
    nodes: list[Node]  # Every node, the root first.
    end: int
    is_whole: bool


def parse(text: str, position: int) -> Parsed:
    """Reads the hash or array that opens at `position`, up to its close or to the first thing that is not Ruby."""
    nodes: list[Node] = []
    path: list[Node] = []
    for token in _TOKEN.finditer(text, position):
        role = token.lastgroup or "other"
        key = (token["key"] or "").strip('":=> \t\r\n')
        position = token.end()
        if role == "open":
            node = Node(key, token[role] == "[")
            if path:
                path[-1].children.append(node)
            nodes.append(node)
            path.append(node)
        elif role == "close":
            path.pop()
            if not path:
                break
        elif role in ("end", "other"):
            break
        elif key == "type" and role != "cut":
            path[-1].kind = token[role].lstrip(":")
        elif key == "tag" and role != "cut":
            path[-1].tag = token[role].lstrip(":").lower()
        elif role != "bare" and (key in ("content", "text") or path[-1].is_array):
            path[-1].children.append(_unescape(token[role], is_whole=role == "string"))
    return Parsed(nodes, position, not path)


def _unescape(body: str, *, is_whole: bool) -> str:
    if "\\" not in body:
        return body
    if is_whole:
        return _ESCAPE.sub(_unescaped, body)
    body = _HALF_ESCAPE.sub(lambda escape: "" if escape[1] else escape[0], body)
    return _ESCAPE.sub(_unescaped, body).removesuffix("\ufffd")  # The cut may also fall between a character's bytes.


def _unescaped(escape: re.Match[str]) -> str:
    if escape["bytes"]:
        return codecs.decode(escape[0], "unicode_escape").encode("latin-1").decode(errors="replace")
    if escape["units"]:
        return bytes.fromhex(escape[0].replace("\\u", "")).decode("utf-16-be", errors="replace")
    if escape["points"]:
        points = (int(digits, 16) for digits in escape["points"].split())
        return "".join("\ufffd" if point > 0x10FFFF or 0xD800 <= point < 0xE000 else chr(point) for point in points)
    return "\ufffd" if escape["foreign"] else _LETTERS.get(escape["letter"], escape["letter"])
