"""Source files that no person wrote. Most repositories have some, so they are no sign of a fault."""

import re
from collections.abc import Iterator

import numpy as np

from zxell_assets.steps.batch import Batch
from zxell_assets.steps.step import Finding, step
from zxell_assets.store.reasons import Reason

# The notice stands at the top, at most below a licence's first lines.
_HEADER_BYTES = 600
# Many files that began as generated are kept by hand since. Those that forbid editing are not.
_GENERATED = re.compile(rb"(?is)@generated\b|\bgenerated\b.{0,160}\bdo not edit\b|\bdo not edit\b.{0,160}\bgenerated\b")
# Several times the widest line that a style guide allows.
_SHORTEST_MINIFIED_LINE = 1_000


@step("code")
def detect(batch: Batch) -> Iterator[Finding]:
    for row, text in batch.where(np.ones(len(batch), np.bool_)):
        minified = sum(size for size in map(len, text.split(b"\n")) if size >= _SHORTEST_MINIFIED_LINE)
        if 2 * minified > len(text) or _GENERATED.search(text, 0, _HEADER_BYTES):
            yield Finding(row, Reason.generated_code)
