"""The row of totals that a spreadsheet puts under an export."""

import re
from collections.abc import Iterator

from zxell_assets.project.source_settings import COLLECTED
from zxell_assets.steps.batch import Batch
from zxell_assets.steps.step import Finding, step
from zxell_assets.store.reasons import Reason

_NUMBER = re.compile(r"[-+]?\d[\d.,' ]{0,30}%?")


@step(*COLLECTED)
def detect(batch: Batch) -> Iterator[Finding]:
    for row, text in batch.strings(batch.signals["words"] == 0):
        if _NUMBER.fullmatch(text):
            yield Finding(row, Reason.only_a_number)
