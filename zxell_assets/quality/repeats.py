"""How much of a text repeats earlier parts of it: a sparse and far quicker cousin of compressing it."""

import numpy as np
from numba import uint64
from numpy.typing import NDArray

from zxell_assets.kernels import Bytes, inner_kernel

_SLOT_BITS = 12
SLOTS = 1 << _SLOT_BITS
_SHORTEST_REPEAT = 16
_SHORTEST_LOOP = 120
_FEWEST_TURNS = 4


@inner_kernel
def find_repeats(data: Bytes, start: int, end: int, seen: NDArray[np.int64]) -> tuple[int, int, int, int]:
    """The repeated bytes, the short repeats, and the start and end of the longest loop.

    `seen` may hold places in earlier texts.
    """
    repeated = echoes = loop_start = loop_end = 0
    at, counted_to, last_anchor, window = start, start, start, uint64(0)
    while at < end:
        window = window << uint64(8) | uint64(data[uint64(at)])
        at += 1
        mixed = window * uint64(0x9E3779B97F4A7C15)
        # Anchors depend on the content, so that a repeat has the same ones. A short loop may hold none.
        if mixed >> uint64(60) == 0:
            last_anchor = at
        elif at - last_anchor < 48:
            continue
        slot = mixed >> uint64(40) & uint64(SLOTS - 1)
        earlier, seen[slot] = seen[slot], at
        if earlier <= start or earlier >= at or data[earlier - 1] != data[at - 1]:
            continue
        period, first, last = at - earlier, at, at
        while last < end and data[last] == data[last - period]:
            last += 1
        while first > counted_to and first - period > start and data[first - 1] == data[first - 1 - period]:
            first -= 1
        if last - first < _SHORTEST_REPEAT:
            echoes += last - first >= 8
            continue
        repeated += last - first
        # The last turn may lack the space or newline that parts the others.
        is_loop = last - first + 1 >= (_FEWEST_TURNS - 1) * period and last - first + period >= _SHORTEST_LOOP
        if is_loop and last - first + period > loop_end - loop_start:
            loop_start, loop_end = first - period - start, last - start
        at = counted_to = last_anchor = last
    return repeated, echoes, loop_start, loop_end
