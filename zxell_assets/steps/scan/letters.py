"""A sample of a text's characters, a byte each, without what tells its subject: case, digits and ideographs."""

import numpy as np
import pyarrow as pa
from numba import uint64

from zxell_assets.kernels.characters import CLASSES, DIGIT, KATAKANA, UNSPACED, decode
from zxell_assets.kernels.columns import Bytes, Offsets, inner_kernel, utf8_of

# In the middle of each half of the text, since its ends have bylines and footers.
_STRETCHES, _STRETCH_BYTES, _STRETCH_LETTERS = 2, 1200, 320
_DIGIT, _KATAKANA, _IDEOGRAPH = 1, 2, 3
"""A run of one of these counts once."""


def _codes() -> Bytes:
    """An alphabet's letters lie side by side, so their last seven bits tell them apart."""
    points = np.arange(len(CLASSES))
    codes = np.where(points < 0x80, np.maximum(points, ord("\n")), 0x80 | points & 0x7F).astype(np.uint8)
    codes[(CLASSES == UNSPACED) & (points >= KATAKANA.stop)] = _IDEOGRAPH
    codes[KATAKANA], codes[CLASSES == DIGIT] = _KATAKANA, _DIGIT
    codes[ord("A") : ord("Z") + 1] += ord("a") - ord("A")
    return codes


_CODES = _codes()


def letters_of(texts: pa.Array) -> pa.Array:
    letters, ends = np.empty(len(texts) * _STRETCHES * _STRETCH_LETTERS, np.uint8), np.zeros(len(texts) + 1, np.int64)
    _sample(*utf8_of(texts), letters, ends)
    return pa.LargeListArray.from_arrays(ends, letters[: ends[-1]])


@inner_kernel
def _sample(data: Bytes, offsets: Offsets, letters: Bytes, ends: Offsets) -> None:
    filled = 0
    for row in range(len(offsets) - 1):
        first, size = offsets[row], offsets[row + 1] - offsets[row]
        for stretch in range(_STRETCHES):
            at, end = first + size * stretch // _STRETCHES, first + size * (stretch + 1) // _STRETCHES
            at += max(0, end - at - _STRETCH_BYTES) // 2
            while at < end and data[at] >> 6 == 2:
                at += 1
            full, last = filled + _STRETCH_LETTERS, 0
            while at < end and filled < full:
                character, width = decode(data, at)
                letters[uint64(filled)] = code = _CODES[uint64(character)]
                at, filled, last = at + width, filled + ((code > _IDEOGRAPH) | (code != last)), code
        ends[row + 1] = filled
