"""What cleaning and the detectors found in every article, and the figures that sum it up."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from zxell_assets.corpus.account import Edits
from zxell_assets.corpus.gate.decisions import Decisions
from zxell_assets.store.articles import Articles, Labels, Rows, Selection, TextPart
from zxell_assets.store.histograms import LENGTH_BINS
from zxell_assets.store.manifests import Facts
from zxell_assets.store.parts import Files
from zxell_assets.store.reasons import SUSPECTS, Reason
from zxell_assets.store.repairs import Repair

# A paragraph or two. Less than this is no pattern, however little else there is.
FEWEST_BYTES = 2_000


@dataclass(frozen=True)
class Findings:
    articles: Articles
    reasons: NDArray[np.uint8]
    suspect: NDArray[np.uint16]
    cut: NDArray[np.uint16]
    repairs: NDArray[np.uint8]
    sizes: Rows
    junk: pa.ChunkedArray
    parts: list[TextPart]
    drifts: list[dict[str, Any]]
    files: Files
    edits: dict[str, Edits]
    names: dict[int, str]
    """Of the reasons."""
    decisions: Decisions
    overruled: Selection

    @cached_property
    def kept(self) -> Selection:
        return np.equal(self.reasons, Reason.kept)

    @cached_property
    def suspects(self) -> Selection:
        return ~self.kept & (self.reasons < Reason.empty)

    @cached_property
    def placeholders(self) -> Selection:
        """Pages that turned the collector away. Unlike other suspects, they cast no doubt on the rest."""
        return self.suspects & np.isin(self.suspect, Reason.placeholder_page.bit)

    @cached_property
    def doubtful(self) -> Selection:
        return self.suspects & ~self.placeholders

    @cached_property
    def weighed(self) -> Selection:
        """What shares are shares of: all that has text and that nobody has excluded."""
        return self.kept | self.suspects

    @cached_property
    def cut_bytes(self) -> Rows:
        """The junk that was cut out of each article that stays, unless a person has agreed to that."""
        sizes = np.zeros(len(self.reasons), np.int64)
        for reason in (reason.name for reason in SUSPECTS if reason.name in self.edits):
            rows, cut = self.edits[reason]
            np.add.at(sizes, rows, cut * (self.kept & ~self.decisions.accepted(reason))[rows])
        return sizes

    @cached_property
    def weights(self) -> Rows:
        """Each article's bytes with the junk that was in it."""
        return self.sizes + self.cut_bytes

    @cached_property
    def junk_bytes(self) -> Rows:
        """Set aside or cut out. Where cuts are few, they show that the detectors work, and no more."""
        is_pattern = self.cut_bytes.sum() >= FEWEST_BYTES
        return np.where(self.doubtful, self.sizes, self.cut_bytes * is_pattern)

    @cached_property
    def rescued(self) -> Selection:
        return self.weighed & (self.repairs & Repair.RESCUED_DUMP.value > 0)

    def count(self, labels: Labels, selection: Selection) -> Rows:
        return np.bincount(labels.codes[selection], minlength=len(labels.names))

    def bytes(self, labels: Labels, selection: Selection) -> NDArray[np.float64]:
        return np.bincount(labels.codes[selection], self.sizes[selection], len(labels.names)).astype(np.float64)

    def reason_names(self, selection: Selection) -> list[str]:
        """Of suspects, and of what was cut out of other articles; the commonest first."""
        masks = (self.suspect | self.cut)[selection]
        firsts = masks & -masks.astype(np.int32)
        counts = {reason.name: int((firsts == reason.bit).sum()) for reason in SUSPECTS}
        return [name for name in sorted(counts, key=lambda name: -counts[name]) if counts[name]]

    def excerpts(self, rows: list[int]) -> list[str]:
        """The junk where it was located, else the start of the text."""
        located = {row: self.junk[row].as_py() for row in rows}
        others = [row for row in rows if located[row] is None]
        located |= zip(others, self.articles.texts(others, self.parts), strict=True)
        return [located[row] for row in rows]


def count_reasons(reasons: NDArray[np.uint8], names: Mapping[int, str]) -> list[dict[str, object]]:
    counts = np.bincount(reasons).tolist()
    return [{"reason": names[code], "articles": count} for code, count in enumerate(counts) if code and count]


def describe(findings: Findings) -> Facts:
    langs, kept = findings.articles.langs, findings.kept
    weighed, suspect = (
        np.bincount(langs.codes, sizes, len(langs.names))
        for sizes in (findings.weights * findings.weighed, findings.junk_bytes)
    )
    languages, histograms = [], {}
    for code in np.argsort(-weighed, kind="stable")[: np.count_nonzero(weighed)]:
        sizes = findings.sizes[kept & (langs.codes == code)]
        languages.append(
            {
                "lang": langs.names[code],
                "articles": len(sizes),
                "megabytes": round(int(sizes.sum()) / 1e6, 2),
                "median_bytes": int(np.median(sizes)) if len(sizes) else 0,
                "mean_bytes": int(sizes.mean()) if len(sizes) else 0,
                "suspect_percent": round(float(100 * suspect[code] / weighed[code]), 3),
            }
        )
        histograms[langs.names[code]] = np.histogram(sizes, LENGTH_BINS)[0].tolist()
    repairs = {str(repair.name).lower(): findings.repairs & repair.value > 0 for repair in Repair}
    repairs["junk_cut_out"] = findings.cut > 0
    return {
        "articles": int(kept.sum()),
        "languages": languages,
        "set_aside": count_reasons(findings.reasons, findings.names),
        "repairs": [{"repair": name, "articles": int((made & kept).sum())} for name, made in repairs.items()],
        "_lengths": histograms,
    }
