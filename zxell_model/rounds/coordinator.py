"""The rounds of a run. The next is under way while the last is evaluated and saved."""

import time
from dataclasses import dataclass

import numpy as np

from zxell_model.checkpoint import diverged
from zxell_model.errors import ZxellError
from zxell_model.escaping import tell
from zxell_model.interrupts import uninterrupted
from zxell_model.learner import Learner
from zxell_model.loader import Loader
from zxell_model.rounds.cluster import Cluster
from zxell_model.rounds.contributions import Contribution
from zxell_model.rounds.members import Member
from zxell_model.rounds.merging import NOT_FINITE, SharedWeights, fault_of, size_of
from zxell_model.rounds.planning import Backlog, Positions, shares_of
from zxell_model.rounds.work import Result, Work, digest_of, set_weights, weights_of
from zxell_model.runs import LogLine

POLL_SECONDS = 0.002
# Of the time that was planned. A machine that has slowed down then hands in what it has.
STOPPING_SHARE = 1.15
# One that is silent for longer is asleep or cut off. The seconds are for a hiccup in a short round.
WAITING_SHARE, WAITING_SECONDS = 1.5, 1
TRIAL_STEPS = 3
# A machine whose link is too slow for a round is not sent all the weights again and again.
RESTING_ROUNDS = 10


@dataclass(frozen=True)
class Round:
    shares: list[tuple[Member, Positions]]
    began: float
    deadline: float


class Coordinator:
    """It moves `learner`, which takes no step of its own."""

    def __init__(self, learner: Learner, loader: Loader, cluster: Cluster) -> None:
        self._learner, self._loader, self._cluster, self._settings = learner, loader, cluster, learner.settings
        self._shared = SharedWeights(weights_of(learner.model), learner.kept)
        self._backlog = Backlog(self._settings.steps * self._settings.batch_size, learner.kept)
        self._members: dict[str, Member] = {}
        self._round: Round | None = None
        self._last_sizes: list[float] = []
        self.hardware: dict[str, str] = {}
        """Of each machine that has been ready, by its name."""

    def take_round(self) -> LogLine:
        """The round's `loss` and `grad_norm`, and what each of the `machines` did. The learner is then at its end."""
        while True:
            ended = self._round or self._begin()
            self._round = None
            self._wait_for(ended)
            with uninterrupted():
                line = self._merge(ended)
            if line:
                if self._learner.step < self._settings.steps and self._ready():
                    self._round = self._begin()
                return line

    def _begin(self) -> Round:
        # This machine's own processes start together, so the first round is not left to the quickest.
        fewest = 1 if self._shared.version else self._settings.processes
        while len(ready := self._ready()) < 1 or len(self.hardware) < fewest:
            self._require_hope()
            time.sleep(POLL_SECONDS)
        size, shared = self._settings.batch_size, self._shared
        positions = self._backlog.first(self._settings.round_steps * size)
        answer = len(shared.weights) // 2
        counts, seconds = shares_of(
            len(positions), [m.pace(shared.update_from(m.version).nbytes + answer) for m in ready]
        )
        steps = range(self._learner.step, self._learner.step + -(-len(positions) // size))
        shares = []
        for member, own in zip(ready, np.split(positions, np.cumsum(counts)[:-1]), strict=True):
            if len(own):
                self._send(member, own, steps, STOPPING_SHARE * seconds - member.pace(answer).overhead)
                shares.append((member, own))
            else:
                member.windows_a_second, member.rests_until = None, shared.version + RESTING_ROUNDS
        return Round(shares, now := time.monotonic(), now + WAITING_SHARE * seconds + WAITING_SECONDS)

    def _send(self, member: Member, positions: Positions, steps: range, seconds: float | None) -> None:
        rows, model = self._loader.rows_at(positions.tolist()), self._learner.model
        update = self._shared.update_from(member.version)
        work = Work(self._settings, model.shape, len(model.head), update, rows, digest_of(rows), steps, seconds)
        member.begin(self._cluster, work, self._shared.version)

    def _ready(self, busy: tuple[Member, ...] = ()) -> list[Member]:
        """Takes note of who has come and gone, and tries the new. `busy` are left alone, as a round waits for them."""
        present = self._cluster.machines()
        for key in self._members.keys() - present.keys():
            tell(f"{self._members.pop(key).name} has left.")
        for key in present.keys() - self._members.keys():
            self._members[key] = Member(key.rpartition("#")[0], present[key])
        for member in (member for member in self._members.values() if member not in busy):
            if member.job and member.job.ended_at:
                self._take_note(member, member.finish())
            is_due = member.windows_a_second is None and self._shared.version >= member.rests_until
            if is_due and not member.job and not member.is_barred:
                count, step = TRIAL_STEPS * max(1, self._settings.batch_size // len(present)), self._learner.step
                self._send(member, np.arange(count), range(step, step + TRIAL_STEPS), None)
        return [member for member in self._members.values() if member.is_ready]

    def _take_note(self, member: Member, result: Result | None) -> None:
        """Of a trial, or of work that came too late for its round."""
        if result is None:
            self._tell_of_fault(member)
        elif self.hardware.get(member.name) != result.hardware:
            self.hardware[member.name] = result.hardware
            tell(f"{member.name} has joined, on {result.hardware}.")

    def _require_hope(self) -> None:
        members = list(self._members.values())
        if members and all(member.is_barred for member in members):
            if all(member.faults[-1] == NOT_FINITE for member in members):
                raise diverged(self._learner.step)
            raise ZxellError(f"No machine can train. {members[0].name}: {members[0].faults[-1]}")
        if not self._shared.version and any(process.poll() is not None for process in self._cluster.own_processes):
            raise ZxellError("A process of this machine ended as it started. Run the command that joins, to see why.")

    def _wait_for(self, running: Round) -> None:
        busy = tuple(member for member, _ in running.shares)
        while True:
            has_others, present = bool(self._ready(busy)), self._members.values()
            silent = [member for member in busy if member.job and not member.job.ended_at]
            is_late = time.monotonic() > running.deadline and (has_others or len(silent) < len(busy))
            if is_late or not any(member in present for member in silent):
                return
            time.sleep(POLL_SECONDS)

    def _merge(self, ended: Round) -> LogLine | None:
        """None if no delta could be used."""
        seconds = time.monotonic() - ended.began
        parts = [Contribution.of(member, positions, seconds) for member, positions in ended.shares]
        sizes = {part: size_of(part.delta, part.steps) for part in parts if part.delta is not None}
        for part, size in sizes.items():
            if fault := fault_of(size, [*(sizes[other] for other in sizes if other is not part), *self._last_sizes]):
                part.member.fail(fault)
                part.fault = fault
        for part in parts:
            if part.fault:
                self._tell_of_fault(part.member, part.fault)
            else:
                part.member.faults = []
        if not (sound := [part for part in parts if not part.fault]):
            return None
        self._last_sizes, windows = [sizes[part] for part in sound], [len(part.trained) for part in sound]
        norm = self._shared.move_by([part.delta for part in sound if part.delta is not None], windows)
        self._backlog.remove(np.concatenate([part.trained for part in sound]))
        set_weights(self._learner.model, self._shared.weights)
        self._learner.step = self._backlog.done // self._settings.batch_size
        loss = float(np.average([part.loss for part in sound], weights=windows))
        return {"loss": loss, "grad_norm": norm, "machines": [part.for_the_log() for part in parts]}

    @staticmethod
    def _tell_of_fault(member: Member, fault: str | None = None) -> None:
        barred = " It gets no more work until it joins again." * member.is_barred
        tell(f"The work of {member.name} is dropped: {fault or member.faults[-1]}.{barred}")
