"""Counting and masking e-mail addresses and phone numbers."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from zxell_assets.steps.scan.signals import Signals

_EMAIL = r"[A-Za-z0-9][A-Za-z0-9._%+-]*@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}"
# A leading + or 0, or the North American layout: sums, years and scores have none of these.
_PHONE = (
    r"(?P<before>^|[^0-9A-Za-z/=.,+-])("
    r"\+[1-9]\d{0,2}[ .-]?(\(0?\d{0,4}\)[ .-]?)?\d{1,4}([ ./-]?\d){6,10}"
    r"|(1[ -])?(\([2-9]\d\d\) ?|[2-9]\d\d[.-])[2-9]\d\d[.-]\d{4}"
    r"|0[1-9]([ .]\d\d){4}"
    r"|\(?0[1-9]\d{1,3}(\) ?| ?/ ?|[ -])\d{2,4}[ -]?\d{2,4}[ -]?\d{2,4}"
    r"|0[1-9][ -]\d{4}[ -]\d{4}"
    r")\b"
)
_FEWEST_PHONE_DIGITS = 8


class PersonalData(NamedTuple):
    texts: pa.Array
    emails: NDArray[np.int32]
    phones: NDArray[np.int32]


def find_personal_data(texts: pa.Array, signals: Signals, *, mask: bool) -> PersonalData:
    counts = []
    for pattern, replacement, may_hold in (
        (_EMAIL, "[email]", signals["addresses"] > 0),
        (_PHONE, r"\1[phone]", signals["most_digits"] >= _FEWEST_PHONE_DIGITS),
    ):
        candidates = texts.filter(may_hold)
        counts.append(np.zeros(len(texts), np.int32))
        counts[-1][may_hold] = pc.count_substring_regex(candidates, pattern)
        if mask:
            texts = pc.replace_with_mask(texts, may_hold, pc.replace_substring_regex(candidates, pattern, replacement))
    return PersonalData(texts, *counts)
