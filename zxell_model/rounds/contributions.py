"""What came of one machine's share of a round."""

from dataclasses import dataclass
from typing import Any, Self

from torch import Tensor

from zxell_model.rounds.members import Member
from zxell_model.rounds.planning import Positions


@dataclass(eq=False)
class Contribution:
    member: Member
    trained: Positions
    nbytes: int
    """Sent to it and by it."""
    fault: str | None = None
    delta: Tensor | None = None
    steps: int = 0
    loss: float = 0
    waited: float = 0
    """The share of the round in which it did not work."""

    @classmethod
    def of(cls, member: Member, positions: Positions, round_seconds: float) -> Self:
        assert member.job
        sent = member.job.nbytes
        if not member.job.ended_at:
            return cls(member, positions[:0], sent, "it did not answer in time")
        if not (result := member.finish()):
            return cls(member, positions[:0], sent, member.faults[-1])
        assert result.delta
        trained, nbytes = positions[: result.windows], sent + result.delta.nbytes
        waited = max(0, 1 - result.seconds / round_seconds)
        return cls(member, trained, nbytes, None, result.delta.unpacked(), result.steps, result.loss, waited)

    def for_the_log(self) -> dict[str, Any]:
        entry = {"name": self.member.name, "windows": 0 if self.fault else len(self.trained), "bytes": self.nbytes}
        return entry | ({"dropped": self.fault} if self.fault else {"waited": round(self.waited, 3)})
