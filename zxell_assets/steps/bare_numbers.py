"""The row of totals that a spreadsheet puts under an export."""

from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from zxell_assets.project.source_settings import COLLECTED
from zxell_assets.steps.batch import Batch
from zxell_assets.steps.step import Finding, step
from zxell_assets.store.reasons import Reason


@step(*COLLECTED)
def detect(batch: Batch) -> Iterator[Finding]:
    is_number = pc.match_substring_regex(batch.texts, r"^[-+]?\pN[\pN.,' ]{0,30}%?$")
    yield from (Finding(row, Reason.only_a_number) for row in np.flatnonzero(is_number).tolist())
