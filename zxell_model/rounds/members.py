"""What the coordinator knows of each machine: its pace, its weights, and what it is doing."""

import time
from concurrent.futures import Future
from dataclasses import dataclass, field

from zxell_model.rounds.cluster import Cluster
from zxell_model.rounds.planning import Pace
from zxell_model.rounds.work import Result, Work

# The weight of the last round in a machine's pace. A lower one is slow to follow a machine that is put to other use.
LAST_ROUNDS_SAY = 0.5
MOST_FAULTS_IN_A_ROW = 3


@dataclass
class Job:
    future: Future[Result]
    version: int
    nbytes: int
    sent_at: float
    ended_at: float | None = None

    def end(self, _: Future[Result]) -> None:
        self.ended_at = time.monotonic()


@dataclass(eq=False)
class Member:
    name: str
    address: str
    job: Job | None = None
    version: int | None = None
    """Of the shared weights that it holds."""
    windows_a_second: float | None = None
    """None until a trial has measured it."""
    seconds_a_byte: float = 0
    rests_until: int = 0
    """The version before which it gets no trial."""
    faults: list[str] = field(default_factory=list)
    """Since its last sound delta."""

    @property
    def is_barred(self) -> bool:
        return len(self.faults) >= MOST_FAULTS_IN_A_ROW

    @property
    def is_ready(self) -> bool:
        return self.job is None and self.windows_a_second is not None

    def pace(self, nbytes: int) -> Pace:
        assert self.windows_a_second
        return Pace(self.windows_a_second, nbytes * self.seconds_a_byte)

    def begin(self, cluster: Cluster, work: Work, version: int) -> None:
        self.job = Job(cluster.send(self.address, work), version, work.nbytes, time.monotonic())
        self.job.future.add_done_callback(self.job.end)

    def finish(self) -> Result | None:
        """Takes the result of a job that has ended, and learns from it. None if it failed."""
        assert self.job and self.job.ended_at
        job, seconds, self.job = self.job, self.job.ended_at - self.job.sent_at, None
        try:
            result = job.future.result()
        except Exception as error:  # Whatever went wrong there, or on the way.
            self.fail(str(error).partition("\n")[0] or type(error).__name__)
            return None
        nbytes = job.nbytes + (result.delta.nbytes if result.delta else 0)
        speed, slowness = result.windows / result.training_seconds, max(0, seconds - result.seconds) / nbytes
        say = LAST_ROUNDS_SAY if self.windows_a_second else 1
        self.windows_a_second = say * speed + (1 - say) * (self.windows_a_second or 0)
        self.seconds_a_byte += say * (slowness - self.seconds_a_byte)
        self.version = job.version
        return result

    def fail(self, fault: str) -> None:
        """Its next trial starts it afresh."""
        self.faults.append(fault)
        self.version = self.windows_a_second = None
