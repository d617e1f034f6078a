"""What two texts share, measured on the texts themselves."""

import numpy as np
from numba import uint64
from numpy.typing import NDArray

from zxell_assets.corpus.duplicates.shingles import (
    IS_LETTER,
    IS_NUMBER,
    LETTER_SHIFT,
    WORD_SHIFT,
    extend,
    read_units,
    spread,
)
from zxell_assets.kernels.columns import Bytes, Offsets, inner_kernel, kernel
from zxell_assets.kernels.hashing import Hashes

SIDE = np.dtype(
    [
        ("words", "f4"),
        ("shared", "f4"),  # the share of its shingles that the other text has
        ("own_words", "f4"),
        ("longest_own", "f4"),  # words in a row
        ("changed_numbers", "f4"),  # those that stand where the other text has another
    ]
)
type Overlaps = NDArray[np.void]
"""Two SIDEs for each pair."""

# A difference spoils the shingles of the four words after it too.
_WAKE = 4
# Bylines and footers of a long text hold dates and times, which are not what it reports.
_MARGIN_UNITS = 20
_LONG_UNITS = 100


@kernel
def measure_overlaps(data: Bytes, offsets: Offsets, overlaps: Overlaps) -> None:
    """Texts `2 * i` and `2 * i + 1` are pair `i`."""
    longest = 0
    for row in range(len(offsets) - 1):
        longest = max(longest, offsets[row + 1] - offsets[row])
    first, second = np.empty(longest + 1, np.uint64), np.empty(longest + 1, np.uint64)
    table = np.empty(8 * longest + 16, np.uint64)
    for pair in range(len(overlaps)):
        a = first[: read_units(data, offsets[2 * pair], offsets[2 * pair + 1], first)]
        b = second[: read_units(data, offsets[2 * pair + 1], offsets[2 * pair + 2], second)]
        _look_up(a, b, table, overlaps[pair, 0:1])
        _look_up(b, a, table, overlaps[pair, 1:2])


@inner_kernel
def _slot(table: Hashes, mask: np.uint64, value: np.uint64) -> np.uint64:
    slot: np.uint64 = value >> uint64(20) & mask
    while table[slot] != 0 and table[slot] != value:
        slot = slot + uint64(1) & mask
    return slot


@inner_kernel
def _advance(exact: np.uint64, blind: np.uint64, unit: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The shingle as it is, and with every number made the same."""
    blinded = uint64(IS_NUMBER) if unit & uint64(IS_NUMBER) else unit
    return extend(exact, unit, WORD_SHIFT, LETTER_SHIFT), extend(blind, blinded, WORD_SHIFT, LETTER_SHIFT)


@inner_kernel
def _look_up(units: Hashes, other: Hashes, table: Hashes, result: Overlaps) -> None:
    size = 16
    while size < 3 * len(other):
        size *= 2
    for place in range(size):
        table[place] = 0
    mask, exact, blind = uint64(size - 1), uint64(0), uint64(0)
    for unit in other:
        exact, blind = _advance(exact, blind, unit)
        table[_slot(table, mask, spread(exact))] = spread(exact)
        if blind != exact:
            table[_slot(table, mask, spread(blind))] = spread(blind)
    side, margin = result[0], _MARGIN_UNITS if len(units) >= _LONG_UNITS else 0
    exact, blind, run, shared = uint64(0), uint64(0), 0.0, 0
    for at in range(len(units)):
        exact, blind = _advance(exact, blind, units[at])
        weight = 0.5 if units[at] & uint64(IS_LETTER) else 1.0
        side.words += weight
        if table[_slot(table, mask, spread(exact))]:
            run, shared = 0.0, shared + 1
        elif blind != exact and table[_slot(table, mask, spread(blind))]:
            run = 0.0
            side.changed_numbers += units[at] & uint64(IS_NUMBER) != 0 and margin <= at < len(units) - margin
        else:
            run += weight
            side.own_words += weight * (run > _WAKE)
            side.longest_own = max(side.longest_own, run - _WAKE)
    side.shared = shared / max(len(units), 1)
