"""Compiled loops over the bytes of Arrow string columns."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Offsets = NDArray[np.int64]
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk for later processes."""
    return cast(Function, numba.njit(cache=True, nogil=True)(function))


def inner_kernel(function: Function) -> Function:
    """For kernels that allocate nothing. Without reference counting, a call that passes arrays costs nothing extra."""
    return cast(Function, numba.njit(cache=True, nogil=True, _nrt=False)(function))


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


def lists_of(column: pa.ChunkedArray) -> tuple[NDArray[Any], Offsets]:
    """The values of a list column; list `i` is `values[offsets[i]:offsets[i + 1]]`."""
    lists = column.combine_chunks()
    return lists.values.to_numpy(), np.array(lists.offsets, np.int64)


def ranges(starts: NDArray[Any], counts: NDArray[Any]) -> Offsets:
    """The concatenation of `arange(start, start + count)` for each pair."""
    ends = np.cumsum(counts, dtype=np.int64)
    shifts: Offsets = np.repeat(starts - (ends - counts), counts)
    return shifts + np.arange(len(shifts))
