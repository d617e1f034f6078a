"""Text that was decoded in the wrong encoding."""

import re
from collections.abc import Iterator

import numpy as np

from zxell_assets.steps.batch import Batch, Finding
from zxell_assets.store.reasons import Reason

# Replacement characters, kana read as Shift_JIS, and letters that an encoder could not write.
_LOST = re.compile(r"\ufffd|[縺繧繝].|(?<=[^\W\d])\?(?=[a-z])")
_QUESTION_MARKS = re.compile(rb"\?{3,}")
_FEWEST_FAULTS = 3
_SHORT = 1000


def detect(batch: Batch) -> Iterator[Finding]:
    signals = batch.signals
    for row, text in batch.where(
        signals["odd_letters"] + signals["lost_letters"] >= np.clip(signals["size"] / _SHORT, 1, _FEWEST_FAULTS)
    ):
        from ftfy.badness import badness

        decoded = text.decode()
        faults = len(_LOST.findall(decoded)) + sum(map(len, _QUESTION_MARKS.findall(text))) // 8
        if signals["odd_letters"][row]:
            faults += badness(decoded)
        # A stray fault does not spoil a long article, unless it is all that the article has beyond ASCII.
        beyond_ascii = len(decoded) - len(decoded.encode("ascii", "ignore"))
        is_all_faults = 4 * faults >= beyond_ascii and len(text) < _SHORT
        if (
            (faults >= _FEWEST_FAULTS and 20 * faults >= beyond_ascii)
            or (faults and is_all_faults)
            or 150 * faults >= len(decoded)
        ):
            yield Finding(row, Reason.mojibake)
