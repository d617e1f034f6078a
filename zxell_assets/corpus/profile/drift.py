"""Judging every article by the profile of its language and the past of its channel."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from zxell_assets.corpus.profile.measures import MEASURES, Norm, Scores, scores_of, shares_of
from zxell_assets.corpus.profile.samples import Samples
from zxell_assets.corpus.profile.spelling import SPELLING_COUNTS, count_spelling
from zxell_assets.corpus.profile.stretches import (
    FEWEST_IN_A_PAST,
    FEWEST_IN_A_STRETCH,
    Shift,
    past_of,
    spoilt_beginnings,
    strength,
    stretches_in,
    unlike_its_peers,
    worsening,
)
from zxell_assets.corpus.profile.vocabulary import WORD_COUNTS, count_words
from zxell_assets.project.language_tags import UNKNOWN
from zxell_assets.sources.articles import NO_CHANNEL
from zxell_assets.steps.scan.habits import CHARACTER_KINDS
from zxell_assets.store.articles import NO_DATE, Articles, Rows, Selection

type Counts = Mapping[str, NDArray[Any]]

# What is usual is learnt from the oldest third of each channel. A fault that has run for long would else be usual.
_REFERENCE_SHARE = 1 / 3
# More tell nothing new, and would crowd the tables.
_MOST_IN_THE_REFERENCE, _FEWEST_AFTER_SHARING = 40_000, 2_000
# With fewer, nearly every word occurs nowhere else.
FEWEST_FOR_A_PROFILE = 20
# By its words alone. It must also lack half of the common words, and not be a list of names.
_STRENGTH_ON_ITS_OWN = 7.0
# A sentence or two on a new subject can be all new words.
_FEWEST_WORDS_ON_ITS_OWN = 25
_WORD_MEASURES = [
    column for column, measure in enumerate(MEASURES) if measure.part in ("unknown", "common", "known_pairs")
]
_CAPITALS, _CAPITALS_OF_A_LIST = [measure.part for measure in MEASURES].index("capitals"), 3.0
# In any language a fifth of the words or more are common ones. Random letters have none.
_LEAST_COMMON_IN_A_LANGUAGE = 0.12
_FEWEST_PEERS = 2


class Drift(NamedTuple):
    rows: Rows
    """The spoilt articles, the oldest first."""
    channel: Rows
    """All of the channel's, the oldest first."""
    compared_with: Rows
    """Its past or, where that is no guide, its peers or its present."""
    has_past: bool
    shift: Shift


@dataclass
class Verdict:
    counts: Counts
    speaks_the_language: Selection
    """It shares the common words of the other articles that carry its label."""
    strays: list[Rows] = field(default_factory=list)
    drifts: list[Drift] = field(default_factory=list)
    norms: dict[str, list[Norm]] = field(default_factory=dict)


def judge_by_profile(
    articles: Articles, samples: Samples, letters: Samples, columns: Counts, witnesses: Selection
) -> Verdict:
    """`witnesses` are the articles that count, one for each text of a channel. `columns` has their CHARACTER_KINDS."""
    channels, order = _channels_in_time(articles, witnesses)
    reference = _reference(channels, order, articles.langs.codes, columns["text_hash"])
    # Each learns its tables on one core.
    with ThreadPoolExecutor(1) as beside:
        spelling = beside.submit(count_spelling, letters, articles.langs.codes, reference)
        words = count_words(samples, articles.langs.codes, channels, reference, witnesses)
    counts = {
        **columns,
        **dict(zip(WORD_COUNTS, words.T, strict=True)),
        **dict(zip(SPELLING_COUNTS, spelling.result().T, strict=True)),
        "characters": sum(columns[k] for k in CHARACTER_KINDS),
    }
    verdict = Verdict(counts, np.zeros(len(articles), np.bool_))
    for rows in _runs(order, articles.langs.codes):
        if len(rows) < FEWEST_FOR_A_PROFILE or not reference[rows].any():
            continue
        lang = articles.langs.names[articles.langs.codes[rows[0]]]
        scores, verdict.norms[lang] = scores_of(counts, rows, reference[rows])
        common = shares_of(counts, MEASURES[1], rows)
        has_its_words = common >= float(np.median(common)) / 2
        verdict.speaks_the_language[rows] = has_its_words & (common >= _LEAST_COMMON_IN_A_LANGUAGE)
        # Text that no identifier knows may be in many languages, of which none is usual.
        if lang != UNKNOWN:
            is_far_off = strength(worsening(scores)[:, _WORD_MEASURES]) >= _STRENGTH_ON_ITS_OWN
            is_far_off &= counts["words"][rows] >= _FEWEST_WORDS_ON_ITS_OWN
            verdict.strays.append(rows[is_far_off & ~has_its_words & (scores[:, _CAPITALS] < _CAPITALS_OF_A_LIST)])
        verdict.drifts += _drifts(articles, rows, scores, channels, has_peers=lang != UNKNOWN)
    return verdict


def _channels_in_time(articles: Articles, witnesses: Selection) -> tuple[Rows, Rows]:
    """A number for each channel of each language, and the witnesses by language, channel and date.

    Articles without a date come last, in the source's order, which is that of their arrival.
    """
    names, sources = articles.channels, articles.sources
    own = np.where(names.among([NO_CHANNEL]), len(names.names) + sources.codes, names.codes).astype(np.int64)
    channels = articles.langs.codes.astype(np.int64) * (len(names.names) + len(sources.names)) + own
    rows = np.flatnonzero(witnesses)
    return channels, rows[np.lexsort((articles.dates[rows], channels[rows]))]


def _reference(channels: Rows, order: Rows, langs: Rows, hashes: NDArray[np.uint64]) -> Selection:
    starts = np.flatnonzero(np.diff(channels[order], prepend=-1))
    sizes = np.diff(starts, append=len(order))
    ages = np.arange(len(order)) - np.repeat(starts, sizes)
    oldest = order[ages < np.repeat(np.maximum(FEWEST_IN_A_PAST, _REFERENCE_SHARE * sizes), sizes)]
    reference = np.zeros(len(channels), np.bool_)
    by_language = _runs(oldest, langs)
    for rows in by_language:
        share = max(_FEWEST_AFTER_SHARING, _MOST_IN_THE_REFERENCE // len(by_language))
        reference[rows[np.argsort(hashes[rows])[:share]]] = True
    return reference


def _runs(rows: Rows, labels: Rows) -> list[Rows]:
    return np.split(rows, np.flatnonzero(np.diff(labels[rows])) + 1) if len(rows) else []


def _drifts(articles: Articles, rows: Rows, scores: Scores, channels: Rows, *, has_peers: bool) -> Iterator[Drift]:
    runs = _runs(np.arange(len(rows)), channels[rows])
    for places in (places for places in runs if len(places) >= FEWEST_IN_A_STRETCH):
        own = rows[places]
        # Books lie in the order of their names, which is no history.
        if not articles.is_collected[own[0]] and articles.dates[own[0]] == NO_DATE:
            continue
        found = list(stretches_in(scores[places]))
        yield from (Drift(own[each.places], own, own[past_of(len(own))], True, each.shift) for each in found)
        for each in () if found else spoilt_beginnings(scores[places]):
            found.append(each)
            yield Drift(own[each.places], own, own[::-1][past_of(len(own))], False, each.shift)
        is_among_peers = has_peers and len(runs) > _FEWEST_PEERS and 2 * len(own) < len(rows)
        if is_among_peers and (odd := unlike_its_peers(scores[places], found)):
            yield Drift(own[odd.places], own, np.delete(rows, places), False, odd.shift)
