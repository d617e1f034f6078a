"""Applies steps to a batch in their order, and books what they do."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from zxell_assets.project.source_settings import COLLECTED
from zxell_assets.steps.batch import Batch
from zxell_assets.steps.book import Book
from zxell_assets.steps.scan.signals import Signals
from zxell_assets.steps.step import Finding, Rewrite, Step
from zxell_assets.store.reasons import COPIES, REPAIR_MEANINGS, SUSPECTS, Reason

# Less than this beside junk is its headline or a scrap of it.
_FEWEST_SAVED_WORD_BYTES = 250
_FEWEST_SAVED_SENTENCES = 2
# A cut may lay bare more junk, but a text that needs more rounds than this is junk throughout.
_MOST_CUTS = 3
_SHOWN_BYTES = 400
# A program with a piece cut out is broken, and verbatim text is never edited.
_NEVER_CUT = ("code", "verbatim")
_ONLY_BY_NAME = {*REPAIR_MEANINGS, *(reason.name for reason in COPIES)}

type Mask = NDArray[np.uint16]
type Removed = list[tuple[str, str]]
"""Reasons, each with a text."""


class Overruling(NamedTuple):
    """One `[[keep]]`."""

    rows: NDArray[np.bool_]
    reasons: tuple[str, ...]
    """Empty for every rule."""

    def covers(self, reason: str) -> bool:
        return reason in self.reasons or not (self.reasons or reason in _ONLY_BY_NAME)


class _Saved(NamedTuple):
    text: str
    signals: Signals
    removed: Removed


class Runner:
    def __init__(self, batch: Batch, overrulings: Sequence[Overruling] = ()) -> None:
        self.batch, self.book, self._overrulings = batch, Book(), overrulings
        self.suspect: Mask = np.zeros(len(batch), np.uint16)
        """`Reason.bit` of all the junk in a text that could not be saved."""
        self.cut: Mask = np.zeros(len(batch), np.uint16)
        """`Reason.bit` of all the junk that was cut out of a text that could."""
        self.junk: dict[int, str] = {}
        """By row, the start of the first junk that was located."""
        self.filtered: dict[int, str] = {}
        """By row, the first reason other than junk to set it aside."""
        self.overruled = np.zeros(len(batch), np.bool_)

    def run(self, steps: Iterable[Step]) -> None:
        """Each step gets the texts as the one before has left them."""
        for step in steps:
            if self.batch.kind in step.kinds:
                findings = []
                for result in list(step.run(self.batch)):
                    if isinstance(result, Rewrite):
                        self._rewrite(result)
                    elif self._stands(result.row, result):
                        findings.append(result)
                self._apply(findings)

    def screen(self, detectors: Sequence[Step]) -> None:
        """A text is saved only if, after the cuts, no detector finds anything in it. Otherwise it stays as it came."""
        batch = self.batch
        found = self._junk_in(batch, np.arange(len(batch)), detectors)
        saved = self._saved(batch, np.arange(len(batch)), found, detectors, _MOST_CUTS)
        for row, findings in found.items():
            if span := next((finding.span for finding in findings if finding.span), None):
                self.junk[row] = _bytes_of(batch, row)[slice(*span)][:_SHOWN_BYTES].decode(errors="ignore")
            names = [each.name for each in findings] + [
                name for name, _ in (saved[row].removed if row in saved else ())
            ]
            (self.cut if row in saved else self.suspect)[row] = sum(Reason[name].bit for name in set(names))
        signals = batch.signals
        shown = [(row, *removed) for row, rest in saved.items() for removed in rest.removed]
        self._rewrite(Rewrite("whitespace", {row: rest.text for row, rest in saved.items()}, shown))
        for row, rest in saved.items():
            signals[row] = rest.signals
        batch.signals = signals

    def _stands(self, row: int, finding: Finding) -> bool:
        is_overruled = any(rule.rows[row] and rule.covers(finding.name) for rule in self._overrulings)
        self.overruled[row] |= is_overruled
        return not is_overruled

    def _rewrite(self, rewrite: Rewrite) -> None:
        if len(rewrite.texts):
            shorter = self.batch.replace(rewrite.texts)
            self.book.show(rewrite.shown, shorter)
            self.book.count(rewrite.reason, shorter)

    def _apply(self, findings: list[Finding]) -> None:
        edits = defaultdict(list)
        for finding in findings:
            if finding.span:
                edits[finding.row].append(finding)
            else:
                self.filtered.setdefault(finding.row, finding.name)
        texts, shown, added = {}, [], defaultdict[str, NDArray[np.int64]](lambda: np.zeros(len(self.batch), np.int64))
        for row, own in edits.items():
            text, pieces, kept_from = _bytes_of(self.batch, row), list[bytes](), 0
            for finding, start, end in _apart(own):
                pieces += text[kept_from:start], (replacement := finding.replacement.encode())
                shown.append((row, finding.name, text[start:end].decode()))
                added[finding.name][row] -= len(replacement)
                kept_from = end
            texts[row] = b"".join([*pieces, text[kept_from:]]).decode()
        if texts:
            self.book.show(shown, self.batch.replace(texts))
            for reason, shorter in added.items():
                self.book.count(reason, shorter)

    def _junk_in(self, batch: Batch, rows: NDArray[np.int64], detectors: Sequence[Step]) -> dict[int, list[Finding]]:
        """`rows` tell which of our own rows those of `batch` stand for."""
        found = defaultdict(list)
        for finding in chain.from_iterable(step.run(batch) for step in detectors if batch.kind in step.kinds):
            assert isinstance(finding, Finding) and finding.reason in SUSPECTS, "Detectors find junk."
            if self._stands(rows[finding.row], finding):
                found[finding.row].append(finding)
        return found

    def _saved(
        self,
        batch: Batch,
        rows: NDArray[np.int64],
        found: dict[int, list[Finding]],
        detectors: Sequence[Step],
        cuts: int,
    ) -> dict[int, _Saved]:
        # A dump that was not rescued holds the article itself, which a cut would lose.
        located = [
            row
            for row, findings in sorted(found.items())
            if any(each.span for each in findings) and all(each.reason != Reason.structure_dump for each in findings)
        ]
        if not (located and cuts) or batch.kind in _NEVER_CUT:
            return {}
        remains = [_without(_bytes_of(batch, row), found[row], batch.kind in COLLECTED) for row in located]
        rest = batch.with_texts(np.array(located), pa.array([text for text, _ in remains], pa.large_string()))
        again = self._junk_in(rest, rows[located], detectors)
        deeper, saved = self._saved(rest, rows[located], again, detectors, cuts - 1), {}
        for place, (row, (text, removed)) in enumerate(zip(located, remains, strict=True)):
            final = deeper.get(place) if place in again else _Saved(text, rest.signals[place], [])
            if final and _is_worth_saving(final.signals):
                saved[row] = final._replace(removed=removed + final.removed)
        return saved


def _is_worth_saving(signals: Signals) -> bool:
    return bool(signals["sentences"] >= _FEWEST_SAVED_SENTENCES and signals["word_bytes"] >= _FEWEST_SAVED_WORD_BYTES)


def _bytes_of(batch: Batch, row: int) -> bytes:
    return bytes(batch.texts[row].as_buffer())


def _apart(findings: list[Finding]) -> Iterable[tuple[Finding, int, int]]:
    """In order, each without what an earlier one has taken."""
    taken_to = 0
    for start, end, place in sorted((*each.span, place) for place, each in enumerate(findings) if each.span):
        if end > taken_to or start == end >= taken_to:
            yield findings[place], max(start, taken_to), end
            taken_to = end


def _without(text: bytes, findings: list[Finding], closes_gaps: bool) -> tuple[str, Removed]:
    pieces, removed, kept_from = [], [], 0
    for finding, start, end in _apart(findings):
        pieces.append(text[kept_from:start])
        removed.append((finding.name, text[start:end].decode()))
        kept_from = end
    pieces.append(text[kept_from:])
    return (_closed_up(pieces) if closes_gaps else b"".join(pieces)).decode(), removed


def _closed_up(pieces: list[bytes]) -> bytes:
    """With one line break where a gap had any, else one space."""
    joined: list[bytes] = []
    gap = b""
    for piece in pieces:
        gap += piece[: len(piece) - len(piece.lstrip())]
        if words := piece.strip():
            joined += (b"\n" if b"\n" in gap else b" ") * bool(joined), words
            gap = piece[len(piece.rstrip()) :]
    return b"".join(joined)
