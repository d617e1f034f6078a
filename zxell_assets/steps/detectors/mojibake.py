"""Text that was decoded in the wrong encoding."""

import re
from collections.abc import Iterator

import numpy as np

from zxell_assets.project.source_settings import COLLECTED, DOCUMENTS
from zxell_assets.steps.batch import Batch
from zxell_assets.steps.step import Finding, step
from zxell_assets.store.reasons import Reason

# Replacement characters, kana read as Shift_JIS, and letters that an encoder could not write.
_LOST = re.compile(r"\ufffd|[縺繧繝].|(?<=[^\W\d])\?(?=[a-z])")
_QUESTION_MARKS = re.compile(r"\?{3,}")
_UNREADABLE = re.compile(r"\ufffd|[縺繧繝].")
# People write three of them too. A lost word leaves about eight.
_MARKS_PER_FAULT = 8
_FEWEST_FAULTS = 3
_SHORT = 1000
# A wrong encoding spoils a good part of the characters beyond ASCII, and a pasted name a few of them.
_SHARE_BEYOND_ASCII, _SHARE_IN_A_SHORT_TEXT, _SHARE_IN_A_DOCUMENT = 0.05, 0.25, 0.15
# One in every other line makes a text hard to read, whatever else it holds.
_CHARACTERS_PER_FAULT = 150
# English has the fewest characters to spoil: about one quotation mark or dash on a page.
_CHARACTERS_PER_FAULT_IN_A_DOCUMENT = 2_000


@step(*COLLECTED)
def detect(batch: Batch) -> Iterator[Finding]:
    for row, text, misread in _doubtful(batch):
        faults = misread + len(_LOST.findall(text)) + sum(map(len, _QUESTION_MARKS.findall(text))) // _MARKS_PER_FAULT
        beyond_ascii = _beyond_ascii(text)
        # A stray fault does not spoil a long article, unless it is all that the article has beyond ASCII.
        is_all_faults = faults >= _SHARE_IN_A_SHORT_TEXT * beyond_ascii and batch.signals["size"][row] < _SHORT
        is_habit = faults >= _FEWEST_FAULTS and faults >= _SHARE_BEYOND_ASCII * beyond_ascii
        if is_habit or (faults and is_all_faults) or faults * _CHARACTERS_PER_FAULT >= len(text):
            yield Finding(row, Reason.mojibake)


@step(*DOCUMENTS)
def in_documents(batch: Batch) -> Iterator[Finding]:
    """Question marks are syntax here, and a manual or a test may show mojibake. So it must run through the text."""
    for row, text, misread in _doubtful(batch):
        faults = misread + len(_UNREADABLE.findall(text))
        is_habit = faults >= max(_FEWEST_FAULTS, _SHARE_IN_A_DOCUMENT * _beyond_ascii(text))
        if is_habit and faults * _CHARACTERS_PER_FAULT_IN_A_DOCUMENT >= len(text):
            yield Finding(row, Reason.mojibake)


@step(*COLLECTED, "prose", "verbatim")
def glyph_numbers(batch: Batch) -> Iterator[Finding]:
    """What a reader of PDF files writes for a letter that the font does not name."""
    for row, text in batch.where(batch.holding(b"(cid:")):
        faults = len(re.findall(rb"\(cid:\d+\)", text))
        if faults >= _FEWEST_FAULTS and faults * _CHARACTERS_PER_FAULT_IN_A_DOCUMENT >= len(text):
            yield Finding(row, Reason.mojibake)


def _doubtful(batch: Batch) -> Iterator[tuple[int, str, int]]:
    """Texts with odd characters, and how many of those look like UTF-8 that was read in another encoding."""
    signals = batch.signals
    needed = np.clip(signals["size"] / _SHORT, 1, _FEWEST_FAULTS)
    for row, text in batch.strings(signals["odd_letters"] + signals["lost_letters"] >= needed):
        from ftfy.badness import badness

        yield row, text, badness(text) if signals["odd_letters"][row] else 0


def _beyond_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))
