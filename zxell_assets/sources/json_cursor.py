"""Taking JSON values one at a time from a file of any size."""

import codecs
import json
import math
import re
from collections.abc import Iterator
from typing import Any

from zxell_assets.sources import streams
from zxell_assets.sources.json_objects import TOO_DEEP, is_too_deep
from zxell_assets.sources.reading import Reading
from zxell_assets.sources.values import unreadable_start
from zxell_model.errors import BadInput

DECODER = json.JSONDecoder(strict=False)
NOT_SPACE = re.compile(r"[^ \t\r\n]")
UNDECODED = re.compile(r"[\udc80-\udcff]")
UNPARSED = object()


class JsonCursor:
    """A window on the text that slides along as the standard decoder takes values from it."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.blocks = codecs.iterdecode(streams.utf8_blocks(reading), "utf-8", "surrogateescape")
        self.text, self.at, self.lines_before = "", 0, 0

    def _widen(self) -> bool:
        streams.check_record_size(len(self.text) - self.at, self.reading)
        wider = streams.widened(self.text[self.at :], self.blocks)
        if wider is not None:
            self.lines_before += self.text.count("\n", 0, self.at)
            self.text, self.at = wider, 0
        return wider is not None

    def peek(self) -> str:
        while not (found := NOT_SPACE.search(self.text, self.at)):
            self.at = len(self.text)
            if not self._widen():
                return ""
        self.at = found.start()
        return found[0]

    def skip(self, character: str) -> bool:
        present = self.peek() == character
        self.at += present
        return present

    def value(self, longest_object: float = math.inf) -> Any:
        """The next value, or UNPARSED where it is an object that proves longer than asked for."""
        longest = longest_object if self.peek() == "{" else math.inf
        while True:
            try:
                value, end = DECODER.raw_decode(self.text, self.at)
                if is_too_deep(value):
                    raise self.broken(TOO_DEEP, self.at)
                # A number can be cut by the window's edge and still parse.
                if end < len(self.text) - 2 or not self._widen():
                    self.at = end
                    return value
            except json.JSONDecodeError as error:
                cut_short = error.msg.startswith("Unterminated") or error.pos > len(self.text) - 16
                if cut_short and len(self.text) - self.at > longest:
                    return UNPARSED
                if not cut_short or not self._widen():
                    raise self.broken(error.msg.removesuffix(" at"), error.pos) from None
            except (RecursionError, ValueError) as error:
                raise self.broken(TOO_DEEP if isinstance(error, RecursionError) else str(error), self.at) from None

    def members(self, closer: str) -> Iterator[None]:
        """Stop before each member of the array or object that starts here."""
        self.at += 1
        while not self.skip(closer):
            yield
            if not self.skip(",") and self.peek() != closer:
                raise self.broken(f"Expecting ',' or '{closer}'", self.at)

    def elements(self) -> Iterator[Any]:
        return (self.value() for _ in self.members("]"))

    def broken(self, cause: str, position: int) -> BadInput:
        if self.lines_before == 0 and position < 4:
            return unreadable_start(cause, self.text[:200].encode(errors="surrogateescape"), self.reading)
        line = self.lines_before + self.text.count("\n", 0, position) + 1
        if UNDECODED.search(self.text, max(position - 4, 0), position + 1):
            return self.reading.refusal(
                f"line {line} is not {self.reading.settings.encoding}", 'encoding = "cp932", or whichever it has'
            )
        return self.reading.refusal(f"its JSON is truncated or corrupt in line {line} ({cause})")
