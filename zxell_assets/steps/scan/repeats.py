"""How much of a text repeats earlier parts of it: a sparse and far quicker cousin of compressing it."""

from numba import int64, uint64

from zxell_assets.kernels.columns import Bytes, Offsets, inner_kernel
from zxell_assets.kernels.intrinsics import load_word, swap_bytes

_SLOT_BITS = 12
SLOTS = 1 << _SLOT_BITS
_SHORTEST_REPEAT = 16
_SHORTEST_LOOP = 120
_FEWEST_TURNS = 4
_LONGEST_GAP = 48
_MULTIPLIER = 0x9E3779B97F4A7C15


@inner_kernel
def find_repeats(data: Bytes, start: int, end: int, seen: Offsets, anchors: Offsets) -> tuple[int, int, int, int]:
    """The repeated bytes, the short repeats, and the start and end of the longest loop.

    `seen` may hold places in earlier texts. `anchors` is room for a place for each byte.
    """
    repeated = echoes = loop_start = loop_end = 0
    counted_to = start
    for at in anchors[: _find_anchors(data, start, end, anchors)]:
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
def _find_anchors(data: Bytes, start: int, end: int, anchors: Offsets) -> int:
    """They depend on the content, so a repeat has the same ones. After a long gap, as in a loop, every byte is one."""
    count, due = uint64(0), start + _LONGEST_GAP
    for at in range(start + 8, end + 1):
        anchors[count] = at
        is_anchor = swap_bytes(load_word(data, at - 8)) * uint64(_MULTIPLIER) >> uint64(60) == 0
        due = at + _LONGEST_GAP if is_anchor else due
        count += uint64(is_anchor | (at >= due))
    total: int = int64(count)
    return total
