"""Finding the stretch of a channel that departs from its past, and the articles in it that do."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from zxell_assets.corpus.profile.measures import MEASURES, Scores, robust_spread
from zxell_assets.store.articles import Rows, Selection

type Shift = NDArray[np.float32]
"""One number for each of MEASURES."""

# The past is the channel's beginning and never moves on, so a fault that creeps in cannot become the norm.
FEWEST_IN_A_PAST, _PAST_SHARE = 10, 0.2
# A short past says little of how much a channel varies, so its language has the say of this many articles.
_LANGUAGES_SAY, _LEAST_SPREAD = 15, 0.6
# A channel may vary less than its language, but what is ordinary in the language is no fault in it.
_MOST_BEYOND_THE_LANGUAGE = 1.6
# Sound articles stray this far in one measure or another all the time.
_ORDINARY = 1.5
FEWEST_IN_A_STRETCH = 6
# Where a search begins: so many articles of such a strength among so many. The second is for an on-and-off fault.
_SEEDS = ((2.5, 12), (5.0, 50))
_MOST_SEEDS, _MOST_FAULTS, _ROUNDS = 200, 4, 4
# In real news, a run of election results or product specifications reaches 5, but is short and mixed with other
# articles. No long and unbroken run reaches 2.5. The bar falls from the one to the other.
_LEAST_STRENGTH, _SHORT_RUN_STRENGTH, _MOST_NEEDED = 2.5, 6.0, 6.5
# Channels differ more from one another than from their own past: among 768 real ones, the oddest reach 2.5.
_STRENGTH_AMONG_PEERS = 4.0
# A gross fault shows less in a short article than in most. Half of this is still beyond sound ones.
_PLAINLY_SPOILT = 7.0
_WORSE = np.array([measure.worse for measure in MEASURES], np.float32)
_WEIGHT_OF_A_RISE = np.array([0.6 if measure.rises_with_topic else 1 for measure in MEASURES], np.float32)


class Stretch(NamedTuple):
    places: Rows
    """Of its spoilt articles, in the channel."""
    shift: Shift


def worsening(shifts: Scores) -> Scores:
    """Without the changes that cannot be a fault, and with less weight on those that a topic brings."""
    return np.asarray(shifts * np.where(shifts > 0, _WEIGHT_OF_A_RISE, 1) * (shifts * _WORSE >= 0), np.float32)


def strength(shifts: Scores) -> NDArray[np.float32]:
    return np.asarray(np.sqrt((np.square(shifts) * (np.abs(shifts) > _ORDINARY)).sum(axis=-1)), np.float32)


def past_of(articles: int) -> slice:
    return slice(max(FEWEST_IN_A_PAST, int(_PAST_SHARE * articles)))


def stretches_in(scores: Scores) -> Iterator[Stretch]:
    """`scores` are of one channel's articles, the oldest first."""
    if len(scores) < FEWEST_IN_A_PAST + FEWEST_IN_A_STRETCH:
        return
    shifts, left = _departures(scores), np.ones(len(scores), np.bool_)
    strengths = strength(shifts)
    for _ in range(_MOST_FAULTS):
        if (seed := _strongest_seed(shifts, strengths * left)) is None:
            return
        stretch = _grown(shifts, left, np.median(shifts[seed], axis=0))
        left[seed] = False
        if len(stretch.places) >= FEWEST_IN_A_STRETCH:
            left[stretch.places] = False
            if strength(stretch.shift) >= _strength_needed(stretch.places):
                yield stretch


def spoilt_beginnings(scores: Scores) -> list[Stretch]:
    """Of a channel whose collector was mended: its past is what departs from its present."""
    mirrored = (each._replace(places=len(scores) - 1 - each.places[::-1]) for each in stretches_in(scores[::-1]))
    return [
        each
        for each in mirrored
        if each.places[0] < FEWEST_IN_A_STRETCH and strength(each.shift) >= _STRENGTH_AMONG_PEERS
    ]


def unlike_its_peers(scores: Scores, found: list[Stretch]) -> Stretch | None:
    """For a channel that was spoilt from its start, or so early that its past is too."""
    shifts, left = worsening(scores), np.ones(len(scores), np.bool_)
    for stretch in found:
        left[stretch.places] = False
    if left.sum() < FEWEST_IN_A_STRETCH or strength(shift := np.median(shifts[left], axis=0)) < _STRENGTH_AMONG_PEERS:
        return None
    direction = shift * (np.abs(shift) > _ORDINARY / 2)
    places = np.flatnonzero(left & (shifts @ direction > direction @ direction / 2))
    is_sure = len(places) >= FEWEST_IN_A_STRETCH and strength(shift) >= _LEAST_STRENGTH + _SHORT_RUN_STRENGTH / np.sqrt(
        len(places)
    )
    return Stretch(places, shift) if is_sure else None


def _departures(scores: Scores) -> Scores:
    """Only what is odd both for the channel and for the language. A collector that is mended changes too."""
    past = scores[past_of(len(scores))]
    variance = (len(past) * robust_spread(past) ** 2 + _LANGUAGES_SAY) / (len(past) + _LANGUAGES_SAY)
    own = (scores - np.median(past, axis=0)) / np.clip(np.sqrt(variance), _LEAST_SPREAD, 1)
    both = np.sign(own) * np.minimum(np.abs(own), _MOST_BEYOND_THE_LANGUAGE * np.abs(scores)) * (own * scores > 0)
    return worsening(both)


def _strongest_seed(shifts: Scores, strengths: NDArray[np.float32]) -> Rows | None:
    """Odd articles close together that are odd in the same way, the most promising for a long stretch."""
    for least, window in _SEEDS:
        odd = np.flatnonzero(strengths >= least)
        spans = odd[FEWEST_IN_A_STRETCH - 1 :] - odd[: max(0, len(odd) - FEWEST_IN_A_STRETCH + 1)]
        if len(starts := np.flatnonzero(spans < window)):
            starts = starts[:: len(starts) // _MOST_SEEDS + 1]
            seeds = odd[starts[:, None] + np.arange(FEWEST_IN_A_STRETCH)]
            promise = strength(np.median(shifts[seeds], axis=1))
            if promise.max() >= least:
                return np.asarray(seeds[np.argmax(promise / np.sqrt(spans[starts]))])
    return None


def _grown(shifts: Scores, left: Selection, shift: Shift) -> Stretch:
    """By turns: which articles are nearer to the fault than to the past, where they crowd, and what they are like."""
    places, density = np.empty(0, np.int64), 0.5
    for _ in range(_ROUNDS):
        direction = shift * (np.abs(shift) > _ORDINARY / 2)
        if not (size := float(direction @ direction)):
            break
        if size > _PLAINLY_SPOILT**2:
            direction, size = direction * (_PLAINLY_SPOILT / size**0.5), _PLAINLY_SPOILT**2
        # The log of the odds that an article is spoilt, by its measures alone.
        odds = np.where(left, shifts @ direction - size / 2, -np.inf)
        first, last = _likeliest_run(odds > 0, density)
        if last <= first:
            break
        # Where nearly all its neighbours are spoilt, a doubtful article is too.
        places = first + np.flatnonzero(odds[first:last] > max(np.log(1 / density - 1), -size / 4))
        shift, density = np.median(shifts[places], axis=0), (len(places) + 1) / (last - first + 2)
    return Stretch(places, shift)


def _likeliest_run(is_like: Selection, density: float) -> tuple[int, int]:
    """In which such articles have this density, and not the one that they have in the past."""
    past = is_like[past_of(len(is_like))]
    by_chance = min((past.sum() + 0.5) / (len(past) + 1), density / 3)
    gains = np.where(is_like, np.log(density / by_chance), np.log((1 - min(density, 0.95)) / (1 - by_chance)))
    sums = np.append(0, np.cumsum(gains))
    last = int(np.argmax(sums - np.minimum.accumulate(sums)))
    return int(np.argmin(sums[: last + 1])), last


def _strength_needed(places: Rows) -> float:
    density = len(places) / (places[-1] - places[0] + 1)
    return float(min(_MOST_NEEDED, _LEAST_STRENGTH + _SHORT_RUN_STRENGTH / np.sqrt(len(places) * density**3)))
