"""What the learnt filter sees of a text: its words and pairs of words, hashed, and its habits."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from zxell_assets.kernels.columns import distinct
from zxell_assets.kernels.hashing import combine
from zxell_assets.steps.scan.habits import CHARACTER_KINDS, habits_of
from zxell_assets.steps.scan.words import words_of

_HASH_BITS = 18
# A reader has made up their mind by then.
_OPENING = 6_000
_HABITS = len(CHARACTER_KINDS) + 2
FEATURES = 2**_HASH_BITS + _HABITS


def features_of(texts: pa.Array) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]:
    """Rows, columns and values of a sparse matrix. Each text's words together have the length 1."""
    openings = pc.utf8_slice_codeunits(texts, 0, _OPENING)
    words = words_of(pc.replace_substring_regex(pc.utf8_lower(openings), r"\pP", " "))
    owners = np.repeat(np.arange(len(texts)), np.diff(words.offsets))
    is_pair = owners[1:] == owners[:-1]
    hashes = np.concatenate([words.hashes, combine(words.hashes[:-1], words.hashes[1:])[is_pair]])
    cells = distinct(
        np.concatenate([owners, owners[1:][is_pair]]) << _HASH_BITS
        | (hashes >> np.uint64(64 - _HASH_BITS)).astype(np.int64)
    )
    rows, columns = cells >> _HASH_BITS, cells & (2**_HASH_BITS - 1)
    habits = _habits(texts, openings)
    return (
        np.concatenate([rows, np.repeat(np.arange(len(texts)), _HABITS)]),
        np.concatenate([columns, np.tile(np.arange(FEATURES - _HABITS, FEATURES), len(texts))]),
        np.concatenate([1 / np.sqrt(np.bincount(rows)[rows]), habits.ravel()]),
    )


def _habits(texts: pa.Array, openings: pa.Array) -> NDArray[np.float64]:
    """Scaled to vary about as much as a text's words together do."""
    table = habits_of(openings)
    counts = np.column_stack([table[kind].to_numpy() for kind in CHARACTER_KINDS]).astype(np.float64)
    shares = np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))
    sizes, lines = np.asarray(pc.binary_length(texts)) + 1, np.asarray(pc.count_substring(texts, "\n")) + 1
    return np.column_stack([3 * shares, np.log(sizes) / 4, np.log(sizes / lines) / 4])


def scores_of(texts: pa.Array, weights: NDArray[np.float32]) -> NDArray[np.float32]:
    """The last of `weights` is the intercept."""
    rows, columns, values = features_of(texts)
    odds = np.bincount(rows, values * weights[columns], len(texts)) + weights[-1]
    return np.asarray((1 + np.tanh(odds / 2)) / 2, np.float32)
