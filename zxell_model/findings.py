"""Why the canary stopped a run. It is kept in the run's folder, for whoever launched the run to show."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from zxell_model.errors import Blocked

CANARY_FILE = "canary.json"
NAMED_ARTICLES = 3


class EasyArticle(BaseModel, frozen=True):
    shard: str
    position: int
    """In the shard, counted from 0."""
    tokens: int
    loss: float
    opening: str
    middle: str


class Finding(BaseModel, frozen=True):
    kind: Literal["easy", "absent", "diverged"]
    language: str | None = None
    message: str
    articles: list[EasyArticle] = []


class Findings(BaseModel, frozen=True):
    format: Literal[1] = 1
    step: int
    findings: list[Finding]


class CanaryTripped(Blocked):
    def __init__(self, report: Findings) -> None:
        self.report = report
        lines = [f"The canary stopped training at step {report.step:,}."]
        for finding in report.findings:
            lines.append(finding.message)
            lines += [
                f"  {article.shard}, article {article.position}: loss {article.loss:.2f}, {article.middle!r}"
                for article in finding.articles[:NAMED_ARTICLES]
            ]
        if languages := [finding.language for finding in report.findings if finding.language]:
            lines.append(
                f"{CANARY_FILE} in the run's folder has the details. Mend the data or, if it is as it should be, set "
                f"train.canary_exempt = {languages}."
            )
        super().__init__("\n".join(lines))


def read_findings(folder: Path) -> Findings | None:
    """None unless the canary ended the last attempt at this run."""
    path = folder / CANARY_FILE
    return Findings.model_validate_json(path.read_bytes()) if path.exists() else None
