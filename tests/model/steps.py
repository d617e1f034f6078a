from dataclasses import replace

import torch

from zxell_model.hardware import choose_hardware
from zxell_model.learner import Learner
from zxell_model.model import Decoder
from zxell_model.settings import TrainSettings


def gradients_of_a_step(batch, vocab_size, **chosen):
    """Of two layers of the preset, as one vector on the CPU."""
    settings = TrainSettings(**{"batch_size": len(batch), "device": "cpu", "compile": False} | chosen)
    learner = Learner(settings, vocab_size, choose_hardware(settings), replace(settings.shape, layers=2))
    # A block that starts as the identity would give most of its weights no gradient.
    start = Decoder(learner.model.shape, vocab_size)
    start.initialise(0, residual_std=0.02)
    learner.model.load_state_dict(start.state_dict())
    learner.compute_gradients(batch)
    return torch.cat([weight.grad.flatten().cpu() for weight in learner.model.parameters()])
