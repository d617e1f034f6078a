"""Fast 64-bit hashes of texts. They order and match articles, so their values never change."""

import numpy as np
import pyarrow as pa
from numba import uint64
from numpy.typing import NDArray

from zxell_assets.kernels.columns import Bytes, Offsets, in_one_piece, inner_kernel, kernel, utf8_of

type Hashes = NDArray[np.uint64]


def hash_texts(texts: pa.Array | pa.ChunkedArray) -> Hashes:
    """Zero for an empty or missing text."""
    if isinstance(texts, pa.ChunkedArray):
        texts = in_one_piece(texts)
    return hash_ranges(*utf8_of(texts.fill_null("") if texts.null_count else texts))


def combine(first: Hashes, *others: Hashes) -> Hashes:
    for other in others:
        first = _combine(first, other)
    return first


def is_shared(hashes: Hashes) -> NDArray[np.bool_]:
    """Whether each stands more than once."""
    ordered = np.sort(hashes)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    # Their first bits rule out most of the others, far sooner than `isin` would.
    shift = np.uint64(64 - (8 * len(repeated) + 1).bit_length())
    starts = np.zeros(2**64 >> int(shift), np.bool_)
    starts[repeated >> shift] = True
    shared: NDArray[np.bool_] = starts[hashes >> shift]
    shared[shared] = np.isin(hashes[shared], repeated)
    return shared


@kernel
def mix(value: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64: every bit of the input reaches every bit of the output."""
    value = (value ^ (value >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> uint64(27))) * uint64(0x94D049BB133111EB)
    mixed: np.uint64 = value ^ (value >> uint64(31))
    return mixed


@inner_kernel
def hash_range(data: Bytes, start: int, end: int) -> np.uint64:
    state = uint64(end - start) * uint64(0x9E3779B97F4A7C15)
    at, stop = uint64(start), uint64(end)
    while at + uint64(8) <= stop:
        word = uint64(0)
        for byte in range(8):
            word |= uint64(data[at + uint64(byte)]) << uint64(8 * byte)
        state = (state ^ word) * uint64(0xFF51AFD7ED558CCD)
        state ^= state >> uint64(29)
        at += uint64(8)
    word = uint64(0)
    while at < stop:
        word = (word << uint64(8)) | uint64(data[at])
        at += uint64(1)
    return mix(mix(state) ^ word)


@kernel
def hash_ranges(data: Bytes, offsets: Offsets) -> Hashes:
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for row in range(len(hashes)):
        hashes[row] = hash_range(data, offsets[row], offsets[row + 1])
    return hashes


@kernel
def _combine(first: Hashes, second: Hashes) -> Hashes:
    hashes = np.empty(len(first), np.uint64)
    for row in range(len(first)):
        hashes[row] = mix(first[row] * uint64(0x9E3779B97F4A7C15) + second[row])
    return hashes
