"""A sampled softmax: a step scores its own targets and a sample of the other tokens, which stands for them all.

The output layer is most of a small model's arithmetic, and most of that goes on tokens that are very unlikely.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from zxell_model.corpus import Tokens

FEWEST_DRAWS = 2048
# Each new size of a product has its kernel built anew.
SIZE_MULTIPLE = 256
# Beyond this share of the vocabulary, sampling saves too little to be worth its noise.
LARGEST_SHARE = 0.5
# The model gives frequent tokens most of its probability, so they are drawn more often: word2vec's power of a count.
COUNT_POWER = 0.75
UNSEEN_COUNT = 0.5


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
