"""Penedo et al., The FineWeb Datasets (arXiv 2406.17557), section 3.6."""

from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from zxell_assets.steps.batch import Batch
from zxell_assets.steps.step import Finding, step
from zxell_assets.steps.web.flowing import SENTENCE_END, flowing_of

_FEWEST_PUNCTUATED_LINES = 0.12
# In bytes, so that a script with more meaning in a letter is allowed fewer letters.
_SHORT_LINE, _MOST_SHORT_LINES = 30, 0.67
_MOST_IN_REPEATED_LINES = 0.1


@step("web")
def detect(batch: Batch) -> Iterator[Finding]:
    page = flowing_of(batch)
    lines = page.lines.texts
    punctuated = page.share_of_lines(pc.match_substring_regex(lines, f"{SENTENCE_END}[\"'”’»」』)]*$"))
    short = page.share_of_lines(np.asarray(pc.binary_length(lines)) < _SHORT_LINE)
    yield from page.findings(
        {
            "fineweb_line_ends": (punctuated <= _FEWEST_PUNCTUATED_LINES) & page.has_full_stops & ~page.has_listing,
            "fineweb_short_lines": (short >= _MOST_SHORT_LINES) & ~page.has_listing,
            "fineweb_repeated_lines": page.repeated_line_share >= _MOST_IN_REPEATED_LINES,
        }
    )
