"""A text's habits: which kinds of character it uses, and a sample of its words. No language is assumed."""

import numpy as np
import pyarrow as pa
from numba import int64, uint64
from numpy.typing import NDArray

from zxell_assets.kernels.characters import CLASSES, DIGIT, FIRST_KATAKANA, LOWER, SPACE, UNSPACED, UPPER, decode
from zxell_assets.kernels.columns import Bytes, Offsets, inner_kernel, kernel, utf8_of

CHARACTER_KINDS = ("letters", "accented", "capitals", "digits", "spaces", "stops", "commas", "symbols", "others")
"""Accented stands for all letters beyond ASCII. Others are line breaks, quotation marks and dashes, which are a
matter of house style."""
_LETTER, _ACCENTED, _CAPITAL, _DIGIT, _SPACE, _STOP, _COMMA, _SYMBOL, _OTHER = range(len(CHARACTER_KINDS))
# A fault runs through a text, so some stretches tell as much as all of it, at a cost that length does not raise.
WINDOWS, WINDOW_BYTES, WINDOW_WORDS = 4, 512, 56
BREAK = 0
"""Stands between two words of a sample that did not follow one another."""
PLAIN = 2
"""A bit of a word's hash, set unless it has a capital or a digit, or is long. The new words of sound text are names
and compounds, and hardly ever plain."""
_LONGEST_PLAIN = 6


def _kinds() -> Bytes:
    by_class = {SPACE: _SPACE, LOWER: _ACCENTED, UNSPACED: _ACCENTED, UPPER: _CAPITAL, DIGIT: _DIGIT}
    table = np.array([by_class.get(kind, _SYMBOL) for kind in range(CLASSES.max() + 1)], np.uint8)[CLASSES]
    table[ord("a") : ord("z") + 1] = _LETTER
    for kind, characters in (
        (_STOP, ".!?。！？।؟።"),
        (_COMMA, ",、，،"),
        (_OTHER, "\n'\"‘’‚“”„«»‹›「」『』-‐‑–—―:;()（）・…"),
    ):
        table[[ord(character) for character in characters]] = kind
    return table


_KINDS = _kinds()


def habits_of(texts: pa.Array) -> pa.Table:
    """A column of counts for each of CHARACTER_KINDS, and `words`: lists of hashes, in which case does not count."""
    counts = np.zeros((len(texts), len(CHARACTER_KINDS)), np.uint16)
    words, ends = np.empty(len(texts) * WINDOWS * (WINDOW_WORDS + 2), np.uint32), np.zeros(len(texts) + 1, np.int64)
    _sample(*utf8_of(texts), counts, words, ends)
    columns = dict(zip(CHARACTER_KINDS, counts.T, strict=True))
    return pa.table({**columns, "words": pa.LargeListArray.from_arrays(ends, words[: ends[-1]])})


@kernel
def _sample(
    data: Bytes, offsets: Offsets, counts: NDArray[np.uint16], words: NDArray[np.uint32], ends: Offsets
) -> None:
    filled = 0
    for row in range(len(counts)):
        first, size = offsets[row], offsets[row + 1] - offsets[row]
        windows = min(WINDOWS, size // (WINDOW_BYTES // 2) + 1)
        for window in range(windows):
            start, end = first + size * window // windows, first + size * (window + 1) // windows
            while start < end and data[start] >> 6 == 2:
                start += 1
            end = min(end, start + WINDOW_BYTES)
            filled = _read_window(data, start, end, start > first, end < first + size, counts[row], words, filled)
        ends[row + 1] = filled


@inner_kernel
def _read_window(
    data: Bytes,
    at: int,
    end: int,
    is_cut_before: bool,
    is_cut_after: bool,
    counts: NDArray[np.uint16],
    words: NDArray[np.uint32],
    filled: int,
) -> int:
    """A word that an edge may have cut is left out. Without spaces, any two letters side by side are a word."""
    word, full, skips = uint64(0), filled + WINDOW_WORDS, is_cut_before
    letter = length = 0
    while at < end and filled < full:
        character, width = decode(data, at)
        at, kind = at + width, _KINDS[uint64(character)]
        counts[kind] += 1
        is_unspaced = character >= 0xE00 and CLASSES[uint64(character)] == UNSPACED
        if kind <= _DIGIT and not is_unspaced:
            # All numbers are alike, since which ones a text has says nothing of its language.
            word = word * uint64(131) * uint64(kind != _DIGIT) + uint64(1 if kind == _DIGIT else character | 0x20)
            letter, length = 0, length + 1 + _LONGEST_PLAIN * (kind >= _CAPITAL)
            continue
        words[uint64(filled)], length = _hashed(word, length <= _LONGEST_PLAIN), 0
        filled, word, skips = filled + int64(word != 0 and not skips), uint64(0), False
        if is_unspaced and letter:
            is_plain = max(letter, character) < FIRST_KATAKANA
            words[uint64(filled)] = _hashed(uint64(letter << 16 | character), is_plain)
            filled += 1
        letter = character * is_unspaced
    if word and not (skips or is_cut_after):
        words[filled], filled = _hashed(word, length <= _LONGEST_PLAIN), filled + 1
    while at < end:
        character, width = decode(data, at)
        counts[_KINDS[uint64(character)]] += 1
        at += width
    words[filled] = BREAK
    return filled + 1


@inner_kernel
def _hashed(word: np.uint64, is_plain: bool) -> np.uint32:
    """Never BREAK."""
    return np.uint32(word * uint64(0x9E3779B97F4A7C15) >> uint64(34) << uint64(2) | uint64(1 + PLAIN * is_plain))
