"""A change of the weights in four bits for each. What rounding leaves out is sent with the next change."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

# Weights that share a scale. Fewer would follow the sizes more closely, and their scales would cost more.
BLOCK = 128
LEVELS_EACH_WAY = 7


@dataclass(frozen=True)
class Packed:
    pairs: NDArray[np.uint8]
    """(blocks, BLOCK / 2)"""
    scales: NDArray[np.float32]
    """(blocks, 1)"""
    length: int

    @property
    def nbytes(self) -> int:
        return self.pairs.nbytes + self.scales.nbytes

    def unpacked(self) -> Tensor:
        levels = np.concatenate([self.pairs & 15, self.pairs >> 4], axis=1).astype(np.float32) - LEVELS_EACH_WAY
        return torch.from_numpy(levels * self.scales).flatten()[: self.length]


def pack(change: Tensor, owed: Tensor) -> Packed:
    """Of `change` and `owed` together. `owed` becomes what is left of both."""
    owed += change
    blocks = F.pad(owed, (0, -len(owed) % BLOCK)).view(-1, BLOCK)
    scales = blocks.abs().amax(1, keepdim=True) / LEVELS_EACH_WAY
    low, high = ((blocks / scales).nan_to_num(0, 0, 0).round() + LEVELS_EACH_WAY).to(torch.uint8).chunk(2, 1)
    packed = Packed((low | high << 4).numpy(), scales.numpy(), len(owed))
    owed -= packed.unpacked()
    return packed
