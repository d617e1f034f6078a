"""Tracing faulty articles to their channels and dates, in words that tell a person what to do."""

from collections.abc import Iterator
from datetime import date
from typing import Any

import numpy as np

from zxell_assets.corpus.gate.findings import Findings
from zxell_assets.corpus.gate.remedies import remedy
from zxell_assets.corpus.profile.telling import lines_of
from zxell_assets.project.settings import Exclusion, Keep
from zxell_assets.project.source_settings import KINDS
from zxell_assets.project.wording import counted, excerpt, percent
from zxell_assets.sources.articles import NO_CHANNEL
from zxell_assets.store.articles import NO_DATE, Rows, Selection, format_day
from zxell_assets.store.reasons import SUSPECTS

_CHANNELS_SHOWN = 8
# A tenth of what the gate allows.
_STRAY_SHARE = 0.001
_FEWEST_FOR_A_WHOLE_CHANNEL = 5


def period(dates: Rows) -> str:
    known = dates[dates != NO_DATE]
    return f"{format_day(known.min())} to {format_day(known.max())}" if len(known) else "no dates"


def worst_channels(findings: Findings, faulty: Selection) -> list[int]:
    channels = findings.articles.channels
    ranked = np.argsort(-findings.bytes(channels, faulty), kind="stable")
    return [int(code) for code in ranked[: np.count_nonzero(findings.count(channels, faulty))]]


def channel_lines(findings: Findings, faulty: Selection, among: Selection) -> Iterator[str]:
    channels, codes = findings.articles.channels, worst_channels(findings, faulty)
    counts, totals = findings.count(channels, faulty), findings.count(channels, among)
    for code in codes[:_CHANNELS_SHOWN]:
        own = faulty & (channels.codes == code)
        yield (
            f"  {excerpt(channels.names[code], 80)}: {counts[code]:,} of {counted(totals[code], 'article')} "
            f"({percent(counts[code] / totals[code])}), {period(findings.articles.dates[own])}"
        )
    if len(codes) > _CHANNELS_SHOWN:
        yield f"  and {counted(len(codes) - _CHANNELS_SHOWN, 'more channel')}"


def example_lines(findings: Findings, rows: list[int]) -> Iterator[str]:
    for row, text in zip(rows, findings.excerpts(rows), strict=True):
        yield f"  {excerpt(findings.articles.ids[row].as_py(), 60)} ({findings.sizes[row]:,} bytes): {excerpt(text)}"


def explain_suspects(findings: Findings, suspects: Selection, among: Selection, lang: str) -> list[str]:
    by_size = np.flatnonzero(suspects)[np.argsort(-findings.sizes[suspects], kind="stable")]
    examples = list(dict.fromkeys(int(by_size[len(by_size) * third // 3]) for third in range(3)))
    codes = _worth_naming(findings, suspects, among)
    named = suspects & np.isin(findings.articles.channels.codes, codes)
    exclusions = _exclusions(findings, named, among, lang)
    keep = Keep(**_covering(findings, named, lang), reasons=_all_reasons(findings, named))
    return [
        f"Reasons: {', '.join(findings.reason_names(suspects))}",
        "Channels:",
        *channel_lines(findings, suspects, among),
        *(line for drift in findings.drifts if drift["lang"] == lang for line in lines_of(drift)),
        "Examples:",
        *example_lines(findings, examples),
        *remedy("Mend the source, or leave them out", exclusions, findings.decisions.inline),
        *remedy(
            f"If the text is sound, {kind_advice(findings, suspects)}overrule these rules",
            [keep],
            findings.decisions.inline,
        ),
    ]


def kind_advice(findings: Findings, hit: Selection) -> str:
    """The start of a sentence, where another kind would judge these articles more mildly."""
    if not (rows := np.flatnonzero(hit & findings.articles.is_collected)).size:
        return ""
    source, kind = findings.articles.sources, KINDS[findings.articles.kinds[rows[0]]]
    name = excerpt(source.names[source.codes[rows[0]]], 80)
    return f'give the source {name} a `kind` other than {kind} ("prose", "markup" or "code"), or '


def _all_reasons(findings: Findings, suspects: Selection) -> tuple[str, ...]:
    found = np.bitwise_or.reduce((findings.suspect | findings.cut)[suspects])
    return tuple(reason.name for reason in SUSPECTS if found & reason.bit)


def _worth_naming(findings: Findings, suspects: Selection, among: Selection) -> list[int]:
    """A stray suspect elsewhere is no reason to name its channel."""
    codes = worst_channels(findings, suspects)
    lost = np.where(findings.kept, findings.cut_bytes, findings.sizes) * suspects
    shares = np.cumsum(np.bincount(findings.articles.channels.codes, lost)[codes])
    return codes[: np.searchsorted(shares, shares[-1] - _STRAY_SHARE * findings.sizes[among].sum()) + 1]


def _exclusions(findings: Findings, named: Selection, among: Selection, lang: str) -> list[Exclusion]:
    """A whole channel where it is mostly junk, since the rest is then in doubt too. Of the others only the junk."""
    channels, dates, rules, rest = findings.articles.channels, findings.articles.dates, [], named.copy()
    for code in worst_channels(findings, named)[:_CHANNELS_SHOWN]:
        own = named & (channels.codes == code)
        first, last = dates[own].min(), dates[own].max()
        covered = among & (channels.codes == code) & ((dates >= first) & (dates <= last) | (last == NO_DATE))
        count = (own & findings.suspects).sum()
        if (
            count >= _FEWEST_FOR_A_WHOLE_CHANNEL
            and 2 * count > covered.sum()
            and (among & findings.kept & ~covered).any()
        ):
            rules.append(Exclusion(**_covering(findings, own, lang)))
            rest &= ~own
    if rest.any():
        reasons = dict.fromkeys([*findings.reason_names(rest), *_all_reasons(findings, rest & findings.kept)])
        rules.append(Exclusion(**_covering(findings, rest, lang), reasons=tuple(reasons)))
    return rules


def _covering(findings: Findings, named: Selection, lang: str) -> dict[str, Any]:
    channels, dates = findings.articles.channels, findings.articles.dates[named]
    names = tuple(channels.names[code] for code in worst_channels(findings, named))
    keys = {"sources": _sources_of(findings, named) if NO_CHANNEL in names else (), "channels": names, "lang": lang}
    if dates.max() == NO_DATE:
        return keys
    return keys | {
        "since": date.fromisoformat(format_day(dates.min())),
        "until": date.fromisoformat(format_day(dates.max())),
    }


def _sources_of(findings: Findings, selection: Selection) -> tuple[str, ...]:
    """Articles without a channel have no more in common than their source."""
    sources = findings.articles.sources
    return tuple(sources.names[code] for code in np.unique(sources.codes[selection]))
