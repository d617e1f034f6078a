"""The checks on `cleaned_articles`. A few suspects are set aside; many stop the line."""

import numpy as np

from zxell_assets.corpus.gate.channels import check_channels
from zxell_assets.corpus.gate.drift import check_drifts
from zxell_assets.corpus.gate.explaining import channel_lines, example_lines, explain_suspects, worst_channels
from zxell_assets.corpus.gate.findings import Findings
from zxell_assets.corpus.gate.lengths import length_gap
from zxell_assets.corpus.gate.new_batch import check_length_drift, check_new_batch
from zxell_assets.corpus.gate.shares import shares_that_count
from zxell_assets.corpus.gate.sources import check_sources
from zxell_assets.project.settings import GateSettings
from zxell_assets.project.wording import counted, excerpt, listed, percent
from zxell_assets.store.articles import Rows, Selection
from zxell_assets.store.manifests import Check
from zxell_assets.store.reasons import Reason

# Any collector meets paywalls, and sound archives hold a percent or so of such pages.
_PLACEHOLDER_FACTOR = 5


def check_articles(findings: Findings, new: Selection, gate: GateSettings) -> list[Check]:
    def with_reason(reason: Reason) -> Rows:
        return findings.sizes * (findings.suspects & (findings.suspect & reason.bit > 0))

    limit = gate.max_suspect_share
    return [
        _check_share("suspect_share", "suspects", findings, findings.junk_bytes, limit),
        _check_share("arrow_count", "texts with `=>` dumps", findings, with_reason(Reason.structure_dump), limit),
        _check_share("zlib_ratio", "texts that compress too well", findings, with_reason(Reason.low_zlib_ratio), limit),
        _check_share(
            "placeholder_share",
            "placeholders",
            findings,
            findings.sizes * findings.placeholders,
            _PLACEHOLDER_FACTOR * limit,
        ),
        check_sources(findings),
        _check_length_gap(findings, gate),
        check_new_batch(findings, new, gate),
        _check_rescued_dumps(findings),
        check_drifts(findings.drifts, findings.decisions.inline),
        check_channels(findings),
        check_length_drift(findings, new),
    ]


def _check_share(name: str, what: str, findings: Findings, lost: Rows, limit: float) -> Check:
    """`lost` has the bytes of each article that count."""
    langs, suspects = findings.articles.langs, lost > 0
    weighed = findings.weighed
    shares = shares_that_count(langs.codes[weighed], lost[weighed], findings.weights[weighed], limit)
    lines = []
    for code in np.argsort(-shares, kind="stable")[: np.count_nonzero(shares > limit)]:
        among = findings.weighed & (langs.codes == code)
        lines.append(
            f"{excerpt(langs.names[code])}: {what} are {percent(shares[code])} of the language's bytes "
            f"({counted((suspects & among).sum(), 'article')}); the limit is {percent(limit)}."
        )
        lines += explain_suspects(findings, suspects & among, among, langs.names[code])
    verdict = (
        f"At most {percent(shares.max(initial=0))} of a language's bytes are {what}; the limit is {percent(limit)}."
    )
    return Check(name=name, passed=not lines, message="\n".join(lines).strip() or verdict)


def _check_length_gap(findings: Findings, gate: GateSettings) -> Check:
    langs, lines, widest = findings.articles.langs, [], 1.0
    # Documents come in every length.
    is_news = findings.kept & findings.articles.is_collected & ~findings.overruled
    for code, lang in enumerate(langs.names):
        among = is_news & (langs.codes == code)
        gap = length_gap(findings.sizes[among])
        widest = max(widest, gap)
        if gap > gate.max_length_gap:
            long = among & (findings.sizes > gate.max_length_gap * np.median(findings.sizes[among]))
            longest = np.flatnonzero(long)[np.argsort(-findings.sizes[long], kind="stable")[:3]]
            lines += [
                f"{excerpt(lang)}: the mean length is {gap:.1f} times the median; "
                f"the limit is {gate.max_length_gap:g}.",
                f"Long articles are {percent(findings.sizes[long].sum() / findings.sizes[among].sum())} of its bytes:",
                *channel_lines(findings, long, among),
                "The longest:",
                *example_lines(findings, longest.tolist()),
                "If they are junk, add an [[exclude]] table with their `channels` or `ids` to zxell.toml.",
                f"If they are sound, set max_length_gap = {np.ceil(gap + 0.1):g} under [gate].",
            ]
    verdict = f"The mean length is at most {widest:.2f} times the median; the limit is {gate.max_length_gap:g}."
    return Check(name="length_gap", passed=not lines, message="\n".join(lines) or verdict)


def _check_rescued_dumps(findings: Findings) -> Check:
    rescued, articles = findings.rescued, findings.articles
    lines = ["No article had to be rescued from a structure dump."]
    if rescued.any():
        langs = [articles.langs.names[code] for code in np.unique(articles.langs.codes[rescued])]
        channels = [articles.channels.names[code] for code in worst_channels(findings, rescued)]
        lines = [
            f"{listed(langs)}: the text of {counted(rescued.sum(), 'article')} was rescued from structure dumps, "
            f"in {listed(channels)}.",
            *channel_lines(findings, rescued, findings.weighed),
            "The collector of these channels stores the page's tree in place of the body. Mend it.",
        ]
    return Check(name="rescued_dumps", passed=not rescued.any(), blocking=False, message="\n".join(lines))
