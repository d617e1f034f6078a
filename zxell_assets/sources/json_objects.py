"""Articles from parsed JSON objects, whose keys may differ from one to the next."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import Any

import orjson

from zxell_assets.sources.columns import candidates, recognise
from zxell_assets.sources.limits import NESTING
from zxell_assets.sources.nesting import flat_object
from zxell_assets.sources.picking import Picker, picker
from zxell_assets.sources.reading import BadRow, Reading, Record
from zxell_assets.sources.values import invalid_bytes, unreadable_start

HEAD_ROWS = 200
TOO_DEEP = f"JSON nested deeper than the limit of {NESTING} levels"


def parse(line: bytes, row: int, reading: Reading) -> Any:
    """The value, or a BadRow."""
    value = _parsed(line, row, reading)
    return BadRow(row, TOO_DEEP, line) if is_too_deep(value) else value


def is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(NESTING + 1):
        containers = [each.values() if type(each) is dict else each for each in level if type(each) in (dict, list)]
        if not containers:
            return False
        level = list(chain.from_iterable(containers))
    return True


def _parsed(line: bytes, row: int, reading: Reading) -> Any:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:
        pass
    try:
        # Python itself writes NaN and lone surrogates, which orjson refuses. The latter are judged field by field.
        return json.loads(line.decode().lstrip("\ufeff").rstrip().removesuffix(","), strict=False)
    except UnicodeDecodeError as error:
        return BadRow(row, invalid_bytes(reading.settings.encoding), line[max(error.start - 100, 0) :])
    except RecursionError:
        return BadRow(row, TOO_DEEP, line)
    except ValueError:
        return BadRow(row, "invalid JSON", line)


def check_start(head: Iterable[Any], reading: Reading) -> None:
    """Refuse a file whose first values show no text column."""
    if reading.whole_rows:
        return
    values = [value for value in islice(head, HEAD_ROWS) if value not in (None, {}, [])]
    if objects := [flat_object(value) for value in values if isinstance(value, dict)]:
        recognise(list(dict.fromkeys(chain.from_iterable(objects))), reading)
    elif values and isinstance(values[0], list):
        raise reading.refusal("its rows are arrays, not objects", 'format = "snapshot", if it has those seven columns')
    elif values:
        first = values[0] if isinstance(values[0], BadRow) else BadRow(1, "not a JSON object", values[0])
        raise unreadable_start(first.reason, first.raw, reading)


def records(values: Iterable[tuple[int, Any]], reading: Reading) -> Iterator[Record | BadRow]:
    @lru_cache(maxsize=256)
    def picker_for(names: tuple[str, ...]) -> Picker | None:
        return picker(names, reading) if candidates(names, reading) else None

    for row, value in values:
        if isinstance(value, BadRow):
            yield value
        elif reading.whole_rows:
            yield Record(row, (), value)
        elif isinstance(value, dict):
            fields = flat_object(value)
            if pick := picker_for(tuple(fields)):
                yield pick(row, list(fields.values()))
            elif any(fields.values()):
                yield BadRow(row, "no known column", value)
        elif value not in (None, []):
            yield BadRow(row, "not a JSON object", value)
