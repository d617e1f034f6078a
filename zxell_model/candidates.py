"""Sampled softmax (Jean et al., 2015): a step scores its own targets and a sample of the rest of the vocabulary."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from zxell_model.corpus import Tokens

# Fast matrix kernels work in tiles, and choose their plan anew for each size that they meet.
SIZE_MULTIPLE = 512
# Beside the blocks of S, so many rows cost little.
FEWEST_SAMPLED = 2048


class Candidates(NamedTuple):
    ids: NDArray[np.int64]
    """The pieces that are scored, in order."""
    offsets: NDArray[np.float32]
    """Added to their logits: the logarithm of how many pieces each stands for."""
    places: NDArray[np.int64]
    """For each piece of the vocabulary that is scored, its position in `ids`."""


def candidates_for(targets: Tokens, vocab_size: int, seed: list[int]) -> Candidates | None:
    """The targets and some other pieces. None where that would be most of the vocabulary."""
    scored = np.zeros(vocab_size, bool)
    scored[targets] = True
    others = np.flatnonzero(~scored)
    sampled = FEWEST_SAMPLED + -(vocab_size - len(others) + FEWEST_SAMPLED) % SIZE_MULTIPLE
    if 2 * sampled > len(others):
        return None
    # Evenly spaced, since ids run from common pieces to rare ones.
    stride = len(others) / sampled
    drawn = others[((np.arange(sampled) + np.random.RandomState(seed).random()) * stride).astype(np.intp)]
    offsets = np.zeros(vocab_size, np.float32)
    scored[drawn], offsets[drawn] = True, np.log(stride)
    return Candidates(np.flatnonzero(scored), offsets[scored], scored.cumsum() - 1)
