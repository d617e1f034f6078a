"""A training run, from its first step or its last checkpoint to its end."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from zxell_model.checkpoint import diverged, restore_learner, save_checkpoint, verify_checkpoint
from zxell_model.corpus import Corpus
from zxell_model.errors import BadInput
from zxell_model.evaluation import perplexities, sample_split
from zxell_model.files import UNFINISHED_SUFFIX, write_atomically
from zxell_model.hardware import choose_hardware, reuse_freed_memory
from zxell_model.interrupts import sigterm_as_exit, uninterrupted
from zxell_model.learner import Learner
from zxell_model.loader import Loader
from zxell_model.runs import LogLine, RunState, append_log, read_log, rewrite_log, run_to_continue, write_run
from zxell_model.settings import TrainSettings
from zxell_model.shard_format import TOKENIZER_FILE

LOG_EVERY = 10

OnLog = Callable[[LogLine], None]


def train(corpus: Corpus, settings: TrainSettings, folder: Path, on_log: OnLog | None = None) -> RunState:
    """Start or resume the run in `folder`; a finished one is returned as it is.

    `on_log` gets each new line of the log. If it raises, the run stops as on any interruption: with a checkpoint.
    """
    with _locked(folder), sigterm_as_exit():
        earlier = run_to_continue(folder, corpus.index, settings)
        if earlier is not None and earlier.finished:
            verify_checkpoint(earlier)
            return earlier
        reuse_freed_memory()
        run = _Run(corpus, settings, folder, earlier, on_log or (lambda line: None))
        try:
            run.complete()
        except BaseException as error:
            run.save_progress()
            if isinstance(error, torch.OutOfMemoryError):
                size = min(run.learner.hardware.micro_batch_size, settings.batch_size)
                raise BadInput(
                    f"The GPU ran out of memory with train.micro_batch_size = {size}. Lower it, or the preset."
                ) from None
            raise
        return run.saved


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    if folder.is_file():
        raise BadInput(f"{folder} is a file, so no run can go there. Set train.name to a new name.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise BadInput(f"Another process is training in {folder}. Wait for it, or set train.name.") from None
    with held:
        for leftover in folder.glob(f".*{UNFINISHED_SUFFIX}"):
            leftover.unlink()
        yield


class _Run:
    def __init__(
        self, corpus: Corpus, settings: TrainSettings, folder: Path, earlier: RunState | None, on_log: OnLog
    ) -> None:
        self.settings, self.folder, self.on_log = settings, folder, on_log
        self.loader = Loader(corpus, settings)
        self.val = sample_split(corpus, "val", settings.shape.context, settings.windows_per_language)
        self.learner = Learner(settings, corpus.vocab_size, choose_hardware(settings))
        if earlier is None:
            self.saved = self._begin(corpus)
        else:
            self.saved = earlier
            restore_learner(self.learner, earlier)
        write_atomically(folder / TOKENIZER_FILE, corpus.tokenizer)
        # What followed the checkpoint will happen again, starting with the evaluation of its step.
        rewrite_log(folder, [line for line in read_log(folder) if line["step"] + ("eval" in line) <= self.saved.step])
        self.perplexities = self.saved.perplexities
        self.saved_at = time.monotonic()
        self.started_at = self.saved_at - self.saved.elapsed_s
        self.restart_speedometer()

    def _begin(self, corpus: Corpus) -> RunState:
        state = RunState(
            folder=self.folder,
            data_fingerprint=corpus.index.fingerprint,
            tokenizer_sha256=corpus.index.tokenizer_sha256,
            settings=self.settings.deciding(),
            shape=self.settings.shape,
            vocab_size=corpus.vocab_size,
            parameters=sum(weight.numel() for weight in self.learner.model.parameters()),
            steps=self.settings.steps,
        )
        write_run(state)
        return state

    def complete(self) -> None:
        settings, learner = self.settings, self.learner
        while learner.step < settings.steps:
            if learner.step % settings.eval_interval == 0:
                self.evaluate()
            if time.monotonic() - self.saved_at >= 60 * settings.checkpoint_minutes:
                self.save_progress()
            self.take_step()
        self.evaluate()
        self.save(finished=True)

    def take_step(self) -> None:
        step = self.learner.step + 1
        loss, gradient_norm = self.learner.compute_gradients(self.loader.batch(step))
        with uninterrupted():
            self.learner.update()
            if step % LOG_EVERY and step != self.settings.steps:
                return
            line = {"step": step, "loss": round(loss.item(), 4), "lr": self.learner.rate}
            line |= {
                "grad_norm": round(gradient_norm.item(), 4),
                "tok_per_s": self.speed(),
                "elapsed_s": self.elapsed_s,
            }
            self.record(line)
        self.on_log(line)
        self.restart_speedometer()

    def evaluate(self) -> None:
        if not self.val:
            return
        began = time.monotonic()
        measured = perplexities(self.learner.model, self.val, self.learner.hardware)
        line = {"step": self.learner.step, "eval": "val", **measured}
        self.record(line)
        self.perplexities = measured
        self.on_log(line)
        self.speed_since += time.monotonic() - began

    def record(self, line: LogLine) -> None:
        if not all(math.isfinite(value) for value in line.values() if isinstance(value, float)):
            raise diverged(self.learner.step)
        append_log(self.folder, line)

    def save_progress(self) -> None:
        if self.learner.step > self.saved.step and not self.learner.half_updated:
            self.save(finished=False)

    def save(self, finished: bool) -> None:
        progress = {
            "step": self.learner.step,
            "tokens": self.learner.step * self.settings.tokens_per_step,
            "elapsed_s": self.elapsed_s,
            "perplexities": self.perplexities,
            "finished": finished,
        }
        with uninterrupted():
            self.saved = save_checkpoint(self.learner, self.saved.model_copy(update=progress))
        self.saved_at = time.monotonic()

    @property
    def elapsed_s(self) -> float:
        """Includes the time before a resume."""
        return round(time.monotonic() - self.started_at, 2)

    def restart_speedometer(self) -> None:
        self.speed_since, self.speed_since_step = time.monotonic(), self.learner.step

    def speed(self) -> int:
        """Tokens a second since the last line, evaluations aside."""
        tokens = (self.learner.step - self.speed_since_step) * self.settings.tokens_per_step
        return round(tokens / (time.monotonic() - self.speed_since))
