"""The text exports of PostgreSQL and MySQL, which quote nothing and put a backslash before what would end a cell."""

import re
from collections.abc import Iterator

_MEANINGS = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0"}
_ESCAPE = re.compile(r"(?s)\\(.)")


def plainly_escaped(head: bytes) -> bool:
    """Every backslash is an escape, and some stand for a line break. Windows paths and LaTeX have others."""
    escaped = set(re.findall(rb"(?s)\\(.)", head))
    is_ambiguous = re.search(rb"(?<!\w)[A-Za-z]:\\[a-z]|\t\"[^\t\n]*\n", head)
    return (
        bool(escaped & {b"n", b"\n", b"\t"})
        and b"".join(escaped).strip(b"ntrbfv0N\\\n\r\t") == b""
        and not is_ambiguous
    )


def escaped_rows(lines: Iterator[str], first_line: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    cell = re.compile(rf"(?s)((?:[^\\{re.escape(delimiter)}]++|\\.?)*+){re.escape(delimiter)}")
    held: list[str] = []
    for line in lines:
        held.append(line)
        bare = line.rstrip("\r\n")
        if (len(bare) - len(bare.rstrip("\\"))) % 2 == 0:
            cells = cell.findall("".join([*held[:-1], bare, delimiter]))
            yield (
                first_line,
                [
                    each if each == "\\N" else _ESCAPE.sub(lambda found: _MEANINGS.get(found[1], found[1]), each)
                    for each in cells
                ],
            )
            first_line, held = first_line + len(held), []
    if held:
        yield first_line, ["".join(held)]
