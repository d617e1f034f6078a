"""Compiled loops over the bytes of Arrow string columns."""

import sys
import zlib
from collections.abc import Callable
from functools import cache
from multiprocessing import parent_process
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
import pyarrow as pa
from numba.extending import is_jitted
from numpy.typing import NDArray

from zxell_assets.kernels import intrinsics
from zxell_assets.kernels.intrinsics import LANES, lanes_within, load_word, lowest_bit, swap_bytes

type Bytes = NDArray[np.uint8]
type Offsets = NDArray[np.int64]


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk for later processes."""
    return _compiled(function)


def inner_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """For kernels that allocate nothing. Without reference counting, a call that passes arrays costs nothing extra."""
    return _compiled(function, _nrt=False)


def _compiled[Function: Callable[..., Any]](function: Function, **options: bool) -> Function:
    """numba notices a change only in the function's own file, and would run old code after an upgrade.

    It files machine code under the function's name, so the name takes in the other files that are compiled into it.
    """
    callable_from_here = [value.py_func.__qualname__ for value in function.__globals__.values() if is_jitted(value)]
    sources = [Path(path).read_bytes() for path in (function.__code__.co_filename, __file__, intrinsics.__file__)]
    function.__qualname__ += f"_{zlib.crc32(b''.join([*sources, *map(str.encode, callable_from_here)])):08x}"
    # No kernel is passed as a value, which is all that a C wrapper is for.
    options |= {"nogil": True, "no_cfunc_wrapper": True}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:
        _tell_of_no_cache()
        return cast(Function, numba.njit(**options)(function))


@cache
def _tell_of_no_cache() -> None:
    if parent_process() is None:
        print(
            "No folder can keep zxell's compiled loops, so each run compiles them. Set NUMBA_CACHE_DIR.",
            file=sys.stderr,
        )


@inner_kernel
def bytes_before(data: Bytes, end: int) -> np.uint64:
    """The last eight bytes of `data[:end]` as a big-endian number."""
    word = np.uint64(0)
    if end >= 8:
        word = swap_bytes(load_word(data, end - 8))
    else:
        for at in range(end):
            word = word << np.uint64(8) | np.uint64(data[at])
    return word


def utf8_of(texts: pa.Array) -> tuple[Bytes, Offsets]:
    """The bytes of a column without nulls; text `i` is `data[offsets[i]:offsets[i + 1]]`."""
    _, offsets, data = (texts := texts.cast(pa.large_string())).buffers()
    ends = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    view = np.frombuffer(data or b"", np.uint8)
    # Writable and read-only arrays are two types to numba, and would each be compiled.
    view.flags.writeable = False
    return view, ends.copy()


def texts_of(data: Bytes, offsets: Offsets) -> pa.Array:
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))


def in_one_piece(column: pa.ChunkedArray) -> pa.Array:
    """`combine_chunks` would copy a single chunk too."""
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def lists_of(column: pa.ChunkedArray) -> tuple[NDArray[Any], Offsets]:
    """The values of a list column; list `i` is `values[offsets[i]:offsets[i + 1]]`."""
    lists = in_one_piece(column)
    return lists.values.to_numpy(), np.array(lists.offsets, np.int64)


def distinct(values: NDArray[Any]) -> NDArray[Any]:
    """As `np.unique`, which hashes, and takes many times as long for millions of numbers."""
    ordered = np.sort(values)
    return np.compress(np.append(len(ordered) > 0, ordered[1:] != ordered[:-1]), ordered)


def ranges(starts: NDArray[Any], counts: NDArray[Any]) -> Offsets:
    """The concatenation of `arange(start, start + count)` for each pair."""
    ends = np.cumsum(counts, dtype=np.int64)
    shifts: Offsets = np.repeat(starts - (ends - counts), counts)
    return shifts + np.arange(len(shifts))


def holding(texts: pa.Array, needle: bytes) -> NDArray[np.bool_]:
    """For what is rare: one search through all texts is several times as quick as one through each."""
    (data, offsets), found = utf8_of(texts), np.zeros(len(texts), np.bool_)
    starts = places_of(needle, data, offsets)
    rows = np.searchsorted(offsets, starts, "right") - 1
    found[rows[starts + len(needle) <= offsets[rows + 1]]] = True
    return found


def places_of(needle: bytes, data: Bytes, offsets: Offsets) -> Offsets:
    """Where in `data` it starts, between the first offset and the last."""
    # Pages that are never written cost nothing.
    places = np.empty(offsets[-1] - offsets[0], np.int64)
    return places[: _search(np.frombuffer(needle, np.uint8), data, offsets[0], offsets[-1], places)]


@inner_kernel
def _search(needle: Bytes, data: Bytes, start: int, end: int, places: Offsets) -> int:
    """Its first and last bytes rule out most places, many at a time."""
    count, last = 0, len(needle) - 1
    for block in range(start, end - last, LANES):
        if block + last + LANES <= end:
            likely = lanes_within(data, block, needle[0], needle[0])
            likely &= lanes_within(data, block + last, needle[last], needle[last])
        else:
            likely = (1 << (end - last - block)) - 1
        while likely:
            at, likely, matched = block + lowest_bit(likely), likely & (likely - 1), 0
            while matched <= last and data[at + matched] == needle[matched]:
                matched += 1
            places[count], count = at, count + (matched > last)
    return count
