"""JSON files of either layout. People save lines as .json and arrays as .jsonl, so the content decides."""

import re
from collections.abc import Iterator

from zxell_assets.sources import streams
from zxell_assets.sources.formats import json_document, json_lines
from zxell_assets.sources.reading import Item, Reading, Span

DOCUMENT_START = re.compile(rb"\s*+(?:\[\s*+[{\]]|\{[ \t]*+[\r\n])")
TWO_LINES = re.compile(rb"\s*+\{[^\n]*\}[ \t\r]*+\n\s*+\S")


def _has_lines(reading: Reading) -> bool:
    head = streams.head(reading)
    return not DOCUMENT_START.match(head) and (reading.origin.format != "json" or bool(TWO_LINES.match(head)))


def spans(reading: Reading, size: int) -> list[Span]:
    return json_lines.spans(reading, size) if _has_lines(reading) else []


def read(reading: Reading) -> Iterator[Item]:
    return json_lines.read(reading) if _has_lines(reading) else json_document.read(reading)
