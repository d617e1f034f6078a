"""The Latin that stands in a page's template until somebody writes its text."""

import re
from collections.abc import Iterator

from zxell_assets.project.source_settings import COLLECTED
from zxell_assets.steps.batch import Batch
from zxell_assets.steps.step import Finding, step
from zxell_assets.store.reasons import Reason

# The opening, and on to the end of its line. An article about filler quotes a few words of it, and in quotation marks.
_FILLER = re.compile(rb"(?im)(?:^|(?<=[.!?] ))lorem ipsum dolor sit amet,? \w[^\n]*+")


@step(*COLLECTED)
def detect(batch: Batch) -> Iterator[Finding]:
    for row, text in batch.where(batch.holding(b"psum dolor sit amet")):
        yield from (Finding(row, Reason.not_prose, found.span()) for found in _FILLER.finditer(text))
