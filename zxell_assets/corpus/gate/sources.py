"""Where one rule takes much of a source, the rule is as likely to be wrong as the source. A person must say which."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from zxell_assets.corpus.gate.explaining import kind_advice
from zxell_assets.corpus.gate.findings import FEWEST_BYTES, Findings
from zxell_assets.corpus.gate.remedies import remedy
from zxell_assets.project.settings import Exclusion, Keep
from zxell_assets.project.wording import counted, excerpt, percent
from zxell_assets.store.articles import Rows
from zxell_assets.store.manifests import Check
from zxell_assets.store.reasons import REPAIR_MEANINGS, SUSPECTS, Reason, meaning_of
from zxell_assets.store.removed import removed_from

# A small source hides in its language's share. At ten times the language's usual limit, chance is ruled out.
_MOST_JUNK = 0.1
# Teasers may be a third boilerplate, and a repository a third generated. More than half is no longer tidying.
_MOST_OF_ANYTHING_ELSE = 0.5
# A threshold is a person's own word on how much should go.
_NO_RULES = {Reason.kept.name, Reason.empty.name, Reason.excluded.name, "low_score", *REPAIR_MEANINGS}


def check_sources(findings: Findings) -> Check:
    sources, present = findings.articles.sources, findings.reasons != Reason.excluded
    edited = (
        np.bincount(rows, sizes, len(present))
        for name, (rows, sizes) in findings.edits.items()
        if name not in _NO_RULES
    )
    totals = np.bincount(sources.codes, sum(edited, findings.sizes) * present)
    lines, inline = [], findings.decisions.inline
    for reason, lost in _losses(findings):
        lost = lost * (present & ~findings.decisions.accepted(reason))
        limit = _MOST_JUNK if reason in (each.name for each in SUSPECTS) else _MOST_OF_ANYTHING_ELSE
        taken = np.bincount(sources.codes, lost)
        for code in np.flatnonzero((taken > limit * totals) & (taken >= FEWEST_BYTES)):
            name, is_hit = sources.names[code], (lost > 0) & (sources.codes == code)
            keys: dict[str, Any] = {"sources": (name,), "reasons": (reason,)}
            lines += [
                f"{excerpt(name)}: {reason} takes {percent(taken[code] / totals[code])} of the source's bytes "
                f"({counted(is_hit.sum(), 'article')}); the limit is {percent(limit)}.",
                f"That is: {meaning_of(reason)}. Examples:",
                *_examples(findings, np.flatnonzero(is_hit)[:3].tolist(), reason),
                *remedy("If the rule is right, mend the source, or agree to it", [Exclusion(**keys)], inline),
                *remedy(f"If the text is sound, {kind_advice(findings, is_hit)}overrule it", [Keep(**keys)], inline),
            ]
    verdict = "No rule takes a large share of any source."
    return Check(name="source_share", passed=not lines, message="\n".join(lines).strip() or verdict)


def _losses(findings: Findings) -> Iterator[tuple[str, Rows]]:
    """The bytes that each rule took of each article."""
    codes = {findings.names[code]: code for code in np.flatnonzero(np.bincount(findings.reasons)).tolist()}
    for reason in sorted((codes.keys() | findings.edits.keys()) - _NO_RULES):
        lost = findings.sizes.astype(np.int64) * (findings.reasons == codes.get(reason, -1))
        if reason in findings.edits:
            rows, sizes = findings.edits[reason]
            np.add.at(lost, rows, np.maximum(sizes, 0))
        yield reason, lost


def _examples(findings: Findings, rows: list[int], reason: str) -> Iterator[str]:
    articles = findings.articles
    for row, whole in zip(rows, findings.excerpts(rows), strict=True):
        spans = (span["text"] for span in removed_from(articles, findings.files, row) if span["reason"] == reason)
        yield f"  {excerpt(articles.ids[row].as_py(), 60)}: {excerpt(next(filter(None, spans), whole))}"
