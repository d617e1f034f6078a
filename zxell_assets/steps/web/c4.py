"""Raffel et al., Exploring the Limits of Transfer Learning (JMLR 21), section 2.2.

As in FineWeb, lines are not dropped for lacking a full stop, nor here for being short: those are headings and lists.
"""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from zxell_assets.steps.batch import Batch
from zxell_assets.steps.step import Finding, findings_of, step
from zxell_assets.steps.web.flowing import SENTENCE_END, flowing_of

_FEWEST_SENTENCES = 3
_POLICY = "terms of use|privacy policy|cookie policy|uses cookies|use of cookies|use cookies"
_POLICY += "|enable javascript|javascript (?:is )?(?:enabled|disabled|required)"
# The paper drops any such line. A longer one is a paragraph about the subject.
_POLICY_LINE = re.compile(rf"(?im)^(?=[^\n]{{0,200}}$)[^\n]*(?:{_POLICY})[^\n]*\n?")


@step("web")
def cut_policy_lines(batch: Batch) -> Iterator[Finding]:
    for row, text in batch.strings(np.asarray(pc.match_substring_regex(batch.texts, _POLICY, ignore_case=True))):
        blocks = batch.preformatted.get(row, ())
        lines = (line for line in _POLICY_LINE.finditer(text) if not any(line[0].strip() in block for block in blocks))
        yield from findings_of(row, "c4_policy_line", lines)


@step("web")
def detect(batch: Batch) -> Iterator[Finding]:
    page = flowing_of(batch)
    has_enough = np.asarray(
        pc.match_substring_regex(page.texts, f"(?s)(.*?[^.!?]{SENTENCE_END}){{{_FEWEST_SENTENCES}}}")
    )
    yield from page.findings(
        {
            "c4_braces": np.asarray(pc.match_substring(page.texts, "{")) & ~page.has_listing,
            "c4_sentences": ~has_enough & page.has_full_stops & ~page.has_listing,
        }
    )
