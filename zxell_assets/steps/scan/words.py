"""A text as the hashes of its words, for rules and models that count them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import uint64
from numpy.typing import NDArray

from zxell_assets.kernels.columns import Offsets, kernel
from zxell_assets.kernels.hashing import Hashes, hash_texts

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
SHORTEST_RUN, LONGEST_RUN = 2, 10


class Words(NamedTuple):
    """Those of text `i` are at `offsets[i] : offsets[i + 1]`."""

    texts: pa.Array
    hashes: Hashes
    offsets: Offsets
    is_unspaced: NDArray[np.bool_]

    def total(self, values: pa.Array | NDArray[np.generic]) -> NDArray[np.float64]:
        """For each text, the sum over its words."""
        return np.diff(np.append(0, np.cumsum(np.asarray(values), dtype=np.float64))[self.offsets])


def words_of(texts: pa.Array) -> Words:
    """In a script without spaces, two letters count as a word, which is about the length of one."""
    is_unspaced = pc.match_substring_regex(texts, _UNSPACED + "{8}")
    if is_unspaced.true_count:
        spaced = pc.replace_substring_regex(texts.filter(is_unspaced), _UNSPACED + "{1,2}", r" \0 ")
        texts = pc.replace_with_mask(texts, is_unspaced, spaced)
    lists = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(texts))
    return Words(lists.values, hash_texts(lists.values), np.array(lists.offsets, np.int64), np.asarray(is_unspaced))


def repeated_runs(words: Words) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """By text and number of words in a run: the characters of all copies of the commonest run that recurs, and the
    characters that stand in a run which has occurred before."""
    top, again = np.zeros((2, len(words.offsets) - 1, LONGEST_RUN + 1), np.int64)
    ends = np.append(0, np.cumsum(pc.utf8_length(words.texts).to_numpy(), dtype=np.int64))
    _count_runs(words.hashes, ends, words.offsets, top, again)
    return top, again


@kernel
def _count_runs(
    hashes: Hashes, ends: Offsets, offsets: Offsets, top: NDArray[np.int64], again: NDArray[np.int64]
) -> None:
    for row in range(len(top)):
        first, count = offsets[row], offsets[row + 1] - offsets[row]
        runs, size = hashes[first : first + count].copy(), 16
        while size < 2 * count:
            size *= 2
        keys, copies = np.empty(size, np.uint64), np.empty(size, np.int32)
        for length in range(SHORTEST_RUN, LONGEST_RUN + 1):
            copies[:], most, counted_to = 0, 1, 0
            for at in range(count - length + 1):
                runs[at] = key = (runs[at] ^ runs[at] >> uint64(31)) * uint64(0x9E3779B97F4A7C15) + hashes[
                    first + at + length - 1
                ]
                slot = key >> uint64(16) & uint64(size - 1)
                while copies[slot] and keys[slot] != key:
                    slot = slot + uint64(1) & uint64(size - 1)
                keys[slot], copies[slot] = key, copies[slot] + 1
                if copies[slot] > 1:
                    again[row, length] += ends[first + at + length] - ends[first + max(at, counted_to)]
                    counted_to = at + length
                if copies[slot] > most:
                    most, top[row, length] = copies[slot], copies[slot] * (ends[first + at + length] - ends[first + at])
            # A longer run can recur only where a shorter one does.
            if most == 1:
                break
