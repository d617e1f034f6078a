"""The shared weights, and how a round's deltas move them."""

import math
from collections import deque
from statistics import median

import torch
from torch import Tensor

from zxell_model.rounds.packing import Packed, pack
from zxell_model.rounds.work import Update, digest_of

# DiLoCo has 0.9. In a run of 50 rounds, 0.8 already lags behind the schedule, and at 0.4 a rare language falls behind.
OUTER_MOMENTUM = 0.6
# So many changes are as large as the weights themselves.
KEPT_CHANGES = 7
# The optimisers' steps have a fixed length, so sound sizes differ only by the schedule and by chance.
FAR_OUTSIDE = 8
NOT_FINITE = "its delta is not finite"


class SharedWeights:
    def __init__(self, weights: Tensor, kept: dict[str, Tensor]) -> None:
        """`kept` is what the checkpoint holds beside the weights. It is changed in place."""
        self.weights, self.version = weights, 0
        self._momentum = kept.setdefault("outer_momentum", torch.zeros_like(weights))
        self._owed = kept.setdefault("owed", torch.zeros_like(weights))
        self._changes = deque[Packed](maxlen=KEPT_CHANGES)
        self._digest = digest_of(weights.numpy())

    def update_from(self, version: int | None) -> Update:
        if version is None or (missed := self.version - version) > len(self._changes):
            return Update(self.weights.numpy(), [], self._digest)
        return Update(None, list(self._changes)[len(self._changes) - missed :], self._digest)

    def move_by(self, deltas: list[Tensor], windows: list[int]) -> float:
        """A step of Nesterov momentum on the deltas' mean, whose norm it returns."""
        mean = torch.zeros_like(self.weights)
        for delta, count in zip(deltas, windows, strict=True):
            mean.add_(delta, alpha=count / sum(windows))
        self._momentum.mul_(OUTER_MOMENTUM).add_(mean)
        change = pack(mean.add(self._momentum, alpha=OUTER_MOMENTUM), self._owed)
        # A new tensor, since the old one may still be on its way to a machine.
        self.weights, self.version = self.weights + change.unpacked(), self.version + 1
        self._changes.append(change)
        self._digest = digest_of(self.weights.numpy())
        return float(mean.norm())


def size_of(delta: Tensor, steps: int) -> float:
    """Comparable between machines: a norm grows with the steps if they agree, and with their root if they do not."""
    return float(delta.norm() / steps**0.75)


def fault_of(size: float, others: list[float]) -> str | None:
    """`others` are the sizes of the round's other deltas, and of those that the last round took."""
    if not math.isfinite(size):
        return NOT_FINITE
    if (usual := median([*filter(math.isfinite, others)] or [size])) and size > FAR_OUTSIDE * usual:
        return f"its delta is {size / usual:,.0f} times the others'"
    return None
