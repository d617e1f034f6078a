from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from tests.model.steps import gradients_of_a_step
from zxell_model.attention import attend
from zxell_model.errors import BadInput
from zxell_model.hardware import choose_hardware
from zxell_model.learner import Learner
from zxell_model.loader import Loader
from zxell_model.loss import loss_and_gradients, token_losses
from zxell_model.model import Decoder
from zxell_model.muon import Muon
from zxell_model.presets import PRESETS
from zxell_model.recipes import RECIPES
from zxell_model.settings import TrainSettings
from zxell_model.shortcuts import Shortcuts, shortcuts_after


@pytest.mark.parametrize(("preset", "millions"), [("S", 30), ("M", 125), ("L", 500)])
def test_presets_have_their_nominal_sizes_with_a_tied_head(preset, millions):
    with torch.device("meta"):
        model = Decoder(TrainSettings(preset=preset, recipe="reference").shape, 48_000)
    assert sum(weight.numel() for weight in model.parameters()) == pytest.approx(millions * 1e6, rel=0.08)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 1e-2)])
def test_the_chunked_loss_and_its_gradients_are_cross_entropy(dtype, tolerance):
    torch.manual_seed(0)
    hidden = torch.randn(3, 401, 16, requires_grad=True)
    head = (torch.randn(300, 16) / 2).requires_grad_()
    targets = torch.randint(300, (3, 401))
    plain = F.cross_entropy((hidden @ head.T).transpose(1, 2), targets, reduction="none")
    ours = [token_losses(hidden, head, targets, dtype), *loss_and_gradients(hidden, head.to(dtype), targets)]
    expected = [plain, plain.sum(), *torch.autograd.grad(plain.sum(), [hidden, head])]
    for found, wanted in zip(ours, expected, strict=True):
        assert (found - wanted).norm() < tolerance * wanted.norm()


def test_the_qwen3_preset_has_the_published_size_with_its_vocabulary():
    with torch.device("meta"):
        model = Decoder(PRESETS["qwen3-0.6b"], 151_936)
    assert sum(weight.numel() for weight in model.parameters()) == 596_049_920


def test_the_steps_gradients_are_those_of_autograd(corpus):
    settings = TrainSettings(preset="tiny", batch_size=3, recipe="reference", precision="fp32", device="cpu")
    learner, batch = Learner(settings, corpus.vocab_size, choose_hardware(settings)), Loader(corpus, settings).batch(1)
    model, tokens = learner.model, torch.from_numpy(batch.astype("int64"))
    plain = F.cross_entropy((model(tokens[:, :-1]) @ model.head.T).mT, tokens[:, 1:])
    wanted = torch.autograd.grad(plain, list(model.parameters()))
    wanted_norm = torch.nn.utils.get_total_norm(wanted)
    assert wanted_norm > 1  # So it is clipped.
    torch.testing.assert_close(learner.compute_gradients(batch), (plain, wanted_norm), atol=1e-4, rtol=0)
    torch.testing.assert_close([each.grad for each in model.parameters()], [each / wanted_norm for each in wanted])


def test_a_micro_batch_that_does_not_fit_is_halved(corpus, monkeypatch):
    settings = TrainSettings(preset="tiny", batch_size=8, precision="fp32", device="cpu")
    learner, batch = Learner(settings, corpus.vocab_size, choose_hardware(settings)), Loader(corpus, settings).batch(1)
    wanted, room = learner.compute_gradients(batch), 3

    def on_a_small_card(hidden, *rest):
        if len(hidden) > room:
            raise torch.OutOfMemoryError
        return loss_and_gradients(hidden, *rest)

    monkeypatch.setattr("zxell_model.output_layer.loss_and_gradients", on_a_small_card)
    torch.testing.assert_close(learner.compute_gradients(batch), wanted)
    assert learner.hardware.micro_batch_size == 2
    room = 0
    with pytest.raises(BadInput, match="out of memory"):
        learner.compute_gradients(batch)


def test_micro_batches_add_up_to_the_whole_batch(corpus):
    results = []
    for size in (2, 5):
        settings = TrainSettings(preset="tiny", batch_size=5, micro_batch_size=size, precision="fp32", device="cpu")
        learner = Learner(settings, corpus.vocab_size, choose_hardware(settings))
        loss, _ = learner.compute_gradients(Loader(corpus, settings).batch(1))
        results.append([loss, *(weight.grad for weight in learner.model.parameters())])
    torch.testing.assert_close(*results)


def test_muon_moves_weights_as_torchs_own_does():
    torch.manual_seed(0)
    ours = [torch.zeros(shape) for shape in [(16, 48), (48, 16), (16, 48)]]
    theirs = [matrix.clone() for matrix in ours]
    optimisers = [Muon(ours, 0.1, 0.5, torch.float32), torch.optim.Muon(theirs, lr=0.1, weight_decay=0.5)]
    for _ in range(4):
        for mine, other in zip(ours, theirs, strict=True):
            mine.grad, other.grad = torch.randn_like(mine).repeat(2, 1, 1)
        for optimiser in optimisers:
            optimiser.step()
    for mine, other in zip(ours, theirs, strict=True):
        assert (mine - other).norm() < 0.03 * other.norm()  # Theirs works in bf16.


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("steps", [1, 2, 20, 200, 90_000])
def test_a_schedule_fits_a_run_of_any_length(recipe, steps):
    shares = [RECIPES[recipe].schedule(step, steps) for step in range(1, steps + 1)]
    assert min(shares) > 0
    assert max(shares) == 1
    assert shares.index(1) <= steps / 10
    assert steps < 20 or shares[-1] <= 0.1


def test_the_reference_recipe_warms_up_for_500_steps_then_falls_to_a_tenth():
    shares = [RECIPES["reference"].schedule(step, 90_000) for step in (250, 500, 45_250, 90_000)]
    assert shares == pytest.approx([0.5, 1, 0.55, 0.1])


@pytest.mark.parametrize("length", [1, 256, 600])
def test_attention_in_bf16_and_its_gradients_are_those_in_fp32(length):
    torch.manual_seed(0)
    inputs = [torch.randn(2, heads, length, 16, requires_grad=True) for heads in (4, 2, 2)]
    weights, results = torch.randn(2, 4, length, 16), []
    for dtype in (torch.bfloat16, torch.float32):
        mixed = attend(*(each.to(dtype) for each in inputs))
        results.append([mixed, *torch.autograd.grad((mixed * weights).sum(), inputs)])
    for found, wanted in zip(*results, strict=True):
        assert (found - wanted).norm() <= 0.02 * wanted.norm() + 1e-4


def test_the_opening_trains_on_short_windows_and_on_the_token_after_the_next(corpus):
    settings = TrainSettings(preset="S", steps=10, batch_size=1, precision="fp32", device="cpu")
    learner = Learner(settings, corpus.vocab_size, choose_hardware(settings), replace(settings.shape, layers=1))
    model, batch = learner.model, Loader(corpus, settings).batch(1)
    model.initialise(0, residual_std=0.05)
    tokens = torch.from_numpy(batch.astype("int64"))[0]
    logits = model(tokens[:-1].view(4, 256)).flatten(0, 1) @ model.head.T
    next_loss, second_next_loss = (
        F.cross_entropy(logits, y) for y in (tokens[1:], torch.cat([tokens[2:], tokens[-1:]]))
    )
    wanted = torch.autograd.grad((2 * next_loss + second_next_loss) / 3, list(model.parameters()))
    torch.testing.assert_close(learner.compute_gradients(batch)[0], next_loss)
    torch.testing.assert_close([each.grad for each in model.parameters()], list(wanted), atol=1e-7, rtol=1e-3)


@pytest.mark.parametrize(("steps", "last_of_the_opening"), [(10, 6), (90_000, 500)])
def test_a_run_ends_with_plain_steps_and_one_that_anneals_has_no_others(steps, last_of_the_opening):
    settings, plain = TrainSettings(steps=steps), Shortcuts(1024)
    assert shortcuts_after(last_of_the_opening - 1, settings, settings.shape).window == 256
    assert shortcuts_after(last_of_the_opening, settings, settings.shape) == plain._replace(samples_vocabulary=True)
    assert shortcuts_after(steps - 1, settings, settings.shape) == plain
    assert shortcuts_after(0, settings.model_copy(update={"init_from": "parent"}), settings.shape) == plain
    assert not shortcuts_after(0, settings, replace(settings.shape, tied=True)).samples_vocabulary


def test_a_compiled_block_has_the_plain_ones_gradients_in_the_opening():
    batch = (np.random.default_rng(0).zipf(1.3, (4, 1025)) % 256).astype(np.uint16)
    wanted, found = (gradients_of_a_step(batch, 256, precision="bf16", compile=each) for each in (False, True))
    assert (found - wanted).norm() < 0.05 * wanted.norm()


def test_a_token_that_is_absent_for_1500_steps_is_not_yet_pushed_away_at_full_speed():
    model = Decoder(PRESETS["tiny"], 4)
    _, adam = RECIPES["muon"].optimisers(model, 0.01, 90_000, torch.float32)
    # It is a target once. Afterwards only its small probability gives it a gradient.
    for gradient in [-1, *[1e-3] * 1500]:
        model.head.grad, before = torch.full_like(model.head, gradient), model.head.detach().clone()
        adam.step()
    assert (model.head - before).abs().max() < 0.1 * adam.param_groups[0]["lr"]
