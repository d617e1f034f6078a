"""One machine's part in a round: from the shared weights, some steps on its own rows."""

import time
from typing import Any

import numpy as np
import torch

from zxell_model.corpus import Tokens
from zxell_model.errors import Blocked
from zxell_model.hardware import choose_hardware, reuse_freed_memory
from zxell_model.learner import Learner
from zxell_model.rounds.moments import settle_moments
from zxell_model.rounds.packing import pack
from zxell_model.rounds.work import Result, Update, Work, digest_of, set_weights, weights_of


class Machine:
    def __init__(self, own_settings: dict[str, Any], time_share: float = 1) -> None:
        """`own_settings` take the place of the run's: the device, precision, micro-batch size and compilation."""
        self._own_settings, self._time_share = own_settings, time_share
        self._shared = torch.zeros(0)

    def do(self, work: Work) -> Result:
        arrived = time.monotonic()
        if digest_of(work.rows) != work.digest:
            raise Blocked("its tokens arrived damaged")
        self._catch_up(work.update)
        if work.seconds is None:
            self._start_afresh(work)
        set_weights(self._learner.model, self._shared)
        began = time.monotonic()
        windows, steps, loss = self._train(work, arrived)
        training_seconds, delta = time.monotonic() - began, None
        if work.seconds is not None:
            delta = pack(weights_of(self._learner.model) - self._shared, self._owed)
        elif work.steps.start:
            settle_moments(self._learner.optimisers)
        else:
            self._learner.forget_moments()
        seconds = time.monotonic() - arrived
        return Result(delta, windows, steps, loss, training_seconds, seconds, str(self._learner.hardware))

    def _catch_up(self, update: Update) -> None:
        if update.weights is not None:
            self._shared = torch.tensor(update.weights)
        for change in update.changes:
            self._shared += change.unpacked()
        if digest_of(self._shared.numpy()) != update.digest:
            raise Blocked("its weights differ from the coordinator's")

    def _start_afresh(self, work: Work) -> None:
        reuse_freed_memory()
        settings = work.settings.model_copy(update=self._own_settings)
        self._learner = Learner(settings, work.vocab_size, choose_hardware(settings), work.shape)
        self._owed = torch.zeros_like(self._shared)
        # Compiling must not count as the machine's pace. One row has code of its own, and all other sizes share one.
        for rows in (1, self._learner.hardware.micro_batch_size):
            self._step(work.rows[:rows], work.steps.start)
        self._learner.forget_moments()

    def _train(self, work: Work, arrived: float) -> tuple[int, int, float]:
        """A machine with fewer rows than the round has steps takes fewer steps."""
        windows, nats, count = 0, 0.0, min(len(work.steps), len(work.rows))
        for number, rows in enumerate(np.array_split(work.rows, count)):
            nats += len(rows) * self._step(rows, work.steps[number * len(work.steps) // count])
            windows += len(rows)
            if work.seconds is not None and time.monotonic() - arrived > work.seconds:
                break
        return windows, number + 1, nats / windows

    def _step(self, rows: Tokens, step: int) -> float:
        began, learner = time.monotonic(), self._learner
        learner.step = step
        loss, _ = learner.compute_gradients(rows)
        learner.update()
        value = loss.item()
        time.sleep((time.monotonic() - began) * (1 / self._time_share - 1))
        return value
