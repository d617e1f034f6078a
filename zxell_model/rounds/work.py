"""What the coordinator and a machine send each other."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from xxhash import xxh3_128_hexdigest

from zxell_model.corpus import Tokens
from zxell_model.model import Decoder
from zxell_model.presets import Shape
from zxell_model.rounds.packing import Packed
from zxell_model.settings import TrainSettings


@dataclass(frozen=True)
class Update:
    """Brings a machine's weights up to date: either all of them, or the changes that it has missed."""

    weights: NDArray[np.float32] | None
    changes: list[Packed]
    digest: str
    """Of the weights afterwards."""

    @property
    def nbytes(self) -> int:
        return sum(change.nbytes for change in self.changes) if self.weights is None else self.weights.nbytes


@dataclass(frozen=True)
class Work:
    settings: TrainSettings
    shape: Shape
    vocab_size: int
    update: Update
    rows: Tokens
    digest: str
    """Of the rows."""
    steps: range
    """Of the run, counted from 0. The rows are spread over them."""
    seconds: float | None
    """After which no further step begins. None for a trial, which only measures the machine."""

    @property
    def nbytes(self) -> int:
        return self.update.nbytes + self.rows.nbytes


@dataclass(frozen=True)
class Result:
    delta: Packed | None
    windows: int
    """So many of the first rows were trained on."""
    steps: int
    loss: float
    training_seconds: float
    seconds: float
    """From the work's arrival to the result."""
    hardware: str


def digest_of(values: NDArray[Any]) -> str:
    return xxh3_128_hexdigest(np.ascontiguousarray(values).data)


def weights_of(model: Decoder) -> Tensor:
    """As one vector, on the CPU."""
    return torch.cat([weight.detach().flatten().cpu() for weight in model.parameters()])


@torch.no_grad()
def set_weights(model: Decoder, vector: Tensor) -> None:
    weights = list(model.parameters())
    for weight, values in zip(weights, torch.split(vector, [each.numel() for each in weights]), strict=True):
        weight.copy_(values.view_as(weight))
