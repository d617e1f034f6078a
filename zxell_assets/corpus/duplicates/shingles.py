"""Texts as overlapping runs of words, and two small fingerprints made from them.

Case and punctuation are ignored; digits, accents and voicing marks are not. Where a script has no spaces, each letter
is a unit of its own and counts as half a word.
"""

import numpy as np
import pyarrow as pa
from numba import int64, uint64
from numpy.typing import NDArray

from zxell_assets.kernels.characters import CLASSES, DIGIT, LOWER, UNSPACED, decode
from zxell_assets.kernels.columns import Bytes, Offsets, inner_kernel, kernel, utf8_of
from zxell_assets.kernels.hashing import Hashes

IS_LETTER, IS_NUMBER = 1, 2
"""A unit is a hash with these two flags in its lowest bits."""
SIGNATURE_BYTES = 64
# A shingle is a sum of shifted units: shifting by 13 bits forgets a word after five, by 7 a letter after ten.
WORD_SHIFT, LETTER_SHIFT = 13, 7
# The sketch holds the least shingle of every window, so texts that share 16 words in a row share one of its entries.
_WINDOW = 12

_BASE = 131
_UNSET = np.uint64(2**64 - 1)
# For each byte: whether it ends a word, the factor and the term that it gives the word's hash, and the word's flags.
_ASCII = np.array(
    [
        (0, _BASE, ord(letter.lower()) << 2, IS_NUMBER * letter.isdigit()) if letter.isalnum() else (1, 0, 0, 0)
        for letter in map(chr, range(128))
    ],
    np.uint64,
).T.copy()
_MULTIPLIER = 0x9E3779B97F4A7C15


def fingerprint_tables(texts: pa.Array) -> tuple[pa.Table, pa.Table]:
    """MinHash signatures, which find near-copies, and winnowed sketches, which find a text inside another."""
    signatures, sketches, offsets = _fingerprints(*utf8_of(texts))
    column = pa.FixedSizeBinaryArray.from_buffers(
        pa.binary(SIGNATURE_BYTES), len(texts), [None, pa.py_buffer(signatures)]
    )
    return pa.table({"signature": column}), pa.table({"sketch": pa.LargeListArray.from_arrays(offsets, sketches)})


@inner_kernel
def read_units(data: Bytes, start: int, end: int, units: Hashes) -> int:
    """Fills `units`, which needs a place more than the text has bytes, and returns how many there are."""
    count, word, flags, at = uint64(0), uint64(0), uint64(0), uint64(start)
    while at < uint64(end):
        if data[at] < 0x80:
            # No branch on the end of a word, which no processor can predict.
            byte = data[at]
            units[count] = word | flags
            count += uint64(word != 0) & _ASCII[0, byte]
            word, flags = word * _ASCII[1, byte] + _ASCII[2, byte], _ASCII[3, byte]
            at += uint64(1)
            continue
        character, width = decode(data, int64(at))
        at += uint64(width)
        kind = CLASSES[character]
        if LOWER <= kind <= DIGIT:
            word, flags = word * uint64(_BASE) + uint64(character << 2), uint64(IS_NUMBER * (kind == DIGIT))
            continue
        units[count] = word | flags
        count, word = count + uint64(word != 0), uint64(0)
        if kind == UNSPACED:
            units[count] = uint64(character << 2 | IS_LETTER)
            count += uint64(1)
    units[count] = word | flags
    total: int = int64(count) + (word != 0)
    return total


@inner_kernel
def extend(shingle: np.uint64, unit: np.uint64, word_shift: int, letter_shift: int) -> np.uint64:
    shift = letter_shift if unit & uint64(IS_LETTER) else word_shift
    scrambled = unit * uint64(_MULTIPLIER)
    extended: np.uint64 = (shingle << uint64(shift)) + (scrambled ^ scrambled >> uint64(32))
    return extended


@inner_kernel
def spread(shingle: np.uint64) -> np.uint64:
    """Never zero, which marks a free slot."""
    mixed = (shingle ^ shingle >> uint64(31)) * uint64(_MULTIPLIER)
    result: np.uint64 = mixed ^ mixed >> uint64(29) | uint64(1)
    return result


@kernel
def _fingerprints(data: Bytes, offsets: Offsets) -> tuple[Bytes, NDArray[np.uint32], Offsets]:
    longest = 0
    for row in range(len(offsets) - 1):
        longest = max(longest, offsets[row + 1] - offsets[row])
    signatures = np.zeros((len(offsets) - 1, SIGNATURE_BYTES), np.uint8)
    sketches, ends = np.empty(offsets[-1] - offsets[0] + 1, np.uint32), np.zeros(len(offsets), np.int64)
    units, least = np.empty(longest + _WINDOW, np.uint64), np.empty(longest + SIGNATURE_BYTES, np.uint64)
    for row in range(len(signatures)):
        count = read_units(data, offsets[row], offsets[row + 1], units)
        shingle = uint64(0)
        for at in range(count):
            shingle = extend(shingle, units[at], WORD_SHIFT, LETTER_SHIFT)
            units[at] = spread(shingle)
        ends[row + 1] = ends[row]
        if count:
            _sign(units[:count], least, signatures[row])
            ends[row + 1] = _winnow(units, count, least, sketches, ends[row])
    return signatures, sketches[: ends[-1]], ends


@inner_kernel
def _sign(shingles: Hashes, least: Hashes, signature: Bytes) -> None:
    """One permutation, cut into bins. An empty bin borrows from the next that is not."""
    for place in range(SIGNATURE_BYTES):
        least[place] = _UNSET
    for shingle in shingles:
        least[shingle >> uint64(58)] = min(least[shingle >> uint64(58)], shingle)
    for place in range(SIGNATURE_BYTES):
        step = 0
        while least[(place + step) % SIGNATURE_BYTES] == _UNSET and step < SIGNATURE_BYTES:
            step += 1
        signature[place] = spread(least[(place + step) % SIGNATURE_BYTES] + uint64(step)) >> uint64(56)


@inner_kernel
def _winnow(shingles: Hashes, count: int, minima: Hashes, sketch: NDArray[np.uint32], filled: int) -> int:
    # The first four are not whole shingles, and would match nothing inside another text.
    first = min(4, count - 1)
    windows, whole = max(1, count - first - _WINDOW + 1), shingles[first:]
    for at in range(count, count + _WINDOW):
        shingles[at] = _UNSET
    # A loop of its own, so that it takes several windows at a time.
    for start in range(windows):
        least = whole[start]
        for step in range(1, _WINDOW):
            least = min(least, whole[uint64(start + step)])
        minima[start] = least
    previous = uint64(0)
    for least in minima[:windows]:
        sketch[uint64(filled)] = least >> uint64(8) & uint64(0xFFFFFFFF)
        filled, previous = filled + (least != previous), least
    return filled
