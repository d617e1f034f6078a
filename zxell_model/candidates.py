"""A sampled softmax: a step scores its own targets and a sample of the other tokens, which stands for them all.

The output layer is most of a small model's arithmetic, and most of that goes on tokens that are very unlikely.
"""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from zxell_model.corpus import Tokens

FEWEST_DRAWS = 2048
# Each new size of a product has its kernel built anew.
SIZE_MULTIPLE = 256
# Beyond this share of the vocabulary, sampling saves too little to be worth its noise.
LARGEST_SHARE = 0.5
# The model gives frequent tokens most of its probability, so they are drawn more often: word2vec's power of a count.
COUNT_POWER = 0.75
UNSEEN_COUNT = 0.5
_COUNTS = "token_counts"


@dataclass(frozen=True)
class Candidates:
    ids: NDArray[np.intp]
    """In rising order."""
    offsets: NDArray[np.float32]
    """To add to each one's logit: the logarithm of how many tokens it stands for."""


def draw_candidates(targets: Tokens, counts: NDArray[np.int64], seed: list[int]) -> Candidates | None:
    """`counts` are of each token so far. None where the whole vocabulary is to be scored.

    It is priority sampling (Duffield, Lund and Thorup, 2007), so the softmax's denominator is estimated without bias.
    """
    is_target = np.bincount(targets.ravel(), minlength=len(counts)) > 0
    distinct = int(is_target.sum())
    size = distinct + max(FEWEST_DRAWS, distinct)
    size += -size % SIZE_MULTIPLE
    if size > LARGEST_SHARE * len(counts):
        return None
    weights = np.where(is_target, np.inf, (counts + UNSEEN_COUNT) ** COUNT_POWER)
    priorities = weights / (1 - np.random.RandomState(seed).random_sample(len(counts)))
    ranking = np.argpartition(-priorities, size)
    ids, threshold = np.sort(ranking[:size]), priorities[ranking[size]]
    return Candidates(ids, np.log(np.maximum(1, threshold / weights[ids])).astype(np.float32))


class Sampler:
    """Draws each step's candidates, by how often each token has been a target."""

    def __init__(self, kept: dict[str, Tensor], vocab_size: int, seed: int) -> None:
        """`kept` is what the checkpoint holds beside the weights. It is changed in place."""
        self._kept, self._vocab_size, self._seed = kept, vocab_size, seed
        self._uncounted: Tokens | None = None

    def draw(self, targets: Tokens, step: int) -> Candidates | None:
        if _COUNTS not in self._kept:
            self._kept[_COUNTS] = torch.zeros(self._vocab_size, dtype=torch.int64)
        self._uncounted = targets
        return draw_candidates(targets, self._kept[_COUNTS].numpy(), [self._seed, step])

    def count_last_draw(self) -> None:
        """Call it with the update, since a step that is stopped before that will be taken again."""
        if self._uncounted is not None:
            np.add.at(self._kept[_COUNTS].numpy(), self._uncounted, 1)
        self._uncounted = None
