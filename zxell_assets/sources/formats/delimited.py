"""CSV and TSV, with a header somewhere in the first lines."""

import csv
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from zxell_assets.sources import streams
from zxell_assets.sources.columns import candidates, has_text, recognise
from zxell_assets.sources.escapes import escaped_rows, plainly_escaped
from zxell_assets.sources.limits import RECORD_BYTES
from zxell_assets.sources.picking import picker
from zxell_assets.sources.reading import BadRow, Item, Reading
from zxell_assets.sources.values import unreadable_start

HEAD_LINES = 50
LONGEST_HEADER = 20_000
# Going back after a stray quote must not take quadratic time.
REREAD_LINES = 2_000_000
# How databases export NULL.
NULLS = ("\\N", "NULL")


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]
    padded: bool


def read(reading: Reading) -> Iterator[Item]:
    csv.field_size_limit(RECORD_BYTES)
    # Files that were joined have a byte order mark before each header.
    lines = (line.decode(errors="surrogateescape").removeprefix("\ufeff") for line in streams.lines(reading))
    head = list(islice(lines, HEAD_LINES))
    if len(head) < HEAD_LINES and not any(map(str.strip, head)):
        return
    header = _header(head, reading)
    found = recognise(header.names, reading)
    pick, width = picker(header.names, reading, lambda cell: None if cell in NULLS else cell), len(header.names)
    # Spreadsheets leave out empty cells at the end of a row. A row cut before its text is something else.
    fewest = min(max(found.get("content", [0])[0] + 1, (width + 1) // 2, 2), width)
    body, escapes = chain(head[header.line :], lines), reading.settings.escapes
    if escapes is None:
        escapes = header.delimiter == "\t" and plainly_escaped(streams.head(Reading(reading.origin, reading.settings)))
    for row, cells in (
        escaped_rows(body, header.line + 1, header.delimiter) if escapes else _rows(body, header, reading)
    ):
        if isinstance(cells, BadRow):
            yield cells
        elif cells == header.names or not any(map(str.strip, cells)):
            continue
        elif len(cells) < fewest or any(map(str.strip, cells[width:])):
            yield BadRow(row, f"{len(cells)} cells where the header has {width}", header.delimiter.join(cells[:20]))
        else:
            yield pick(row, cells[:width] + [""] * (width - len(cells)))


def _header(head: list[str], reading: Reading) -> Header:
    """The line and separator that give the most columns that we know. Titles and notes above it give fewer."""
    delimiters = reading.settings.delimiter or ("\t,;|" if reading.origin.format == "tsv" else ",;\t|")
    options = []
    for index, line in enumerate(head):
        if line.strip() and len(line) <= LONGEST_HEADER:
            for delimiter in (each for each in delimiters if each in line or each == delimiters[0]):
                padded = delimiter != "\t" and f"{delimiter} " in line
                names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=padded))
                options.append(Header(index + 1, delimiter, names, padded))
    if not options or "\0" in head[0]:
        raise unreadable_start("no header", head[0].encode(errors="surrogateescape"), reading)

    def merit(header: Header) -> tuple[bool, int, int, int]:
        names = [name for name in header.names if len(name) < 100]
        return has_text(names, reading), len(candidates(names, reading)), -header.line, len(header.names)

    best = max(options, key=merit)
    if reading.whole_rows and not has_text(best.names, reading):
        # With no text column to go by, a later line is no likelier to be the header, and those above it would be lost.
        return max(options, key=lambda header: (-header.line, len(header.names)))
    return best


def _rows(lines: Iterator[str], header: Header, reading: Reading) -> Iterator[tuple[int, list[str] | BadRow]]:
    """Each row with the line that it starts in. A stray quote costs its own line, never the rows after it."""
    taken: list[str] = []
    again: deque[str] = deque()
    ended = False

    def supply() -> Iterator[str]:
        nonlocal ended
        while line := again.popleft() if again else next(lines, ""):
            taken.append(line)
            yield line
        ended = True

    def parser() -> Iterator[list[str]]:
        return csv.reader(supply(), delimiter=header.delimiter, skipinitialspace=header.padded, strict=True)

    row, reader, width, read_again = header.line + 1, parser(), len(header.names), 0
    while True:
        cells: list[str] | BadRow | None
        try:
            cells = next(reader, None)
            # Writers that never quote, as is usual for TSV, leave quotation marks as part of the text.
            stray = len(taken) > 1 and width > 1 and all(line.count("\t") == width - 1 for line in taken)
        except csv.Error:
            stray = True
        if stray:
            cells = taken[0].rstrip("\r\n").split(header.delimiter)
            if ended and (header.delimiter != "\t" or len(cells) != width):
                raise reading.refusal(f"it is truncated, or the quote opened in line {row} is never closed")
            if len(cells) != width or '\\"' in taken[0]:
                cells = BadRow(row, 'a stray quotation mark (within quotes, CSV writes one as "")', taken[0])
            if (read_again := read_again + len(taken) - 1) > REREAD_LINES + 10 * row:
                raise reading.refusal(f"quotes open and are not closed again and again, as in line {row}")
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
            reader, ended = parser(), False
        if cells is None:
            return
        yield row, cells
        row += len(taken)
        taken.clear()
