"""The byte account. For each source, bytes read + bytes added = bytes kept + bytes removed."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from zxell_assets.store.articles import Articles, Labels, Rows
from zxell_assets.store.parts import Files
from zxell_assets.store.reasons import BOILERPLATE, Reason

type Account = list[dict[str, Any]]
"""Of source, change (read, added, removed or kept), reason and bytes."""

_ORDER = ("read", "added", "removed", "kept")


class Edits(NamedTuple):
    rows: Rows
    sizes: Rows
    """Negative where bytes were added."""


def edits_by_reason(articles: Articles, files: Files, before_and_after: tuple[Rows, Rows]) -> dict[str, Edits]:
    """From the books of `cleaned_articles`, and the texts' sizes before and after boilerplate was taken out."""
    found: dict[str, list[Edits]] = {}
    lines = np.zeros(len(articles), np.int64)
    for first, book, boilerplate in zip(articles.firsts, files["removed"], files["edits"], strict=False):
        table = articles.store.read_table(book, ["row", "reason", "bytes"])
        for reason in table["reason"].unique().to_pylist():
            own = table.filter(pc.equal(table["reason"], reason))
            found.setdefault(reason, []).append(Edits(own["row"].to_numpy() + first, own["bytes"].to_numpy()))
        if boilerplate.rows:
            table = articles.store.read_table(boilerplate)
            np.add.at(lines, table["row"].to_numpy() + first, pc.binary_length(table["text"]).to_numpy())
    for reason, sizes in ((BOILERPLATE, lines), ("whitespace", np.subtract(*before_and_after) - lines)):
        if len(rows := np.flatnonzero(sizes)):
            found.setdefault(reason, []).append(Edits(rows, sizes[rows]))
    return {reason: Edits(*map(np.concatenate, zip(*parts, strict=True))) for reason, parts in found.items()}


def opening_account(sources: Labels, read: Rows, edits: Mapping[str, Edits]) -> Account:
    """What was read, and what steps did to it. `closed` adds what became of the texts that this left."""
    entries = list(_entries(sources, "read", None, np.arange(len(read)), read))
    for reason, (rows, sizes) in edits.items():
        entries += _entries(sources, "added", reason, rows, np.maximum(-sizes, 0))
        entries += _entries(sources, "removed", reason, rows, np.maximum(sizes, 0))
    return entries


def closed(
    opening: Account, sources: Labels, reasons: NDArray[np.uint8], sizes: Rows, names: Mapping[int, str]
) -> Account:
    entries = list(opening)
    for code in np.flatnonzero(np.bincount(reasons)).tolist():
        rows = np.flatnonzero(reasons == code)
        change, reason = ("kept", None) if code == Reason.kept else ("removed", names[code])
        entries += _entries(sources, change, reason, rows, sizes[rows])
    totals: Counter[tuple[str, str, str | None]] = Counter()
    for entry in entries:
        totals[entry["source"], entry["change"], entry["reason"]] += entry["bytes"]
    ranked = sorted(totals.items(), key=lambda item: (item[0][0], _ORDER.index(item[0][1]), -item[1], item[0][2]))
    return [{"source": s, "change": change, "reason": reason, "bytes": size} for (s, change, reason), size in ranked]


def account_after(articles: Articles, reasons: NDArray[np.uint8]) -> Account:
    """For a later stage, which sets more articles aside."""
    opening = articles.chain["cleaned_articles"].facts["_opening_account"]
    return closed(opening, articles.sources, reasons, articles["bytes"], articles.reason_names)


def _entries(sources: Labels, change: str, reason: str | None, rows: Rows, sizes: Rows) -> Iterator[dict[str, Any]]:
    totals = np.bincount(sources.codes[rows], sizes, len(sources.names))
    for name, total in zip(sources.names, totals.tolist(), strict=True):
        if total:
            yield {"source": name, "change": change, "reason": reason, "bytes": int(total)}
