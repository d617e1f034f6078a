"""Counting and masking e-mail addresses and phone numbers."""

from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc
import re2
from numpy.typing import NDArray

from zxell_assets.steps.batch import Batch
from zxell_assets.steps.step import Finding, step

_EMAIL = r"([A-Za-z0-9][A-Za-z0-9._%+-]*@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,})"
# A leading + or 0, or the North American layout: sums, years and scores have none of these.
_PHONE = (
    r"(?:^|[^0-9A-Za-z/=.,+-])("
    r"\+[1-9]\d{0,2}[ .-]?(\(0?\d{0,4}\)[ .-]?)?\d{1,4}([ ./-]?\d){6,10}"
    r"|(1[ -])?(\([2-9]\d\d\) ?|[2-9]\d\d[.-])[2-9]\d\d[.-]\d{4}"
    r"|0[1-9]([ .]\d\d){4}"
    r"|\(?0[1-9]\d{1,3}(\) ?| ?/ ?|[ -])\d{2,4}[ -]?\d{2,4}[ -]?\d{2,4}"
    r"|0[1-9][ -]\d{4}[ -]\d{4}"
    r")\b"
)
_FEWEST_PHONE_DIGITS = 8


def count_personal_data(batch: Batch) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The addresses and the numbers in each text."""
    emails, phones = np.zeros((2, len(batch)), np.int32)
    for counts, (pattern, _, may_hold) in zip((emails, phones), _searches(batch), strict=True):
        counts[may_hold] = pc.count_substring_regex(batch.texts.filter(may_hold), pattern)
    return emails, phones


@step()
def mask_personal_data(batch: Batch) -> Iterator[Finding]:
    """In every kind of text, since whoever asks for it counts on it."""
    for pattern, mask, may_hold in _searches(batch) if batch.clean.mask_personal_data else ():
        search = re2.compile(pattern.encode())
        for row, text in batch.where(may_hold):
            yield from (Finding(row, "personal_data", found.span(1), mask) for found in search.finditer(text))


def _searches(batch: Batch) -> list[tuple[str, str, NDArray[np.bool_]]]:
    return [
        (_EMAIL, "[email]", batch.signals["addresses"] > 0),
        (_PHONE, "[phone]", batch.signals["most_digits"] >= _FEWEST_PHONE_DIGITS),
    ]
