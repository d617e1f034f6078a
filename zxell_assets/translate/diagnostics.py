"""Figures on the translations' lengths and languages, and the check on those that came out short."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zxell_assets.corpus.gate.lengths import FEWEST_ARTICLES
from zxell_assets.project.translate_settings import BUCKETS
from zxell_assets.project.wording import listed, percent
from zxell_assets.store.manifests import Check, Facts

_RATIO_BINS = np.linspace(0, 2, 51)
# Of the median ratio, since each pair of languages has its own.
_SHORT = 0.7
_MOST_SHORT = 0.05


def describe_lengths(ledger: pa.Table) -> Facts:
    rows, histograms = [], {}
    for bucket, own, short in _by_bucket(ledger):
        ratios = own["length_ratio"].to_numpy().astype(np.float64)
        spread = dict(
            zip(("5th_percentile", "median", "95th_percentile"), np.percentile(ratios, (5, 50, 95)), strict=True)
        )
        figures = {name: round(float(ratio), 2) for name, ratio in spread.items()}
        rows.append({"bucket": bucket, "documents": len(own), **figures, "far_too_short": int(short.sum())})
        histograms[bucket] = np.histogram(np.minimum(ratios, _RATIO_BINS[-1]), _RATIO_BINS)[0].tolist()
    shares = ledger["untranslated"].to_numpy()
    untranslated = [
        {"left_in_the_source_language": name, "documents": int((shares > least).sum())}
        for name, least in (("any sentence", 0), ("over a tenth", 0.1), ("over a third", 1 / 3))
    ]
    return {
        "length_ratios": rows,
        "untranslated_text": untranslated,
        "_ratios": histograms,
        "_ratio_bins": _RATIO_BINS.tolist(),
    }


def check_short_tail(ledger: pa.Table) -> Check:
    lines, worst = [], 0.0
    for bucket, own, short in _by_bucket(ledger):
        share = short.sum() / max(len(own), FEWEST_ARTICLES)
        worst = max(worst, share)
        if share > _MOST_SHORT:
            lines.append(
                f"{short.sum():,} of {len(own):,} {bucket} documents are under {_SHORT:.0%} of the usual length; "
                f"the limit is {_MOST_SHORT:.0%}.\n  Such as: {listed(own['id'].filter(short)[:3].to_pylist())}"
            )
    advice = "The translator leaves text out. Lower translate.source_budgets, or raise translate.min_length_ratio."
    verdict = f"At most {percent(worst)} of a bucket's translations are far too short; the limit is {_MOST_SHORT:.0%}."
    return Check(name="short_tail", passed=not lines, message="\n".join([*lines, advice]) if lines else verdict)


def _by_bucket(ledger: pa.Table) -> Iterator[tuple[str, pa.Table, np.ndarray]]:
    """With which of each bucket's rows are short. The yardstick is the bucket that fares best, as all of one may be."""
    groups = {bucket: ledger.filter(pc.equal(ledger["bucket"], bucket)) for bucket in BUCKETS}
    samples = [own for own in (ledger, *groups.values()) if len(own) >= min(FEWEST_ARTICLES, len(ledger)) > 0]
    usual = max((np.median(own["length_ratio"].to_numpy()) for own in samples), default=0)
    for bucket, own in groups.items():
        if len(own):
            yield bucket, own, own["length_ratio"].to_numpy() < _SHORT * usual
