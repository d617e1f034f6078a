"""A JSON document: an array of articles, an object that wraps one, or a single article. Big ones are streamed."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from zxell_assets.sources.columns import candidates, has_text, no_text_column
from zxell_assets.sources.json_cursor import UNPARSED, JsonCursor
from zxell_assets.sources.json_objects import HEAD_ROWS, check_start, records
from zxell_assets.sources.limits import MB
from zxell_assets.sources.nesting import DEPTH, flat_object
from zxell_assets.sources.reading import Item, Reading

# An object longer than this is walked key by key instead of being parsed whole.
WHOLE_CHARACTERS = 4 * MB
WRAPPER_KEYS = ("articles", "items", "documents", "posts", "entries", "records", "results", "data")


def read(reading: Reading) -> Iterator[Item]:
    values = _documents(JsonCursor(reading))
    head = list(islice(values, HEAD_ROWS))
    check_start(head, reading)
    yield from records(enumerate(chain(head, values), 1), reading)


def _documents(cursor: JsonCursor) -> Iterator[Any]:
    while cursor.peek():
        if cursor.peek() == "[":
            yield from cursor.elements()
        elif cursor.reading.whole_rows:
            yield cursor.value()
        elif (value := cursor.value(WHOLE_CHARACTERS)) is UNPARSED:
            yield from _walked(cursor, DEPTH)
        else:
            yield from _articles_in(value, cursor.reading, DEPTH) or [value]


def _is_article(value: Any, reading: Reading) -> bool:
    return isinstance(value, dict) and has_text(tuple(flat_object(value)), reading)


def _articles_in(value: Any, reading: Reading, depth: int) -> list[Any]:
    if isinstance(value, list):
        return value if any(_is_article(member, reading) for member in value[:HEAD_ROWS]) else []
    if not isinstance(value, dict) or depth < 0:
        return []
    if len(value) > 1 and has_text(tuple(value), reading) and (rows := _transposed(value)):
        return rows
    if _is_article(value, reading):
        # A wrapper may have a text of its own, such as a note on the export.
        wrapped = (_articles_in(value.get(key), reading, -1) for key in WRAPPER_KEYS)
        return next(filter(None, wrapped), [value])
    return [article for key, member in value.items() for article in _under(key, member, reading, depth)]


def _under(key: str, member: Any, reading: Reading, depth: int) -> list[Any]:
    found = _articles_in(member, reading, depth - 1)
    # In a map from id to article the key is the id, unless the article has its own.
    keyed = found and found[0] is member and "id" not in candidates(tuple(member), reading)
    return [{"id": key} | member] if keyed else found


def _transposed(columns: dict[str, Any]) -> list[Any]:
    """The rows of a table stored by column, as data frames write it; none if it is no such table."""
    shapes = {
        tuple(cells) if isinstance(cells, dict) else len(cells) if isinstance(cells, list) else None
        for cells in columns.values()
    }
    if len(shapes) > 1 or None in shapes:
        return []
    lists = [cells.values() if isinstance(cells, dict) else cells for cells in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def _walked(cursor: JsonCursor, depth: int) -> Iterator[Any]:
    """The articles in an object that is too big to hold."""
    reading, found = cursor.reading, False
    rest: dict[str, Any] = {}
    for _ in cursor.members("}"):
        key = cursor.value()
        if not isinstance(key, str) or not cursor.skip(":"):
            raise cursor.broken("Expecting a key and ':'", cursor.at)
        articles: Iterable[Any] = []
        if candidates([key], reading).keys() - {"channel"} or has_text(tuple(rest), reading):
            rest[key] = cursor.value()
        elif cursor.peek() == "[":
            members = cursor.elements()
            head = list(islice(members, HEAD_ROWS))
            if _articles_in(head, reading, 0):
                articles = chain(head, members)
            else:
                deque(members, maxlen=0)
        elif (value := cursor.value(WHOLE_CHARACTERS if depth else math.inf)) is UNPARSED:
            articles = _walked(cursor, depth - 1)
        else:
            articles = _under(key, value, reading, depth)
        for article in articles:
            found = True
            yield article
    if whole := _articles_in(rest, reading, 0):
        yield from whole
    elif not found and depth == DEPTH:
        raise no_text_column(list(rest), reading)
