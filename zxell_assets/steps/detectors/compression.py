"""Long texts that zlib shrinks far more than prose."""

import zlib
from collections.abc import Iterator

from zxell_assets.project.source_settings import COLLECTED
from zxell_assets.steps.batch import Batch
from zxell_assets.steps.step import Finding, step
from zxell_assets.store.reasons import Reason

# Shorter texts have too little history for the ratio to mean much.
SHORTEST = 4000
# Prose with few repeats does not compress below this, so up to here only the others need compressing.
_PLAIN_PROSE_RATIO = 0.22
_FEW_REPEATS = 0.45


def zlib_ratio(content: bytes) -> float:
    return len(zlib.compress(content)) / len(content)


@step(*COLLECTED)
def detect(batch: Batch) -> Iterator[Finding]:
    signals, limit = batch.signals, batch.limits.min_zlib_ratio
    repeats = signals["repeated_bytes"] + 16 * signals["echoes"]
    is_plain = (repeats < _FEW_REPEATS * signals["size"]) & (signals["sentences"] > 0)
    is_plain &= (2 * signals["word_bytes"] > signals["size"]) & (limit <= _PLAIN_PROSE_RATIO)
    for row, text in batch.where((signals["size"] > SHORTEST) & ~is_plain):
        if zlib_ratio(text) < limit:
            yield Finding(row, Reason.low_zlib_ratio)
