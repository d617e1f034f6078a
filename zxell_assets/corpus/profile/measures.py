"""What is measured of each article, and how far that is from what is usual in its language."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from zxell_assets.store.articles import Rows, Selection

type Scores = NDArray[np.float32]
"""A row for each article and a column for each of MEASURES, in standard deviations."""


class Measure(NamedTuple):
    part: str
    whole: str
    """The two counts whose ratio it is."""
    words: str
    """Completes "12% of …"."""
    least_spread: float
    """Of the ratio's square root. Where a language's articles hardly differ, a small change would seem huge."""
    worse: int = 0
    """1 or -1 where only a change in that direction can be a fault."""
    rises_with_topic: bool = False
    """Results, prices and line-ups have more of it."""
    least_relative_spread: float = 0
    """As `least_spread`, in parts of the usual root."""


# Length is not among them: a channel that turns to briefs or teasers still writes sound text.
MEASURES = (
    Measure("unknown", "words", "its words occur nowhere else", 0.03, 1),
    Measure("common", "words", "its words are common ones", 0.025, -1),
    Measure("unknown_plain", "plain", "its short lower-case words occur nowhere else", 0.02, 1),
    Measure("known_pairs", "pairs", "its pairs of common words occur elsewhere", 0.025, -1),
    Measure("known_neighbours", "neighbours", "its pairs of words occur elsewhere", 0.025, -1),
    Measure("unexpected", "spelling", "its spelling is unexpected", 0.006, 1),
    Measure("said_again", "words", "its words are uncommon ones that it has just used", 0.03, 1),
    Measure("echoes", "phrases", "its phrases recur in this channel alone", 0.06, 1, rises_with_topic=True),
    Measure("repeated_bytes", "size", "its text repeats itself", 0.06, 1),
    Measure("spaces", "characters", "its characters are spaces", 0.008, rises_with_topic=True),
    Measure("accented", "characters", "its characters are letters beyond ASCII", 0.012, -1, least_relative_spread=0.07),
    Measure("capitals", "characters", "its characters are capitals", 0.015, rises_with_topic=True),
    Measure("digits", "characters", "its characters are digits", 0.03, rises_with_topic=True),
    Measure("stops", "characters", "its characters end a sentence", 0.01, rises_with_topic=True),
    Measure("commas", "characters", "its characters are commas", 0.01, rises_with_topic=True),
    Measure("symbols", "characters", "its characters are symbols", 0.02, 1, rises_with_topic=True),
)
# The median absolute deviation of a normal distribution is this many times smaller than its standard deviation.
_MAD_TO_DEVIATION = 1.4826


class Norm(NamedTuple):
    """Of one measure's square root, which makes the noise of counting the same at every share."""

    usual: float
    spread: float


def shares_of(counts: Mapping[str, NDArray[Any]], measure: Measure, rows: Rows) -> NDArray[np.float32]:
    return np.asarray(counts[measure.part][rows] / np.maximum(counts[measure.whole][rows], 1), np.float32)


def scores_of(counts: Mapping[str, NDArray[Any]], rows: Rows, reference: Selection) -> tuple[Scores, list[Norm]]:
    """For the rows of one language. `reference` tells which of them show what is usual."""
    scores, norms = np.zeros((len(rows), len(MEASURES)), np.float32), []
    for column, measure in enumerate(MEASURES):
        parts, wholes = (counts[name][rows].astype(np.float32) for name in (measure.part, measure.whole))
        # The root of a rare count falls with the length, and a turn from briefs to features is no fault.
        share = np.median((parts / np.maximum(wholes, 1))[reference])
        expected = _root(share * wholes, wholes)
        roots = _root(parts, wholes) - expected + np.median(expected[reference])
        usual = float(np.median(roots[reference]))
        noise = max(1 - usual**2, 0.1) / (4 * np.maximum(wholes, 0.01))
        # Medians, so that a spoilt part of the reference moves nothing.
        variance = robust_spread(roots[reference]) ** 2 - np.median(noise[reference])
        least = max(measure.least_spread, measure.least_relative_spread * usual)
        norms.append(Norm(usual, float(np.sqrt(max(variance, least**2)))))
        scores[:, column] = (roots - usual) / np.sqrt(norms[-1].spread ** 2 + noise)
    return scores, norms


def _root(parts: NDArray[Any], wholes: NDArray[Any]) -> NDArray[Any]:
    """With Anscombe's constants. Without them, the step from none to one would count as a leap."""
    return np.asarray(np.sqrt((parts + 3 / 8) / (wholes + 3 / 4)))


def robust_spread(values: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(_MAD_TO_DEVIATION * np.median(np.abs(values - np.median(values, axis=0)), axis=0))
