"""The values of a dump's rows, gathered as columns. A compiled loop takes the rows that hold only plain values."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numba import uint64
from numpy.typing import NDArray

from zxell_assets.kernels.columns import Bytes, Offsets, inner_kernel
from zxell_assets.sources.limits import MB

_FULL_BYTES, _FULL_ROWS = 2 * MB, 8_192
_HEXADECIMAL = re.compile(rb"0x((?:[0-9A-Fa-f]{2})++)|[xX]'((?:[0-9A-Fa-f]{2})++)'")
_MEANINGS = np.frombuffer(bytes(range(256)).translate(bytes.maketrans(b"0bnrtZ", b"\0\b\n\r\t\x1a")), np.uint8)
# They escape only in a pattern, so elsewhere their backslash stays.
_PERCENT, _UNDERSCORE = b"%_"
_QUOTE, _BACKSLASH, _OPENING, _CLOSING, _COMMA, _SEMICOLON, _SPACE = b"'\\(),; "
_IN_A_NUMBER = np.isin(np.arange(256), list(b"0123456789.-+eE"))
_NULL = np.frombuffer(b"NULL", np.uint8)
_NOT_PLAIN = -1


class Cells:
    def __init__(self, names: Sequence[str]) -> None:
        self.names, self._count = names, 0
        self._data = np.empty(0, np.uint8)
        self._ends = np.zeros(_FULL_ROWS * len(names) + 1, np.int64)
        self._is_null = np.zeros(_FULL_ROWS * len(names), np.bool_)

    @property
    def rows(self) -> int:
        return self._count // len(self.names)

    @property
    def is_full(self) -> bool:
        return self.rows == _FULL_ROWS or self._ends[self._count] >= _FULL_BYTES

    def add_plain_rows(self, text: bytes, at: int) -> tuple[int, bool]:
        """As many as follow and fit. Returns where they end, and whether their statement does."""
        self._make_room(len(text) - at)
        arrays = self._data, self._ends, self._is_null
        at, self._count, ended = _plain_rows(np.frombuffer(text, np.uint8), at, len(self.names), *arrays, self._count)
        return at, ended

    def add(self, literals: Sequence[bytes]) -> None:
        self._make_room(sum(map(len, literals)))
        for literal in literals:
            start = end = int(self._ends[self._count])
            self._is_null[self._count] = literal.upper() == b"NULL"
            hexadecimal = _HEXADECIMAL.fullmatch(literal)
            if literal.endswith(b"'") and not hexadecimal:
                _, end = _string(np.frombuffer(literal + b",", np.uint8), literal.index(b"'") + 1, self._data, start)
            else:
                value = bytes.fromhex((hexadecimal[1] or hexadecimal[2]).decode()) if hexadecimal else literal
                end += len(value)
                self._data[start:end] = np.frombuffer(value, np.uint8)
            self._count += 1
            self._ends[self._count] = end

    def taken(self) -> pa.Table:
        """The rows so far, as bytes. It is then empty."""
        count, self._count, width = self._count, 0, len(self.names)
        buffers = map(pa.py_buffer, (np.packbits(~self._is_null[:count], bitorder="little"), self._ends, self._data))
        cells = pa.Array.from_buffers(pa.large_binary(), count, list(buffers))
        return pa.table([cells.take(np.arange(column, count, width)) for column in range(width)], self.names)

    def _make_room(self, size: int) -> None:
        if (used := self._ends[self._count]) + size > len(self._data):
            self._data, earlier = np.empty(2 * (used + size), np.uint8), self._data
            self._data[:used] = earlier[:used]


@inner_kernel
def _string(text: Bytes, at: int, data: Bytes, used: int) -> tuple[int, int]:
    """From after its opening quote to after its closing one, which something must follow."""
    while at + 1 < len(text):
        byte = text[uint64(at)]
        at += 1
        if byte == _BACKSLASH:
            byte, at = _MEANINGS[text[at]], at + 1
            if byte in (_PERCENT, _UNDERSCORE):
                data[used], used = _BACKSLASH, used + 1
        elif byte == _QUOTE:
            if text[at] != _QUOTE:
                return at, used
            at += 1
        data[uint64(used)] = byte
        used += 1
    return _NOT_PLAIN, used


@inner_kernel
def _next_mark(text: Bytes, at: int) -> tuple[int, int]:
    """The byte after any spaces, or 0, and the place after it."""
    while at < len(text) and text[at] <= _SPACE:
        at += 1
    return int(text[at]) if at < len(text) else 0, at + 1


@inner_kernel
def _value(text: Bytes, at: int, data: Bytes, used: int) -> tuple[int, int, bool]:
    """A string, a number or NULL. Returns where it ends in both, and whether it is NULL."""
    mark, at = _next_mark(text, at)
    if mark == _QUOTE:
        at, used = _string(text, at, data, used)
        return at, used, False
    start = at = at - 1
    while at < len(text) and at - start < len(_NULL) and text[at] == _NULL[at - start]:
        at += 1
    if at > start:
        return at if at - start == len(_NULL) else _NOT_PLAIN, used, True
    while at < len(text) and _IN_A_NUMBER[text[at]]:
        data[used], used, at = text[at], used + 1, at + 1
    return at if at > start else _NOT_PLAIN, used, False


@inner_kernel
def _plain_rows(
    text: Bytes, row_start: int, width: int, data: Bytes, ends: Offsets, is_null: NDArray[np.bool_], count: int
) -> tuple[int, int, bool]:
    while count + width <= len(is_null) and ends[count] < _FULL_BYTES:
        mark, at = _next_mark(text, row_start)
        for cell in range(count, count + width):
            if mark != (_OPENING if cell == count else _COMMA):
                return row_start, count, False
            at, ends[cell + 1], is_null[cell] = _value(text, at, data, ends[cell])
            if at == _NOT_PLAIN:
                return row_start, count, False
            mark, at = _next_mark(text, at)
        following, at = _next_mark(text, at)
        if mark != _CLOSING or following not in (_COMMA, _SEMICOLON):
            return row_start, count, False
        row_start, count = at, count + width
        if following == _SEMICOLON:
            return row_start, count, True
    return row_start, count, False
