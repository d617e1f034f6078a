"""A model with its optimisers, and the training step."""

import torch
from torch import Tensor

from zxell_model.corpus import Tokens
from zxell_model.hardware import Hardware
from zxell_model.loss import summed_loss
from zxell_model.model import Decoder
from zxell_model.recipes import RECIPES
from zxell_model.settings import TrainSettings


class Learner:
    def __init__(self, settings: TrainSettings, vocab_size: int, hardware: Hardware) -> None:
        self.hardware = hardware
        self.recipe = RECIPES[settings.recipe]
        self.peak_rate = settings.learning_rate or self.recipe.peak_rate
        self.steps = settings.steps
        self.step = 0
        # True while the weights are those of no step, and so must not be saved.
        self.half_updated = False
        self.model = Decoder(settings.shape, vocab_size)
        self.model.initialise(settings.seed, self.recipe.residual_std(settings.shape.layers))
        self.model.to(hardware.device)
        self.optimisers = self.recipe.optimisers(self.model, self.peak_rate, hardware.dtype)
        self._peaks = [(group, group["lr"]) for optimiser in self.optimisers for group in optimiser.param_groups]

    @property
    def rate(self) -> float:
        """Of the step last taken."""
        return self.peak_rate * self.recipe.schedule(self.step, self.steps)

    def compute_gradients(self, batch: Tokens) -> tuple[Tensor, Tensor]:
        """The mean loss and the gradient's norm. They stay on the device, since reading one would stall a GPU."""
        self.model.zero_grad()
        loss = torch.zeros((), device=self.hardware.device)
        for inputs, targets in self.hardware.micro_batches(batch):
            with self.hardware.autocast():
                hidden = self.model(inputs)
            share = summed_loss(hidden, self.model.head, targets, self.hardware.dtype) / batch[:, 1:].size
            share.backward()
            loss += share.detach()
        weights = list(self.model.parameters())
        norm = torch.nn.utils.get_total_norm([weight.grad for weight in weights if weight.grad is not None])
        if self.recipe.max_gradient_norm is not None:
            torch.nn.utils.clip_grads_with_norm_(weights, self.recipe.max_gradient_norm, norm)
        return loss, norm

    def update(self) -> None:
        self.half_updated = True
        self.step += 1
        for group, peak in self._peaks:
            group["lr"] = peak * self.recipe.schedule(self.step, self.steps)
        for optimiser in self.optimisers:
            optimiser.step()
        self.half_updated = False
