"""Whitespace, control characters and NFC. One compiled pass also marks the few texts that need more work."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zxell_assets.kernels.columns import Bytes, Offsets, kernel, texts_of, utf8_of
from zxell_assets.project.source_settings import COLLECTED
from zxell_assets.steps.batch import Batch
from zxell_assets.steps.step import Rewrite, step

# What the pass saw in a text: the possible start of a tag, entity or dump; a character that NFC may change.
SYNTAX, COMPOSABLE = 1, 2
LAID_OUT = 4
"""Set by a later repair, on a text whose whitespace is as it should be."""

_PLAIN, _SPACE, _BREAK, _DROPPED, _OPENER, _UNSTABLE, _C1 = range(7)
_ALWAYS, _AFTER_SPACE = 1, 2
_ASTRAL = 0x10000
_PILE_OF_MARKS = re.compile(r"[^\w\s]{32,}")


# Controls other than tab, line feed and form feed; the soft hyphen; the byte order mark. For RE2 as well as `re`.
_INVISIBLE = "[\\x00-\\x08\\x0b\\r\\x0e-\\x1f\\x7f\xad\ufeff]"


@step(*COLLECTED)
def collapse_whitespace(batch: Batch) -> Iterator[Rewrite]:
    texts, batch.seen = tidy(batch.texts)
    yield Rewrite("whitespace", texts)


@step("prose", "markup")
def drop_invisible(batch: Batch) -> Iterator[Rewrite]:
    _, batch.seen = tidy(batch.texts)
    holds_any = np.asarray(pc.match_substring_regex(batch.texts, _INVISIBLE))
    yield Rewrite("whitespace", {row: without_invisible(text) for row, text in batch.strings(holds_any)})


@step(*COLLECTED)
def close_gaps(batch: Batch) -> Iterator[Rewrite]:
    """Those that other repairs have left."""
    edited = dict(batch.strings(batch.edited_rows & (batch.seen & LAID_OUT == 0)))
    tidied = tidy(pa.array(edited.values(), pa.large_string()))[0].to_pylist()
    yield Rewrite("whitespace", dict(zip(edited, tidied, strict=True)))


@step(*COLLECTED, "prose", "markup")
def compose(batch: Batch) -> Iterator[Rewrite]:
    """Last, since a dropped character may have kept two others apart."""
    texts = batch.strings(batch.edited_rows | (batch.seen & COMPOSABLE > 0))
    yield Rewrite("spelling", {row: composed for row, text in texts if (composed := nfc(text)) != text})


def without_invisible(text: str) -> str:
    return re.sub(_INVISIBLE, "", re.sub(r"\r\n?|\v", "\n", text))


def tidy(texts: pa.Array) -> tuple[pa.Array, Bytes]:
    """Texts with single spaces, single newlines and no control characters, and what was seen in each."""
    data, offsets = utf8_of(texts)
    out = np.empty(offsets[-1] - offsets[0], np.uint8)
    ends = np.zeros(len(offsets), np.int64)
    seen = np.zeros(len(texts), np.uint8)
    _tidy(data, offsets, _character_kinds(), _byte_stops(), out, ends, seen)
    return texts_of(out, ends), seen


def nfc(text: str) -> str:
    if unicodedata.is_normalized("NFC", text):
        return text
    return unicodedata.normalize("NFC", _PILE_OF_MARKS.sub(_in_canonical_order, text))


def _in_canonical_order(pile: re.Match[str]) -> str:
    """`unicodedata` orders combining marks by insertion sort, which is quadratic on a long pile of them."""
    decomposed = "".join(unicodedata.normalize("NFD", character) for character in pile[0])
    runs = groupby(decomposed, lambda character: unicodedata.combining(character) > 0)
    return "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)


def _kind_of(character: str) -> int:
    category = unicodedata.category(character)
    if category == "Zs":
        return _SPACE
    if category == "Cc":
        return _DROPPED if character < "\x80" else _C1
    return _PLAIN if category[0] != "M" and unicodedata.is_normalized("NFC", character) else _UNSTABLE


@cache
def _character_kinds() -> Bytes:
    """The kind of each code point; the last entry stands for all of those beyond U+FFFF."""
    kinds = np.array([*(_kind_of(chr(point)) for point in range(_ASTRAL)), _UNSTABLE], np.uint8)
    kinds[0x1161:0x11C3] = _UNSTABLE  # Hangul vowels and finals are letters, yet they compose.
    for kind, characters in (
        (_SPACE, "\t\u2581"),  # SentencePiece would decode U+2581 as a space.
        (_BREAK, "\n\r\v\f\u2028\u2029"),
        (_DROPPED, "\xad\u200b\u2060\ufeff"),
        (_OPENER, "<&{"),
    ):
        kinds[[ord(character) for character in characters]] = kind
    return kinds


@cache
def _byte_stops() -> Bytes:
    """When a byte ends a run of plain copying: never, if every character that begins with it is plain."""
    kinds = _character_kinds()
    stops = np.full(256, _ALWAYS, np.uint8)
    stops[:0x80] = kinds[:0x80] != _PLAIN
    stops[0x80:0xC0] = 0
    stops[0xC0:0xE0] = (kinds[:0x800] != _PLAIN).reshape(32, -1).any(axis=1)
    stops[0xE0:0xF0] = (kinds[:_ASTRAL] != _PLAIN).reshape(16, -1).any(axis=1)
    stops[32] = _AFTER_SPACE
    return stops


@kernel
def _tidy(
    data: Bytes, offsets: Offsets, kinds: Bytes, byte_stops: Bytes, out: Bytes, ends: Offsets, seen: Bytes
) -> None:
    # Unsigned positions spare each access numba's test for a negative index.
    one, two = np.uint64(1), np.uint64(2)
    write = np.uint64(0)
    for row in range(len(seen)):
        read, end, start = np.uint64(offsets[row]), np.uint64(offsets[row + 1]), write
        last: int | np.int64 = 10  # The last byte written; a text starts as a line does.
        while read < end:
            # Nearly all bytes are copied by this loop, which has no branch on spaces or on most letters.
            stops = _ALWAYS | _AFTER_SPACE if last <= 32 else _ALWAYS
            run = read
            while read < end and not byte_stops[data[read]] & stops:
                out[write] = copied = data[read]
                stops = _ALWAYS | _AFTER_SPACE if copied == 32 else _ALWAYS
                read += one
                write += one
            if read > run:
                last = np.int64(data[read - one])
            if read == end:
                break
            byte = np.int64(data[read])
            if byte < 0x80:
                point, size = byte, one
            elif byte < 0xE0:
                point, size = (byte & 31) << 6 | data[read + one] & 63, two
            elif byte < 0xF0:
                point, size = (byte & 15) << 12 | (data[read + one] & 63) << 6 | data[read + two] & 63, two + one
            else:
                point, size = np.int64(_ASTRAL), two + two
            kind = kinds[np.uint64(point)]
            if kind == _C1:
                kind = _PLAIN if _is_misread(data, offsets[row], np.int64(read), offsets[row + 1]) else _DROPPED
                if kind == _DROPPED and point == 0x85:
                    kind = _BREAK
            if kind == _SPACE:
                if last > 32:
                    out[write] = last = 32
                    write += one
            elif kind == _BREAK:
                if last != 10:
                    write -= np.uint64(last == 32)
                    out[write] = last = 10
                    write += one
            elif kind != _DROPPED:
                if kind != _PLAIN:
                    seen[row] |= SYNTAX if kind == _OPENER else COMPOSABLE
                out[write] = last = byte
                if size > one:
                    out[write + one] = data[read + one]
                if size > two:
                    out[write + two] = data[read + two]
                    out[write + size - one] = data[read + size - one]
                write += size
            read += size
        if write > start and last <= 32:
            write -= one
        ends[row + 1] = write


@kernel
def _is_misread(data: Bytes, start: np.int64, at: np.int64, end: np.int64) -> bool:
    """Whether the C1 control at `at` continues UTF-8 that was read as Latin-1: evidence for the mojibake detector."""
    for distance in (2, 4, 6):
        if at - distance < start or not 0xC2 <= data[at - distance] <= 0xC3:
            return False
        if data[at - distance] == 0xC3:
            lead = data[at - distance + 1] + 0x40
            if lead < 0xE0:
                return bool(distance == 2 and 0xC2 <= lead <= 0xDB)
            return bool(lead <= 0xF4 and (distance > 2 or (at + 2 < end and data[at + 2] == 0xC2)))
    return False
