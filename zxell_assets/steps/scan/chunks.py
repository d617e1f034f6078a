"""Cutting a text into chunks between spaces, and telling words from numbers, links and a machine's syntax.

No format is recognised as such. What gives machine text away in any format is characters side by side that prose
never puts together.
"""

import numpy as np
from numba import uint64
from numpy.typing import NDArray

from zxell_assets.kernels.characters import (
    CLASSES,
    DIGIT,
    FIRST_KATAKANA,
    GARBLED,
    LOWER,
    PUNCTUATION,
    SPACE,
    SYMBOL,
    UNSPACED,
    UPPER,
    decode,
)
from zxell_assets.kernels.columns import Bytes, bytes_before, inner_kernel
from zxell_assets.kernels.intrinsics import LANES, lanes_within, lowest_bit
from zxell_assets.steps.scan.function_words import is_function_word

WORD, FILLER, NUMBER, LINK, CODE, BLOB, SYNTAX = range(7)
"""CODE could stand in prose now and then; SYNTAX hardly ever does."""
STARTS_LINE, ENDS_SENTENCE, STARTS_LOWER, STARTS_UPPER, IS_UNSPACED, HAS_AT = (1 << bit for bit in range(6))
ODD_LETTERS, LOST_LETTERS, HOLDS_FULL_STOP = (1 << bit for bit in range(6, 9))
FULL_STOP_AFTER_WORD = 1 << 9
"""As opposed to one after an abbreviation or a number."""

CHUNK = np.dtype([("start", "i4"), ("end", "i4"), ("kind", "u1"), ("marks", "u2"), ("function_words", "u2")], True)
type Chunks = NDArray[np.void]

_LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
_DIGITS = "0123456789"
_LONGEST_WORD = 48
_LONGEST_RECORD = 200
# No table of results has this many figures in a row without a name between them.
_MOST_FIGURES = 40


def _pair_kinds() -> Bytes:
    table = np.zeros((128, 128), np.uint8)

    def mark(kind: int, firsts: str, seconds: str) -> None:
        table[np.ix_(list(firsts.encode()), list(seconds.encode()))] = kind

    anything = "".join(map(chr, range(32, 127)))
    mark(CODE, anything, "{}=\\_<>^~`")
    mark(CODE, _LETTERS, "([|$@#*")
    mark(CODE, ";|", _LETTERS + _DIGITS + "\"'")
    mark(CODE, ":", _LETTERS + "#\"'[(:")
    mark(CODE, "(", ")($&")
    mark(SYNTAX, "(", ":")
    mark(CODE, "&|", "&|")
    mark(CODE, ")", ")")
    mark(SYNTAX, "<", "<")
    mark(CODE, "]", "[(")
    mark(SYNTAX, "{", "\"'{%:\\")
    mark(SYNTAX, "\"'];}%", "}")
    mark(SYNTAX, "}", ",;])")
    mark(SYNTAX, ":=)>", "{")
    mark(SYNTAX, "=", "\"'[")
    mark(SYNTAX, "\"']", "=")
    mark(SYNTAX, "\\", "\"'/\\" + _LETTERS)
    mark(SYNTAX, "<[", "/")
    mark(SYNTAX, "<", "!?")
    mark(SYNTAX, '/"', ">")
    mark(SYNTAX, "[", "[{")
    mark(SYNTAX, "]", "]")
    mark(SYNTAX, "&", "#")
    return table


def _byte_set(characters: str) -> NDArray[np.bool_]:
    table = np.zeros(256, np.bool_)
    table[list(characters.encode())] = True
    return table


_PAIR_KINDS = _pair_kinds()
_LAST_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)
_IS_LOWER, _IS_LETTER = _byte_set(_LETTERS[:26]), _byte_set(_LETTERS)
_IS_QUOTE, _IS_PLAIN_END = _byte_set("\"'"), _byte_set(",.")
_IS_KEY = _byte_set(_LETTERS + _DIGITS + "_-.@")
_ENDS_SENTENCE = np.isin(np.arange(0x10000), [ord(mark) for mark in ".!?。！？．।॥؟۔։።။។"])


@inner_kernel
def cut_into_chunks(data: Bytes, start: int, end: int, language: int, chunks: Chunks) -> int:
    """Fills `chunks` with places counted from `start`, and returns how many there are."""
    count, at, marks, figures, last_word, has_code = 0, start, STARTS_LINE, 0, 0, False
    while at < end:
        byte = data[uint64(at)]
        if byte <= 0x20:
            marks |= STARTS_LINE * (byte == 0x0A)
            at += 1
            continue
        first, key, kind, hits = at, uint64(0), WORD, 0
        # Most chunks are plain words, and need no closer look.
        if _IS_LETTER[byte]:
            at = _after_small_letters(data, at + 1, end)
            while at + 1 < end and _goes_on(data[uint64(at)], data[uint64(at + 1)]):
                at = _after_small_letters(data, at + 2, end)
            key = (bytes_before(data, at) | uint64(0x2020202020202020)) & _LAST_BYTES[uint64(min(at - first, 8))]
            at += (at < end) & _IS_PLAIN_END[data[uint64(min(at, end - 1))]]
        if first < at <= first + _LONGEST_WORD and (at == end or data[uint64(at)] <= 0x20):
            marks |= STARTS_UPPER >> (byte >> 5 & 1)
            if data[uint64(at - 1)] == 0x2E:
                marks |= ENDS_SENTENCE | FULL_STOP_AFTER_WORD * (at - first > (4 if byte >= 0x61 else 6))
            hits = is_function_word(key, language)
        elif CLASSES[decode(data, first)[0]] == UNSPACED:
            at, hits = _unspaced_run(data, first, end, language)
            marks |= IS_UNSPACED
        else:
            at, kind, more_marks, key = _inspect(data, first, end)
            marks |= more_marks
            hits = is_function_word(key, language)
            if marks & STARTS_LINE and kind < SYNTAX and _opens_a_record(data, first, at, end):
                kind = SYNTAX
            elif marks & STARTS_LINE and kind < CODE and _is_bracketed_name(data, first, at):
                kind = CODE
            elif at - first == 2 and count and data[first] == 0x3D and _closes_a_key(data[max(start, first - 2)]):
                kind = SYNTAX
        chunk = chunks[count]
        chunk.start, chunk.end, chunk.marks, chunk.function_words = first - start, at - start, marks, min(hits, 0xFFFF)
        chunk.kind = kind
        count, marks = count + 1, 0
        # Short words that hexadecimal could spell do not interrupt figures.
        if (kind == WORD) & ((at - first > 2) | (hits > 0) | (byte | 0x20 > 0x66)):
            figures, last_word = 0, count
            continue
        figures += (kind == NUMBER) * max(1, (at - first) // 4) + (kind == FILLER) * (
            1 + (at - first) // 4 * (byte >= 0xF0)
        )
        has_code |= kind in (CODE, SYNTAX)
        if figures > _MOST_FIGURES:
            for earlier in range(last_word, count):
                chunks[earlier].kind = max(chunks[earlier].kind, BLOB)
            last_word = count
    if has_code:
        _mute_lines_of_code(chunks[:count])
    return count


@inner_kernel
def _after_small_letters(data: Bytes, at: int, end: int) -> int:
    """Many bytes at a time, which spares a branch on the end of the word that no processor can predict."""
    if at + LANES <= end:
        count: int = lowest_bit(~lanes_within(data, at, 0x61, 0x7A))
        if count < LANES:
            return at + count
    while at < end and _IS_LOWER[data[uint64(at)]]:
        at += 1
    return at


@inner_kernel
def _mute_lines_of_code(chunks: Chunks) -> None:
    """In a short line that has code and ends no sentence, the words are keywords and values, and no sign of prose."""
    first = code_bytes = 0
    for at in range(len(chunks)):
        code_bytes += (chunks[at].kind in (CODE, SYNTAX)) * (chunks[at].end - chunks[at].start + 4)
        if at + 1 == len(chunks) or chunks[at + 1].marks & STARTS_LINE:
            size = chunks[at].end - chunks[first].start
            if size <= min(_LONGEST_RECORD, 4 * code_bytes) and not chunks[at].marks & ENDS_SENTENCE:
                for chunk in chunks[first : at + 1]:
                    chunk.kind = FILLER if chunk.kind == WORD and not chunk.marks & IS_UNSPACED else chunk.kind
            first, code_bytes = at + 1, 0


@inner_kernel
def _is_bracketed_name(data: Bytes, first: int, end: int) -> bool:
    """As in `[user]` or `(user`."""
    return bool(
        end - first > 2
        and data[first] in (0x28, 0x5B)
        and _IS_LOWER[data[first + 1]]
        and not _IS_PLAIN_END[data[end - 1]]
    )


@inner_kernel
def _closes_a_key(byte: int) -> bool:
    return bool(byte == 0x5D or _IS_QUOTE[byte])


@inner_kernel
def _goes_on(byte: int, following: int) -> bool:
    """An accented small letter, or an apostrophe or hyphen before a small letter."""
    return bool((byte == 0xC3 and following >= 0x9F) or (byte in (0x27, 0x2D) and _IS_LOWER[following]))


@inner_kernel
def _unspaced_run(data: Bytes, at: int, end: int, language: int) -> tuple[int, int]:
    hits = 0
    while at < end:
        character, width = decode(data, at)
        if CLASSES[character] != UNSPACED:
            break
        key = uint64(data[uint64(at)]) << uint64(16) | uint64(data[uint64(at + 1)]) << uint64(8) | data[uint64(at + 2)]
        hits += is_function_word(key | uint64(0x202020), language) & (character < FIRST_KATAKANA)
        at += width
    return at, hits


@inner_kernel
def _inspect(data: Bytes, first: int, end: int) -> tuple[int, int, int, np.uint64]:
    """Where the chunk ends, its kind and marks, and its key as a function word."""
    at, kind, marks, key = first, WORD, 0, uint64(0)
    letters = digits = switches = dots = octets = colons = commas = slashes = run = longest = 0
    previous, previous_class, is_link, glued = 0x20, SPACE, False, False
    while at < end:
        character, width = decode(data, at)
        this = CLASSES[character]
        # Full-width punctuation parts chunks as a space does.
        if at > first and (
            this in (SPACE, UNSPACED) or (this == PUNCTUATION and character >= 0x3000 and letters + digits)
        ):
            break
        if character < 0x80 and previous < 0x80:
            kind = max(kind, _PAIR_KINDS[previous, character])
            is_link |= previous == 0x2F and character == 0x2F and at > first + 1 and data[at - 2] == 0x3A
            slashes += previous == 0x2F and this == LOWER
            # A value right after a quoted key, or a quoted item right after another.
            if at > first + 1 and previous in (0x3A, 0x2C) and _IS_QUOTE[data[at - 2]] and this != PUNCTUATION:
                kind = max(kind, CODE)
            elif at > first + 1 and previous in (0x3A, 0x2C) and _IS_QUOTE[data[at - 2]] and _IS_QUOTE[character]:
                kind = SYNTAX
        if this == GARBLED or (character >= 0x80 and _is_odd_pair(previous, previous_class, character, this)):
            marks |= ODD_LETTERS
        elif previous == 0x3F and (character == 0x3F or (this == LOWER and not slashes)):
            marks |= LOST_LETTERS
        if this in (LOWER, UPPER, DIGIT):
            if not letters + digits:
                marks |= STARTS_LOWER * (this == LOWER) | STARTS_UPPER * (this == UPPER)
            # Collectors that drop line breaks glue one sentence to the next.
            glued |= bool(marks & ENDS_SENTENCE) and this == UPPER and run > 2
            marks &= ~ENDS_SENTENCE
            letters, digits = letters + (this != DIGIT), digits + (this == DIGIT)
            switches += LOWER <= previous_class <= DIGIT and this != previous_class and previous_class + this != 3
            switches += previous_class == LOWER and this == UPPER
            dots += previous == 0x2E and this != DIGIT and run > 1
            octets += previous == 0x2E and this == DIGIT
            colons += previous == 0x3A and this == DIGIT
            commas += previous in (0x2C, 0x25) and (this != DIGIT or letters > 0 or digits > 15 or previous == 0x25)
            run = run + 1 if LOWER <= previous_class <= DIGIT else 1
            longest = max(longest, run)
            for place in range(at, at + width):
                key = key << uint64(8) | uint64(data[uint64(place)] | 0x20)
        elif _ENDS_SENTENCE[character]:
            marks |= ENDS_SENTENCE
        elif character == 0x40 and at > first:
            marks |= HAS_AT
        previous, previous_class, at = character, this, at + width
    # As in `/usr` or `/Type`.
    is_option = letters > 1 and data[first] == 0x2F
    if kind == SYNTAX and _is_lone_tag(data, first, at):
        kind = CODE
    elif _is_quoted_key(data, first, at):
        kind = SYNTAX
    elif kind < SYNTAX:
        if (is_link or marks & HAS_AT) and at - first < 600 and commas < 3:
            kind = LINK
        elif data[first] in (0x23, 0x40) and letters and kind == WORD and longest < _LONGEST_WORD:
            kind = FILLER  # a hashtag or a handle
        elif (
            longest > _LONGEST_WORD
            or (switches >= 4 and 4 * switches >= letters + digits)
            or digits > 24
            or (at - first > _LONGEST_WORD * 2 and not letters)
        ):
            kind = BLOB
        elif dots >= 2 or commas >= 2 or max(octets, colons, switches) >= 3 or slashes >= 2 or is_option:
            kind = CODE
        elif kind == WORD and (digits or not letters):
            kind = NUMBER if digits else FILLER
    return at, kind, marks | HOLDS_FULL_STOP * (glued and kind == WORD), key


@inner_kernel
def _is_odd_pair(previous: int, previous_class: int, character: int, this: int) -> bool:
    """Whether a character beyond ASCII follows what it would hardly follow in a real word."""
    if previous < 0x80:
        return previous_class == LOWER and this == UPPER
    is_letter, after_letter = this in (LOWER, UPPER), previous_class in (LOWER, UPPER)
    if is_letter and after_letter:
        return previous_class == LOWER and this == UPPER
    symbols = SYMBOL in (np.int64(previous_class), np.int64(this)) and max(previous, character) < 0x25A0
    return symbols or (0xC2 <= previous <= 0xE3 and previous_class == UPPER) or previous in (0xE2, 0xE3, 0x201A)


@inner_kernel
def _is_quoted_key(data: Bytes, first: int, end: int) -> bool:
    """As in `"type":`. Prose puts a colon after a quotation too, but starts it with a capital."""
    if end - first < 4 or not _IS_QUOTE[data[first]] or data[end - 1] != 0x3A or data[end - 2] != data[first]:
        return False
    return not 0x41 <= data[first + 1] <= 0x5A and _is_key(data, first + 1, end - 2)


@inner_kernel
def _is_lone_tag(data: Bytes, first: int, end: int) -> bool:
    """As in "the log ended with </s>, twice": a tag that is spoken of, not one that wraps text."""
    end -= _IS_PLAIN_END[data[end - 1]]
    return bool(end - first > 3 and data[first] == 0x3C and data[end - 1] == 0x3E and _is_key(data, first + 2, end - 1))


@inner_kernel
def _is_key(data: Bytes, first: int, end: int) -> bool:
    while first < end and _IS_KEY[data[first]]:
        first += 1
    return first >= end


@inner_kernel
def _opens_a_record(data: Bytes, first: int, after: int, end: int) -> bool:
    """A line that starts with a lower-case key and a colon, or with a time to the second as in a log."""
    if data[after - 1] == 0x3A and _IS_LOWER[data[first]]:
        line_end = after
        while line_end < min(end, first + _LONGEST_RECORD) and data[line_end] != 0x0A:
            line_end += 1
        # The speakers of a chat are lower-case too, but they speak in sentences.
        is_speech = (
            line_end == first + _LONGEST_RECORD or _ENDS_SENTENCE[data[line_end - 1]] or data[line_end - 1] == 0x9D
        )
        return not is_speech and _is_key(data, first, after - 1)
    if CLASSES[data[first]] != DIGIT and data[first] != 0x5B and after - first != 3:
        return False
    for at in range(first + 2, min(first + 20, end - 5)):
        if data[at] == 0x0A:
            break
        if data[at] == 0x3A and data[at + 3] == 0x3A and (at > first + 8 or data[min(at + 6, end - 1)] in (0x2C, 0x2E)):
            # A name before the time is a row of race results, not a date.
            letters = 0
            for place in range(first + 4, at):
                letters += _IS_LOWER[data[place]]
            return bool(not letters and CLASSES[data[at - 2]] == DIGIT and CLASSES[data[at + 5]] == DIGIT)
    return False
