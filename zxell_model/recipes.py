"""How the weights start and how they move: initialisation, optimisers, schedule and clipping."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch.optim import AdamW, Optimizer

from zxell_model.model import INITIAL_STD, Decoder
from zxell_model.muon import Muon
from zxell_model.settings import RecipeName

SWEPT_STEPS = 125
# A token that has not occurred within this memory is pushed away at full speed, so 0.99 sets a rare language back.
ADAM_MEMORY = 0.999
# Of the peak rate. The whole of it would undo much of what a finished run has learnt.
ANNEALING_SHARE = 0.25


@dataclass(frozen=True)
class Recipe:
    peak_rate: float
    optimisers: Callable[[Decoder, float, int, torch.dtype], list[Optimizer]]
    """From the model, the peak rate, the steps of the run and the type of matrix products."""
    schedule: Callable[[int, int], float]
    """The share of the peak rate at a step, counted from 1, of so many."""
    initialise: Callable[[Decoder, int], None]
    """From the model and the seed."""
    max_gradient_norm: float | None
    takes_shortcuts: bool


def _muon_optimisers(model: Decoder, rate: float, steps: int, dtype: torch.dtype) -> list[Optimizer]:
    matrices = [weight for weight in model.layers.parameters() if weight.ndim == 2]
    gains = [weight for weight in model.parameters() if weight.ndim == 1]
    # Short runs gain by high AdamW rates and a short memory. The gain fades with length, to the usual values.
    haste = min(1, (SWEPT_STEPS / steps) ** 0.25)
    # A step in the head moves a logit further in a wider model. A tied one is hurried, as it must also embed.
    head_rate = (1.7 if model.shape.tied else 0.7) * haste * rate * math.sqrt(384 / model.shape.width)
    groups = [{"params": [model.head], "lr": head_rate}, {"params": gains, "lr": 2 * haste * rate}]
    if not model.shape.tied:
        groups.append({"params": [model.embed_tokens.weight], "lr": 25 * haste * rate})
    return [
        Muon(matrices, rate, weight_decay=0.01, dtype=dtype, momentum=min(0.95, 1 - 0.15 * haste)),
        AdamW(groups, betas=(0.7, ADAM_MEMORY), weight_decay=0, fused=True),
    ]


def _flat_then_linear(step: int, steps: int) -> float:
    warm_up = min(50, math.ceil(steps / 20))
    return min(step / warm_up, 1.0, (steps - step + 1) / (0.65 * steps))


def _reference_optimisers(model: Decoder, rate: float, steps: int, dtype: torch.dtype) -> list[Optimizer]:
    groups = [
        {"params": [weight for weight in model.parameters() if weight.ndim == 2], "weight_decay": 0.1},
        {"params": [weight for weight in model.parameters() if weight.ndim == 1], "weight_decay": 0.0},
    ]
    return [AdamW(groups, lr=rate, betas=(0.9, 0.95), fused=True)]


def _warm_up_then_cosine(step: int, steps: int) -> float:
    warm_up = min(500, math.ceil(steps / 10))
    if step <= warm_up:
        return step / warm_up
    return 0.1 + 0.45 * (1 + math.cos(math.pi * (step - warm_up) / (steps - warm_up)))


def annealing(step: int, steps: int) -> float:
    """The schedule after `init_from`. The optimisers start empty, so it too warms up."""
    warm_up = min(50, math.ceil(steps / 20))
    return min(step / warm_up, (steps - step + 1) / (steps - warm_up + 1))


RECIPES: dict[RecipeName, Recipe] = {
    "muon": Recipe(
        peak_rate=0.01,
        optimisers=_muon_optimisers,
        schedule=_flat_then_linear,
        initialise=lambda model, seed: model.initialise(seed, residual_std=0, std=0.6 / math.sqrt(model.shape.width)),
        max_gradient_norm=None,
        takes_shortcuts=True,
    ),
    "reference": Recipe(
        peak_rate=6e-4,
        optimisers=_reference_optimisers,
        schedule=_warm_up_then_cosine,
        initialise=lambda model, seed: model.initialise(seed, INITIAL_STD / math.sqrt(2 * model.shape.layers)),
        max_gradient_norm=1.0,
        takes_shortcuts=False,
    ),
}
