"""A model with its optimisers, and the training step."""

from dataclasses import replace
from functools import cached_property

import torch
from torch import Tensor

from zxell_model import team
from zxell_model.candidates import Candidates, Sampler
from zxell_model.compiling import RunBlock, block_runner, keep_compiled_code
from zxell_model.corpus import Tokens
from zxell_model.errors import BadInput
from zxell_model.hardware import Hardware
from zxell_model.model import Decoder
from zxell_model.output_layer import OutputLayer
from zxell_model.presets import Shape
from zxell_model.recipes import ANNEALING_SHARE, RECIPES, annealing
from zxell_model.settings import TrainSettings
from zxell_model.shortcuts import Shortcuts, shortcuts_after

# Unlike GPUs round the same update differently, so their copies of the weights would drift apart.
ALIGN_EVERY = 100


class Learner:
    def __init__(
        self, settings: TrainSettings, vocab_size: int, hardware: Hardware, shape: Shape | None = None
    ) -> None:
        keep_compiled_code()
        self.settings, self.hardware = settings, hardware
        self.recipe = RECIPES[settings.recipe]
        self.schedule = annealing if settings.init_from else self.recipe.schedule
        share = ANNEALING_SHARE if settings.init_from else 1
        self.peak_rate = settings.learning_rate or share * self.recipe.peak_rate
        self.step = 0
        # True while the weights are those of no step, and so must not be saved.
        self.half_updated = False
        # What a checkpoint holds beside the weights and the optimisers' state.
        self.kept: dict[str, Tensor] = {}
        self._sampler = Sampler(self.kept, vocab_size, settings.seed)
        self.model = Decoder(shape or settings.shape, vocab_size)
        self.recipe.initialise(self.model, settings.seed)
        self.model.to(hardware.device)
        self.optimisers = self.recipe.optimisers(self.model, self.peak_rate, settings.steps, hardware.dtype)
        self._peaks = [(group, group["lr"]) for optimiser in self.optimisers for group in optimiser.param_groups]
        # All gradients and then the loss lie in one tensor, which one call clears, scales or sums over processes.
        weights = list(self.model.parameters())
        self._sums = torch.zeros(sum(map(Tensor.numel, weights)) + 1, device=hardware.device)
        self._gradients, self._loss = self._sums[:-1], self._sums[-1]
        for weight, gradient in zip(weights, self._gradients.split(list(map(Tensor.numel, weights))), strict=True):
            weight.grad = gradient.view_as(weight)

    @cached_property
    def _run_block(self) -> RunBlock:
        return block_runner(self.settings, len(self.model.head), self.hardware.device)

    @property
    def rate(self) -> float:
        """Of the step last taken."""
        return self.peak_rate * self.schedule(self.step, self.settings.steps)

    def compute_gradients(self, batch: Tokens) -> tuple[Tensor, Tensor]:
        """The mean loss and the gradient's norm. They stay on the device, since reading one would stall a GPU."""
        shortcuts = shortcuts_after(self.step, self.settings, self.model.shape)
        candidates = self._sampler.draw(batch[:, 1:], self.step) if shortcuts.samples_vocabulary else None
        while not self._fits(team.own_rows(batch), candidates, shortcuts):
            self._halve_micro_batch()
        team.add_up(self._sums)
        self._sums /= batch[:, 1:].size
        norm = self._gradients.dot(self._gradients).sqrt()
        if self.recipe.max_gradient_norm is not None:
            self._gradients *= (self.recipe.max_gradient_norm / norm).clamp(max=1)
        return self._loss.clone(), norm

    def update(self) -> None:
        self.half_updated = True
        self.step += 1
        for group, peak in self._peaks:
            group["lr"] = peak * self.schedule(self.step, self.settings.steps)
        for optimiser in self.optimisers:
            optimiser.step()
        self._sampler.count_last_draw()
        self.half_updated = False
        if self.step % ALIGN_EVERY == 0:
            team.copy_from_leader([weight.detach() for weight in self.model.parameters()])

    def forget_moments(self) -> None:
        for optimiser in self.optimisers:
            optimiser.state.clear()

    def _fits(self, rows: Tokens, candidates: Candidates | None, shortcuts: Shortcuts) -> bool:
        self._sums.zero_()
        try:
            output = OutputLayer(self.model.head, candidates, self.hardware)
            for inputs, targets in self.hardware.micro_batches(rows):
                self._add_gradients(inputs, targets, output, shortcuts)
        except torch.OutOfMemoryError:
            return False
        return True

    def _add_gradients(self, inputs: Tensor, targets: Tensor, output: OutputLayer, shortcuts: Shortcuts) -> None:
        """The embeddings and the head stay outside autograd, which would make a tensor of their size for each call."""
        model, embeddings = self.model, self.model.embed_tokens.weight
        x = embedded = embeddings.detach()[inputs.reshape(-1, shortcuts.window)].requires_grad_()
        with self.hardware.autocast():
            for block in model.blocks:
                x = self._run_block(block, x, model.turns[: shortcuts.window])
            hidden = model.norm(x)
        self._loss += output.backward(hidden, targets, shortcuts.second_next_share)
        assert embeddings.grad is not None and embedded.grad is not None
        embeddings.grad.index_add_(0, inputs.flatten(), embedded.grad.flatten(0, 1))

    def _halve_micro_batch(self) -> None:
        size = min(self.hardware.micro_batch_size, self.settings.batch_size)
        if size == 1 or self.settings.micro_batch_size:
            raise BadInput(f"The GPU ran out of memory with train.micro_batch_size = {size}. Lower it, or the preset.")
        self.hardware = replace(self.hardware, micro_batch_size=size // 2)
