"""Which windows are still to be trained on, and how many of them each machine gets."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Positions = NDArray[np.int64]
"""In the order in which a single machine would read the windows."""


class Backlog:
    """A window leaves it only when its delta is in the shared weights, so none is lost or counted twice."""

    def __init__(self, total: int, kept: dict[str, Tensor]) -> None:
        """`kept` is what the checkpoint holds beside the weights. It is changed in place."""
        self._total, self._kept = total, kept
        # The windows that were handed out in vain, and then the first that never was.
        kept.setdefault("backlog", torch.zeros(1, dtype=torch.int64))

    @property
    def done(self) -> int:
        backlog = self._kept["backlog"]
        return int(backlog[-1]) - len(backlog) + 1

    def first(self, count: int) -> Positions:
        backlog = self._kept["backlog"].numpy()
        return np.concatenate([backlog[:-1], np.arange(backlog[-1], min(self._total, backlog[-1] + count))])[:count]

    def remove(self, trained: Positions) -> None:
        backlog = self._kept["backlog"].numpy()
        untouched = np.arange(backlog[-1], max(backlog[-1], trained.max() + 1) + 1)
        self._kept["backlog"] = torch.from_numpy(np.setdiff1d(np.concatenate([backlog[:-1], untouched]), trained))


class Pace(NamedTuple):
    windows_a_second: float
    overhead: float
    """The seconds of a round that go on sending and receiving."""


def shares_of(windows: int, paces: list[Pace]) -> tuple[list[int], float]:
    """The windows for each, so that all end together, and the seconds until then. A very slow link gets none."""
    speeds, overheads = np.array(paces).T
    while True:
        seconds = (windows + speeds @ overheads) / speeds.sum()
        if not (too_late := (overheads >= seconds) & (speeds > 0)).any():
            ends = np.rint(np.cumsum(speeds * (seconds - overheads))).astype(int)
            return np.diff(ends, prepend=0).tolist(), float(seconds)
        speeds[too_late] = 0
