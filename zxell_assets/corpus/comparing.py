"""The suspects that only other articles give away."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from zxell_assets.corpus.gate.decisions import Decisions
from zxell_assets.corpus.outliers import find_outliers
from zxell_assets.corpus.passes import STORY_BANDS
from zxell_assets.corpus.placeholders import find_placeholders
from zxell_assets.corpus.profile.drift import Drift, Verdict, judge_by_profile
from zxell_assets.corpus.truncation import find_cut_off
from zxell_assets.kernels.columns import Offsets, lists_of
from zxell_assets.kernels.hashing import Hashes, combine, hash_texts
from zxell_assets.project.source_settings import KINDS
from zxell_assets.steps.scan.function_words import LANGUAGE_BITS
from zxell_assets.store.articles import NO_DATE, Articles, Rows, Selection
from zxell_assets.store.parts import Files
from zxell_assets.store.reasons import Reason
from zxell_assets.store.repairs import Repair

type Columns = dict[str, NDArray[Any]]

# Sorting takes several copies of what it sorts, so it is done in so many turns.
_BUCKETS = 16
# In bytes. Shorter texts have too few runs of words to fill a signature.
_SHORTEST_STORY = 500
# Texts of one moment that have as many of each of these are taken for one template, filled in.
_SKELETON = ("spaces", "stops", "commas", "digits")


class Comparison:
    """Marks them in `columns["suspect"]`."""

    def __init__(self, articles: Articles, columns: Columns, decisions: Decisions) -> None:
        self._articles, self._columns, self._decisions, self._suspect = articles, columns, decisions, columns["suspect"]
        self._channels = hash_texts(pa.array(articles.channels.names, pa.string()))[articles.channels.codes]
        self._earliest = _earliest_alike(self.keys, articles.dates)
        # The identifier lacks many languages and confuses others. There, the articles with the same label decide.
        self._doubted = (self._suspect == Reason.wrong_language.bit) & ~articles.langs.among(list(LANGUAGE_BITS))
        self._suspect[self._doubted] = 0

    @property
    def keys(self) -> Hashes:
        """Of each article's channel and whole text."""
        return combine(self._columns["whole_hash"], self._channels)

    @property
    def witnesses(self) -> Selection:
        """One sound copy of each text that a channel has collected."""
        return np.asarray(self._is_earliest & (self._suspect == 0) & self._articles.is_collected)

    def by_rules(self) -> None:
        articles, columns, collected = self._articles, self._columns, self._articles.is_collected
        self._mark(np.flatnonzero(columns["is_off_topic"] & collected), Reason.placeholder_page)
        witnesses, placeholders = self.witnesses, find_placeholders(columns["notice_hash"], articles["title_hash"])
        self._mark(np.flatnonzero(placeholders & collected), Reason.placeholder_page)
        # The cleaner has already saved what it could from a dump that was cut off.
        is_whole = (columns["repairs"] & Repair.RESCUED_DUMP.value == 0) & (columns["cut"] == 0)
        for code in range(len(articles.langs.names)):
            rows = np.flatnonzero((articles.langs.codes == code) & (self._suspect == 0) & collected)
            self._mark(find_cut_off(columns, rows[is_whole[rows]], witnesses), Reason.cut_off)
            # Where a rule was overruled, the reason for an unusual style is known, and a person has accepted it.
            if articles.langs.names[code] in LANGUAGE_BITS:
                self._mark(find_outliers(columns, rows[~columns["overruled"][rows]], witnesses), Reason.not_prose)

    def by_profile(self, files: Files, is_wanted: Selection) -> tuple[Verdict, list[Drift]]:
        """Of the texts without their boilerplate. Returns also the drifts that nobody has accepted."""
        articles, columns = self._articles, self._columns

        def samples(role: str) -> Iterator[tuple[slice, NDArray[Any], Offsets]]:
            for rows, table in zip(pairwise(articles.firsts), articles.store.read_tables(files[role]), strict=True):
                yield slice(*rows), *lists_of(table[0])

        is_judged = (articles.is_collected | (articles.kinds == KINDS.index("prose"))) & ~columns["overruled"]
        # What other detectors make of a fault that leaves words is part of the fault, and may be its beginning.
        worded = Reason.wrong_language.bit | Reason.not_prose.bit | Reason.repeated_text.bit
        is_judged &= (self._suspect & ~np.uint16(worded) == 0) & (columns["bytes"] > 0) & is_wanted
        self._join_editions(is_judged)
        verdict = judge_by_profile(
            articles, partial(samples, "samples"), partial(samples, "letters"), columns, self._is_earliest & is_judged
        )
        speaks = self._with_copies(np.flatnonzero(verdict.speaks_the_language & self._doubted))
        self._doubted[speaks] = False
        self._suspect[self._doubted] |= Reason.wrong_language.bit
        strays = np.concatenate([np.empty(0, np.int64), *verdict.strays])
        drifts = [drift for drift in verdict.drifts if len(self._mark(self._with_copies(drift.rows), Reason.drift))]
        strays = strays[(self._suspect[strays] == 0) & articles.is_collected[strays] & ~columns["overruled"][strays]]
        self._mark(self._with_copies(strays), Reason.stray)
        return verdict, drifts

    @property
    def _is_earliest(self) -> Selection:
        return np.asarray((self._earliest == np.arange(len(self._earliest))) & (self._columns["whole_bytes"] > 0))

    def _join_editions(self, is_judged: Selection) -> None:
        """Many editions of one story would make its words the usual ones, or pass for a long run of odd articles."""
        articles, titles = self._articles, self._articles["title_hash"]
        moments, is_dated = articles.dates.view(np.uint64), is_judged & (articles.dates != NO_DATE)
        self._join(is_dated & (titles != hash_texts(pa.array([""]))[0]), combine(titles, moments))
        is_long = is_judged & (self._columns["bytes"] >= _SHORTEST_STORY)
        for band in STORY_BANDS:
            self._join(is_long, self._columns.pop(band).astype(np.uint64))
        skeletons = moments
        for mark in _SKELETON:
            skeletons = combine(skeletons, self._columns[mark].astype(np.uint64))
        self._join(is_dated, skeletons)

    def _join(self, among: Selection, stories: NDArray[np.uint64]) -> None:
        rows = np.flatnonzero(among & self._is_earliest)
        earliest = _earliest_alike(combine(stories[rows], self._channels[rows]), self._articles.dates[rows])
        self._earliest[rows] = rows[earliest]
        self._earliest = self._earliest[self._earliest]

    def _with_copies(self, rows: Rows) -> Rows:
        return np.flatnonzero(np.isin(self._earliest, self._earliest[rows])) if len(rows) else rows

    def _mark(self, rows: Rows, reason: Reason) -> Rows:
        is_overruled = self._decisions.overruled(reason.name)[rows]
        self._columns["overruled"][rows[is_overruled]] = True
        self._suspect[rows[~is_overruled]] |= reason.bit
        return np.extract(~is_overruled, rows)


def _earliest_alike(groups: NDArray[np.uint64], dates: Rows) -> Rows:
    """For each, the earliest of its group. By date, so that the order of the files does not matter."""
    found, buckets = np.arange(len(groups)), groups.astype(np.uint8) % _BUCKETS
    for bucket in range(_BUCKETS):
        rows = np.flatnonzero(buckets == bucket)
        _, group, members = np.unique(groups[rows], return_inverse=True, return_counts=True)
        shared = rows[members[group] > 1]
        shared = shared[np.lexsort((dates[shared], groups[shared]))]
        _, firsts, sizes = np.unique(groups[shared], return_index=True, return_counts=True)
        found[shared] = np.repeat(shared[firsts], sizes)
    return found
