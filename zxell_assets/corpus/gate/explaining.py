"""Tracing faulty articles to their channels and dates, in words that tell a person what to do."""

from collections.abc import Iterator
from datetime import date

import numpy as np

from zxell_assets.corpus.gate.decisions import as_toml
from zxell_assets.corpus.gate.findings import Findings
from zxell_assets.project.settings import Exclusion, Keep
from zxell_assets.project.source_settings import KINDS
from zxell_assets.project.wording import counted, excerpt, percent
from zxell_assets.sources.articles import NO_CHANNEL
from zxell_assets.store.articles import NO_DATE, Rows, Selection, format_day
from zxell_assets.store.reasons import SUSPECTS

_CHANNELS_SHOWN = 8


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
    return [
        f"Reasons: {', '.join(findings.reason_names(suspects))}",
        "Channels:",
        *channel_lines(findings, suspects, among),
        "Examples:",
        *example_lines(findings, examples),
        "Mend the source, or leave them out by adding this to the end of zxell.toml:",
        "",
        as_toml(exclusion := _exclusion(findings, suspects, among, lang)),
        "",
        f"If the text is sound, {kind_advice(findings, suspects)}overrule these rules instead:",
        "",
        as_toml(Keep(**exclusion.model_dump(exclude={"reasons"}), reasons=_all_reasons(findings, suspects))),
        "",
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


def _exclusion(findings: Findings, suspects: Selection, among: Selection, lang: str) -> Exclusion:
    """Whole channels where they are mostly junk, since the rest is then in doubt too. Else only their suspects."""
    channels, dates = findings.articles.channels, findings.articles.dates
    codes = worst_channels(findings, suspects)
    shares = np.cumsum(findings.bytes(channels, suspects)[codes])
    # A stray suspect elsewhere is no reason to name its channel.
    codes = codes[: np.searchsorted(shares, shares[-1] - 0.001 * findings.sizes[among].sum()) + 1]
    named = suspects & np.isin(channels.codes, codes)
    first, last = dates[named].min(), dates[named].max()
    is_dated = last != NO_DATE
    covered = among & np.isin(channels.codes, codes) & ((dates >= first) & (dates <= last) | ~is_dated)
    mostly_junk = 2 * (named & findings.suspects).sum() > covered.sum() and (among & findings.kept & ~covered).any()
    cut_out = _all_reasons(findings, named & findings.kept)
    return Exclusion(
        sources=_sources_of(findings, named) if NO_CHANNEL in (channels.names[code] for code in codes) else (),
        channels=tuple(channels.names[code] for code in codes),
        lang=lang,
        since=date.fromisoformat(format_day(first)) if is_dated else None,
        until=date.fromisoformat(format_day(last)) if is_dated else None,
        reasons=() if mostly_junk else tuple(dict.fromkeys([*findings.reason_names(named), *cut_out])),
    )


def _sources_of(findings: Findings, selection: Selection) -> tuple[str, ...]:
    """Articles without a channel have no more in common than their source."""
    sources = findings.articles.sources
    return tuple(sources.names[code] for code in np.unique(sources.codes[selection]))
