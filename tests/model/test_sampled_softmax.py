import numpy as np
import pytest
import torch
from torch.nn import functional as F

from zxell_model.candidates import draw_candidates
from zxell_model.checkpoint import restore_snapshot, snapshot
from zxell_model.hardware import choose_hardware
from zxell_model.learner import Learner
from zxell_model.settings import TrainSettings

VOCAB_SIZE = 6000
SETTINGS = TrainSettings(preset="tiny", steps=10, batch_size=3, micro_batch_size=2, precision="fp32", device="cpu")


def batch_of(step):
    return (np.random.default_rng(step).zipf(1.3, (3, 129)) % VOCAB_SIZE).astype(np.uint16)


def new_learner():
    return Learner(SETTINGS, VOCAB_SIZE, choose_hardware(SETTINGS))


def take_steps(learner, last):
    while learner.step < last:
        learner.compute_gradients(batch_of(learner.step))
        learner.update()
    return learner


def test_candidates_hold_every_target_and_stand_for_the_whole_vocabulary():
    rng, targets = np.random.default_rng(0), batch_of(0)
    counts, masses = rng.integers(0, 4, VOCAB_SIZE) ** 6, rng.random(VOCAB_SIZE)
    draws = [draw_candidates(targets, counts, [0, step]) for step in range(300)]
    assert all(np.isin(targets, draw.ids[draw.offsets == 0]).all() for draw in draws)
    assert np.mean([masses[draw.ids] @ np.exp(draw.offsets) for draw in draws]) == pytest.approx(masses.sum(), rel=0.03)


def test_a_small_vocabulary_is_scored_whole():
    assert draw_candidates(batch_of(0) % 4000, np.zeros(4000, np.int64), [0, 0]) is None


@pytest.mark.parametrize(("step", "is_sampled"), [(6, True), (9, False)])
def test_a_step_is_close_to_the_exact_one_and_the_last_are_exact(step, is_sampled):
    learner, tokens = take_steps(new_learner(), step), torch.from_numpy(batch_of(step).astype(np.int64))
    model = learner.model
    exact = F.cross_entropy((model(tokens[:, :-1]) @ model.head.T).mT, tokens[:, 1:])
    wanted = torch.autograd.grad(exact, list(model.parameters()))
    loss, _ = learner.compute_gradients(batch_of(step))
    assert loss.item() == pytest.approx(exact.item(), abs=0.05 if is_sampled else 1e-4)
    for weight, gradient in zip(model.parameters(), wanted, strict=True):
        assert (weight.grad - gradient).norm() <= (0.15 if is_sampled else 1e-4) * gradient.norm()
    assert model.head.grad.any(1).all() != is_sampled


def test_a_step_that_is_stopped_before_its_update_leaves_no_trace():
    stopped, resumed = take_steps(new_learner(), 3), new_learner()
    stopped.compute_gradients(batch_of(3))
    restore_snapshot(resumed, snapshot(stopped), 3)
    torch.testing.assert_close(snapshot(take_steps(resumed, 6)), snapshot(take_steps(new_learner(), 6)), atol=0, rtol=0)
