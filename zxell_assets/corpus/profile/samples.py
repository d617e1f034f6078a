"""What the profile reads of each article: lists of numbers, stored part by part."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from numpy.typing import NDArray

from zxell_assets.kernels.columns import Offsets

type Samples = Callable[[], Iterator[tuple[slice, NDArray[Any], Offsets]]]
"""Reads them again: for each part, its rows, the numbers, and where each row's begin."""


def on_all_cores(work: Callable[[slice, NDArray[Any], Offsets], None], samples: Samples) -> None:
    with ThreadPoolExecutor(threads := os.process_cpu_count()) as pool:
        list(pool.map(lambda part: work(*part), samples(), buffersize=threads))
