"""A training run, from its first step or its last checkpoint to its end."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from zxell_model import team
from zxell_model.articles import NO_HASHES, train_hashes
from zxell_model.canary import Canary
from zxell_model.checkpoint import (
    diverged,
    load_weights,
    restore_learner,
    restore_snapshot,
    save_checkpoint,
    snapshot,
    verify_checkpoint,
)
from zxell_model.corpus import Corpus, Tokens
from zxell_model.errors import BadInput
from zxell_model.escaping import tell
from zxell_model.evaluation import perplexities, sample_split
from zxell_model.files import UNFINISHED_SUFFIX, write_atomically
from zxell_model.findings import CANARY_FILE, CanaryTripped, Findings
from zxell_model.hardware import choose_hardware, reuse_freed_memory
from zxell_model.interrupts import sigterm_as_exit, uninterrupted
from zxell_model.learner import Learner
from zxell_model.loader import Loader
from zxell_model.runs import (
    LogLine,
    RunState,
    append_log,
    parent_run,
    read_log,
    rewrite_log,
    run_to_continue,
    trained_on,
    write_run,
    write_trained_on,
)
from zxell_model.settings import TrainSettings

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
            team.leaders(None)
            return earlier
        reuse_freed_memory()
        run = _Run(corpus, settings, folder, earlier, on_log or (lambda line: None))
        try:
            run.complete()
        except CanaryTripped as tripped:
            write_atomically(folder / CANARY_FILE, tripped.report.model_dump_json(indent=1).encode())
            if all(finding.kind != "diverged" for finding in tripped.report.findings):
                run.save_progress()
            raise
        except BaseException:
            run.save_progress()
            raise
        return run.saved


def follow(corpus: Corpus, settings: TrainSettings) -> None:
    """What the processes of a team do while its leader is in `train`. They need no run folder."""
    start = team.leaders(None)
    if start is None:
        return
    work, shape, tensors, step = start
    if work != (corpus.index.fingerprint, settings.deciding()):
        raise BadInput("This machine's shards or settings differ from those of the machine with node rank 0.")
    reuse_freed_memory()
    learner = Learner(settings, corpus.vocab_size, choose_hardware(settings), shape)
    restore_snapshot(learner, tensors, step)
    del start, tensors
    with closing(Loader(corpus, settings).batches_from(step + 1)) as batches:
        while learner.step < settings.steps:
            learner.compute_gradients(next(batches))
            learner.update()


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
        self.corpus, self.settings, self.folder, self.on_log = corpus, settings, folder, on_log
        self.loader = Loader(corpus, settings)
        start = earlier or parent_run(folder.parent, corpus.index, settings)
        self.learner = Learner(settings, corpus.vocab_size, choose_hardware(settings), start.shape if start else None)
        if earlier is None:
            self.saved = self._begin(start)
        else:
            self.saved = earlier
            restore_learner(self.learner, earlier)
        write_atomically(folder / corpus.index.tokenizer_file, corpus.tokenizer)
        (folder / CANARY_FILE).unlink(missing_ok=True)
        seen = trained_on(self.saved)
        self.val = sample_split(corpus, "val", settings.shape.context, settings.windows_per_language, seen)
        self.canary = Canary(corpus, settings, self.loader, self.val)
        # What followed the checkpoint will happen again, starting with the evaluation of its step.
        rewrite_log(folder, [line for line in read_log(folder) if line["step"] + ("eval" in line) <= self.saved.step])
        self.evaluated_at = max((line["step"] for line in read_log(folder) if "eval" in line), default=-1)
        self.perplexities, self.hardware = self.saved.perplexities, set(self.saved.hardware)
        self.saved_at = time.monotonic()
        self.started_at = self.saved_at - self.saved.elapsed_s
        self.restart_speedometer()

    def _begin(self, parent: RunState | None) -> RunState:
        corpus = self.corpus
        if parent:
            load_weights(self.learner.model, parent)
        seen = np.union1d(train_hashes(corpus), trained_on(parent) if parent else NO_HASHES)
        state = RunState(
            folder=self.folder,
            data_fingerprint=corpus.index.fingerprint,
            tokenizer_sha256=corpus.index.tokenizer_sha256,
            parent_sha256=parent.checkpoint_sha256 if parent else None,
            settings=self.settings.deciding(),
            shape=self.learner.model.shape,
            vocab_size=corpus.vocab_size,
            parameters=sum(weight.numel() for weight in self.learner.model.parameters()),
            steps=self.settings.steps,
        )
        write_run(state)  # First, because a folder with other files and no run.json is refused.
        state = state.model_copy(update={"trained_on_sha256": write_trained_on(self.folder, seen)})
        write_run(state)
        return state

    def complete(self) -> None:
        with self._rounds() if self.settings.mode == "rounds" else self._steps() as advance:
            while self.learner.step < self.settings.steps:
                if self.learner.step // self.settings.eval_interval > self.evaluated_at // self.settings.eval_interval:
                    self.evaluate()
                if time.monotonic() - self.saved_at >= 60 * self.settings.checkpoint_minutes:
                    self.save_progress()
                advance()
        self.evaluate()
        self.save(finished=True)

    @contextmanager
    def _steps(self) -> Iterator[Callable[[], None]]:
        learner = self.learner
        tell(f"Training on {learner.hardware}.")
        self.hardware.add(str(learner.hardware))
        if team.size() > 1:
            work = (self.saved.data_fingerprint, self.settings.deciding())
            team.leaders((work, learner.model.shape, snapshot(learner), learner.step))
        with closing(self.loader.batches_from(learner.step + 1)) as batches:
            yield lambda: self.take_step(next(batches))

    @contextmanager
    def _rounds(self) -> Iterator[Callable[[], None]]:
        from zxell_model.rounds.cluster import open_cluster
        from zxell_model.rounds.coordinator import Coordinator

        def take_round() -> None:
            measured = coordinator.take_round()
            self.hardware.update(coordinator.hardware.values())
            self.report(self.record_progress(**measured))

        with open_cluster(self.settings) as cluster:
            coordinator = Coordinator(self.learner, self.loader, cluster)
            yield take_round

    def take_step(self, batch: Tokens) -> None:
        step = self.learner.step + 1
        loss, gradient_norm = self.learner.compute_gradients(batch)
        with uninterrupted():
            self.learner.update()
            if step % LOG_EVERY and step != self.settings.steps:
                return
            line = self.record_progress(loss.item(), gradient_norm.item())
        self.report(line)

    def record_progress(self, loss: float, grad_norm: float, **more: object) -> LogLine:
        line = {"step": self.learner.step, "loss": round(loss, 4), "lr": self.learner.rate}
        line |= {"grad_norm": round(grad_norm, 4), "tok_per_s": self.speed(), "elapsed_s": self.elapsed_s}
        self.record(line | more)
        return line | more

    def report(self, line: LogLine) -> None:
        self.on_log(line)
        self.restart_speedometer()

    def evaluate(self) -> None:
        began, learner, self.evaluated_at = time.monotonic(), self.learner, self.learner.step
        if self.val:
            measured = perplexities(learner.model, self.val, learner.hardware)
            line = {"step": learner.step, "eval": "val", **measured}
            self.record(line)
            self.perplexities = measured
            self.on_log(line)
        if findings := self.canary.examine(learner, [line for line in read_log(self.folder) if "eval" in line]):
            raise CanaryTripped(Findings(step=learner.step, findings=findings))
        if self.settings.mode == "steps":  # A round goes on meanwhile.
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
            "hardware": sorted(self.hardware),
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
