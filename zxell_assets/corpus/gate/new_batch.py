"""Comparing what has arrived since the last certificate with what was there. A big corpus hides a bad day."""

from collections.abc import Iterator

import numpy as np

from zxell_assets.corpus.gate.explaining import channel_lines, explain_suspects
from zxell_assets.corpus.gate.findings import Findings
from zxell_assets.corpus.gate.lengths import FEWEST_ARTICLES
from zxell_assets.project.settings import GateSettings
from zxell_assets.project.wording import counted, excerpt, percent
from zxell_assets.store.articles import Articles, Selection, is_among
from zxell_assets.store.manifests import Check, Manifest

# A batch is small, so its share swings more than the corpus's.
_BATCH_LIMIT_FACTOR = 5
_FEWEST_SUSPECTS = 5
_LENGTH_FACTOR = 3


def new_rows(articles: Articles, last: Manifest | None) -> Selection:
    """None on a first build."""
    if last is None or not articles.store.intact(last.files["raw_ledger"][0]):
        return np.zeros(len(articles), np.bool_)
    known = articles.store.read_table(last.files["raw_ledger"][0], ["row_hash"])["row_hash"].to_numpy()
    return ~is_among(articles["row_hash"], known)


def check_new_batch(findings: Findings, new: Selection, gate: GateSettings) -> Check:
    limit, lines = _BATCH_LIMIT_FACTOR * gate.max_suspect_share, []
    for lang, batch, earlier in _by_language(findings, new):
        suspects = batch & (findings.junk_bytes > 0)
        share = findings.junk_bytes[batch].sum() / findings.weights[batch].sum()
        if share > limit and suspects.sum() >= _FEWEST_SUSPECTS:
            before = findings.junk_bytes[earlier].sum() / max(1, int(findings.weights[earlier].sum()))
            lines.append(
                f"{excerpt(lang)}: suspects are {percent(share)} of the bytes of "
                f"{counted(batch.sum(), 'new article')}, "
                f"against {percent(before)} of the certified ones; the limit is {percent(limit)}."
            )
            lines += explain_suspects(findings, suspects, batch, lang)
    verdict = f"{counted(new.sum(), 'article')} arrived since the last certificate, with no more junk than allowed."
    verdict = verdict if new.any() else "No article is new since an earlier certificate."
    return Check(name="new_batch", passed=not lines, message="\n".join(lines).strip() or verdict)


def check_length_drift(findings: Findings, new: Selection) -> Check:
    lines = []
    for lang, batch, earlier in _by_language(findings, new):
        batch, earlier = (each & findings.kept & findings.articles.is_collected for each in (batch, earlier))
        if min(batch.sum(), earlier.sum()) < FEWEST_ARTICLES:
            continue
        now, before = np.median(findings.sizes[batch]), np.median(findings.sizes[earlier])
        if max(now / before, before / now) > _LENGTH_FACTOR:
            lines += [
                f"{excerpt(lang)}: new articles have a median of {now:,.0f} bytes, and certified ones {before:,.0f}.",
                *channel_lines(findings, batch, batch | earlier),
                "Check that the collector still gets the whole article, and nothing else.",
            ]
    message = "\n".join(lines) or "No language's new articles differ much in length from its certified ones."
    return Check(name="length_drift", passed=not lines, blocking=False, message=message)


def _by_language(findings: Findings, new: Selection) -> Iterator[tuple[str, Selection, Selection]]:
    langs = findings.articles.langs
    for code in np.flatnonzero(findings.count(langs, new & findings.weighed)):
        among = findings.weighed & (langs.codes == code)
        yield langs.names[code], among & new, among & ~new
