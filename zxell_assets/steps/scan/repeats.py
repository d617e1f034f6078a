"""How much of a text repeats earlier parts of it: a sparse and far quicker cousin of compressing it."""

import numpy as np
from numba import uint64

from zxell_assets.kernels.columns import Bytes, Offsets, inner_kernel
from zxell_assets.kernels.intrinsics import LANES, lanes_within, load_word, lowest_bit

_SLOT_BITS = 12
SLOTS = 1 << _SLOT_BITS
_SHORTEST_REPEAT = 16
_SHORTEST_LOOP = 120
_FEWEST_TURNS = 4
_LONGEST_GAP = 48
_MULTIPLIER = 0x9E3779B97F4A7C15
_WEIGHTS = np.array([59, 101, 157, 23, 199, 83, 233, 139], np.uint8)
_ANCHORS_IN_256 = 16


@inner_kernel
def find_repeats(
    data: Bytes, start: int, end: int, seen: Offsets, draws: Bytes, anchors: Offsets
) -> tuple[int, int, int, int]:
    """The repeated bytes, the short repeats, and the start and end of the longest loop.

    `seen` may hold places in earlier texts. `draws` and `anchors` are room for a number a byte, and LANES more.
    """
    repeated = echoes = loop_start = loop_end = 0
    counted_to = start
    for at in anchors[: _find_anchors(data, start, end, draws, anchors)]:
        if at <= counted_to:
            continue
        window = load_word(data, at - 8)
        slot = window * uint64(_MULTIPLIER) >> uint64(40) & uint64(SLOTS - 1)
        earlier, seen[slot] = seen[slot], at
        if (earlier <= start) | (earlier >= at) | (load_word(data, max(earlier, 8) - 8) != window):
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
        counted_to = last
    return repeated, echoes, loop_start, loop_end


@inner_kernel
def _find_anchors(data: Bytes, start: int, end: int, draws: Bytes, anchors: Offsets) -> int:
    """They depend on the content, so a repeat has the same ones. After a long gap, as in a loop, every byte is one."""
    text, windows = data[start:end], max(0, end - start - 7)
    # A loop of its own, so that it takes many windows at a time.
    for first in range(windows):
        draw = 0
        for step in range(8):
            draw += text[uint64(first + step)] * _WEIGHTS[step]
        draws[first] = draw
    for past in range(LANES):
        draws[windows + past] = 0
    count, due = 0, _LONGEST_GAP - 8
    for block in range(0, windows + 1, LANES):
        drawn = lanes_within(draws, block, 0, _ANCHORS_IN_256 - 1)
        while drawn:
            first, drawn = min(block + lowest_bit(drawn), windows), drawn & (drawn - 1)
            for each in range(min(due, first), min(first + 1, windows)):
                anchors[uint64(count)], count = start + each + 8, count + 1
            if first == windows:
                return count
            due = first + _LONGEST_GAP
    return count
