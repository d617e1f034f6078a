"""A snapshot folder: feed_items.jsonl.gz with an array on each line, and channels.json with their languages."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from zxell_assets.sources import streams
from zxell_assets.sources.columns import recognise
from zxell_assets.sources.formats import json_layouts
from zxell_assets.sources.json_cursor import JsonCursor
from zxell_assets.sources.json_objects import parse
from zxell_assets.sources.picking import picker
from zxell_assets.sources.reading import BadRow, Item, Reading
from zxell_model.errors import BadInput

COLUMNS = ("id", "channel_id", "link", "title", "description", "content_text", "pub_date")
OBJECTS = re.compile(rb"[\s\[]*+\{")
ONE_ARRAY = re.compile(rb"\s*+\[\s*+\[")


def read(reading: Reading) -> Iterator[Item]:
    head = streams.head(reading)
    if OBJECTS.match(head):
        yield from json_layouts.read(reading)
        return
    languages = _languages(reading)
    recognise(names := (*COLUMNS, "language") if languages else COLUMNS, reading)
    pick = picker(names, reading)
    for row, values in _one_array(reading) if ONE_ARRAY.match(head) else _lines(reading):
        if isinstance(values, BadRow):
            yield values
        elif isinstance(values, list) and len(values) == len(COLUMNS):
            yield pick(row, (*values, languages.get(str(values[1]))))
        else:
            yield BadRow(row, f"not an array of the snapshot's {len(COLUMNS)} columns", values)


def _lines(reading: Reading) -> Iterator[tuple[int, Any]]:
    return ((row, parse(line, row, reading)) for row, line in enumerate(streams.lines(reading), 1) if line.strip())


def _one_array(reading: Reading) -> Iterator[tuple[int, Any]]:
    cursor = JsonCursor(reading)
    cursor.peek()
    yield from enumerate(cursor.elements(), 1)
    if cursor.peek():
        raise cursor.broken("Extra data", cursor.at)


def _languages(reading: Reading) -> dict[str, Any]:
    path = Path(reading.origin.path).with_name("channels.json")
    languages = parse(path.read_bytes(), 1, reading) if path.exists() else {}
    if not isinstance(languages, dict) or not all(isinstance(tag, str | None) for tag in languages.values()):
        name = Path(reading.origin.name).with_name(path.name)
        raise BadInput(f'{name}: it is not a JSON map from channel id to language, such as {{"7": "en-us"}}')
    return languages
