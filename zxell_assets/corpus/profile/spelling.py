"""How well each character follows from the two before it. That varies far less with the subject than words do."""

import numpy as np
from numba import uint64
from numpy.typing import NDArray

from zxell_assets.corpus.profile.samples import Samples, on_all_cores
from zxell_assets.kernels.columns import Bytes, Offsets, inner_kernel
from zxell_assets.store.articles import Rows, Selection

SPELLING_COUNTS = ("unexpected", "spelling")
# A character that follows once in 4,096 times is wholly unexpected, and one that follows once in 64 by half.
_MOST_BITS, _STEPS_IN_A_BIT = 12, 8
# Such grades vary a quarter as much as all or nothing would, so a character tells as much as four coins.
_WEIGHT = 4
_SLOTS_OF_A_LANGUAGE, _MOST_SLOTS = 1 << 20, 1 << 23
# After a rare pair nothing is known, and whatever follows is about as likely as a common letter.
_BENEFIT_OF_THE_DOUBT, _IMAGINED_PAIRS = 0.1, 3


def count_spelling(samples: Samples, langs: Rows, reference: Selection) -> NDArray[np.uint16]:
    """SPELLING_COUNTS for each article, against the `reference` articles of its language other than itself."""
    slots = min(_MOST_SLOTS, _SLOTS_OF_A_LANGUAGE << int(langs.max(initial=0)).bit_length())
    table, langs = np.zeros(slots + 257, np.int32), langs.astype(np.int64)
    for rows, letters, offsets in samples():
        _learn(letters, offsets, langs[rows], reference[rows], table)
    used, logarithms = np.flatnonzero(table), np.empty((2, 2, len(table)), np.int16)
    for itself in (0, 1):
        for side, imagined in enumerate((_IMAGINED_PAIRS, _BENEFIT_OF_THE_DOUBT)):
            logarithms[itself, side] = round(_STEPS_IN_A_BIT * np.log2(imagined))
            logarithms[itself, side, used] = np.rint(_STEPS_IN_A_BIT * np.log2(table[used] - itself + imagined))
    counts = np.zeros((len(langs), len(SPELLING_COUNTS)), np.uint16)

    def look_up(rows: slice, letters: Bytes, offsets: Offsets) -> None:
        _look_up(letters, offsets, langs[rows], reference[rows], logarithms, counts[rows])

    on_all_cores(look_up, samples)
    return counts


@inner_kernel
def _place(letters: Bytes, at: int, lang: int, size: int) -> np.uint64:
    """Where the pair at `at` is counted. The counts of what follows it come next, and share its cache lines."""
    pair = uint64(lang) << uint64(16) | uint64(letters[uint64(at)]) << uint64(8) | uint64(letters[uint64(at + 1)])
    place: np.uint64 = pair * uint64(0x9E3779B97F4A7C15) >> uint64(40) & uint64(size - 258)
    return place


@inner_kernel
def _learn(letters: Bytes, offsets: Offsets, langs: Rows, reference: Selection, table: NDArray[np.int32]) -> None:
    for row in range(len(langs)):
        for at in range(offsets[row], offsets[row + 1] - 2 if reference[row] else 0):
            place = _place(letters, at, langs[row], len(table))
            table[place] += 1
            table[place + letters[at + 2]] += 1


@inner_kernel
def _look_up(
    letters: Bytes,
    offsets: Offsets,
    langs: Rows,
    reference: Selection,
    logarithms: NDArray[np.int16],
    counts: NDArray[np.uint16],
) -> None:
    for row in range(len(langs)):
        pairs, triples = logarithms[int(reference[row]), 0], logarithms[int(reference[row]), 1]
        steps, lang, most = 0, langs[row], _MOST_BITS * _STEPS_IN_A_BIT
        for at in range(offsets[row], offsets[row + 1] - 2):
            place = _place(letters, at, lang, len(pairs))
            steps += max(0, min(pairs[place] - triples[place + letters[uint64(at + 2)]], most))
        counts[row, 0], counts[row, 1] = _WEIGHT * steps // most, _WEIGHT * max(0, offsets[row + 1] - offsets[row] - 2)
