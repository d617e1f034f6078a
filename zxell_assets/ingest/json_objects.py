"""Articles from parsed JSON objects, whose keys may differ from one to the next."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import orjson

from zxell_assets.ingest.columns import candidates, has_text, picker, recognise
from zxell_assets.ingest.limits import NESTING
from zxell_assets.ingest.nesting import flat_object
from zxell_assets.ingest.reading import BadRow, Reading, Record
from zxell_assets.ingest.values import invalid_bytes

HEAD_ROWS = 200
KNOWN_SHAPES = 1_000


def parse(line: bytes, row: int, reading: Reading) -> Any:
    """The value, or a BadRow."""
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:
        pass
    try:
        # Python itself writes NaN and lone surrogates, which orjson refuses. The latter are judged field by field.
        return json.loads(line.decode().lstrip("\ufeff"), strict=False)
    except UnicodeDecodeError as error:
        return BadRow(row, invalid_bytes(reading.settings.encoding), line[max(error.start - 100, 0) :])
    except RecursionError:
        return BadRow(row, f"JSON nested deeper than the limit of {NESTING} levels", line)
    except ValueError:
        return BadRow(row, "invalid JSON", line)


class Objects:
    """Maps the objects of one file. Its first ones must show a text column."""

    def __init__(self, reading: Reading, head: Iterable[Any]) -> None:
        self.reading = reading
        self.pickers: dict[tuple[str, ...], Any] = {}
        values = [value for value in islice(head, HEAD_ROWS) if value not in (None, {}, [])]
        objects = [flat_object(value) for value in values if isinstance(value, dict)]
        if values and not objects:
            reason = values[0].reason if isinstance(values[0], BadRow) else "not a JSON object"
            raise reading.refusal(f"no article can be read from its start: {reason}", self._mend(values[0]))
        names = list(dict.fromkeys(chain.from_iterable(objects)))
        if objects:
            recognise(names, reading)
        self.description_is_text = bool(objects) and not has_text(names, reading)

    @staticmethod
    def _mend(value: object) -> str:
        if isinstance(value, BadRow) and isinstance(value.raw, bytes) and b"\0" in value.raw:
            return 'encoding = "utf-16"'
        return "the right format or encoding"

    def positions(self, names: Iterable[str]) -> dict[str, list[int]]:
        found = dict(candidates(tuple(names), self.reading))
        if self.description_is_text and "content" not in found and "description" in found:
            found["content"] = found.pop("description")
        return found

    def records(self, values: Iterable[tuple[int, Any]]) -> Iterator[Record | BadRow]:
        for row, value in values:
            if isinstance(value, BadRow):
                yield value
            elif isinstance(value, dict):
                fields = flat_object(value)
                shape = tuple(fields)
                if shape not in self.pickers:
                    if len(self.pickers) > KNOWN_SHAPES:
                        self.pickers.clear()
                    found = {ours: indexes[0] for ours, indexes in self.positions(shape).items()}
                    self.pickers[shape] = picker(found) if found else None
                if pick := self.pickers[shape]:
                    yield Record(row, pick(fields.values()))
                elif any(fields.values()):
                    yield BadRow(row, "no known column", value)
            elif value not in (None, []):
                yield BadRow(row, "not a JSON object", value)
