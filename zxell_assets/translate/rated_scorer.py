"""Scoring as people do: a ridge regression on their ratings, over embeddings and the words that both sides share."""

import math
from collections.abc import Sequence
from itertools import islice, pairwise

import numpy as np
from scipy.special import expit
from sklearn.linear_model import RidgeCV
from sklearn.preprocessing import StandardScaler

from zxell_assets.project.folder import Project
from zxell_assets.sources.whole_rows import named_file, objects_in
from zxell_assets.translate.branch import glotlid_path, settings_of
from zxell_assets.translate.embedding_scorer import Embedded, embedded
from zxell_assets.translate.features import WORD, features_of
from zxell_assets.translate.sentence_language import identifier
from zxell_model.errors import BadInput

_KEY = "translate.quality.ratings"
_COLUMNS = (("source", "src", "original"), ("translation", "mt"), ("score", "z_mean", "rating"))
_FEWEST_RATINGS, _MOST_RATINGS = 100, 20_000
# An embedding's many dimensions would outvote the few measures.
_WEIGHT_OF_A_DIMENSION = 0.15
# In deviations. A paragraph is longer than any rated sentence, and that must not decide its score.
_FURTHEST = 6
_QUANTILES = (0, 0.1, 0.25, 0.5, 0.9)


def score_as_rated(project: Project, pairs: Sequence[tuple[str, str]]) -> list[float]:
    """From 0 to 1. The raters' mean is 0.5."""
    rated, ratings = _read_ratings(project)
    measures, dimensions = (
        StandardScaler().fit(matrix[: len(rated)]).transform(matrix).clip(-_FURTHEST, _FURTHEST)
        for matrix in _describe(project, [*rated, *pairs])
    )
    matrix = np.hstack([measures, _WEIGHT_OF_A_DIMENSION * dimensions])
    model = RidgeCV(np.logspace(0, 5, 11)).fit(matrix[: len(rated)], (ratings - ratings.mean()) / ratings.std())
    return list(expit(model.predict(matrix[len(rated) :])))


def _read_ratings(project: Project) -> tuple[list[tuple[str, str]], np.ndarray]:
    origin, pairs, ratings = named_file(project, str(settings_of(project).quality.ratings)), [], []
    for number, row in enumerate(islice(objects_in(origin, _KEY), _MOST_RATINGS), 1):
        cells = {name.strip().casefold(): value for name, value in row.items()}
        source, translation, score = (next((cells[n] for n in names if n in cells), None) for names in _COLUMNS)
        try:
            rating = float(str(score).replace(",", "."))
        except ValueError:
            rating = math.nan
        if not (source and translation and math.isfinite(rating)):
            raise BadInput(f"{_KEY}: row {number} of {origin.name} lacks a source, a translation or a number as score.")
        pairs.append((str(source), str(translation)))
        ratings.append(rating)
    if len(ratings) < _FEWEST_RATINGS or len(set(ratings)) < 2:
        raise BadInput(f"{_KEY} needs {_FEWEST_RATINGS} ratings that are not all the same, and gains by thousands.")
    return pairs, np.array(ratings)


def _describe(project: Project, pairs: Sequence[tuple[str, str]]) -> tuple[np.ndarray, np.ndarray]:
    settings, identify, measures, dimensions = settings_of(project), identifier(glotlid_path(project)), [], []
    for (source, text), (before, after) in zip(pairs, embedded(project, pairs), strict=True):
        own = features_of(text, len(source.encode()), settings.source_lang, settings.target_lang, identify)
        words = WORD.findall(source) or [""], WORD.findall(text) or [""]
        pieces = [len(before.ids) / len(words[0]), len(after.ids) / len(words[1]), len(after.ids) / len(before.ids)]
        # A high id is a rare piece.
        rarity = [np.log1p(side.ids).mean() for side in (before, after)]
        measures.append([*_matches(before, after), *_shared_words(*words), *pieces, len(before.ids), *rarity, *own])
        dimensions.append([*np.abs(before.vector - after.vector), *(before.vector + after.vector)])
    return np.array(measures, float), np.array(dimensions)


def _matches(before: Embedded, after: Embedded) -> list[float]:
    """How well each token of one side is matched on the other: as it is, and without what its whole text shares."""
    found = [float(before.vector @ after.vector)]
    for centring in (0, 1):
        # The first token and the last stand for no word.
        sides = [
            (side.states - centring * side.states.mean(0))[1 : max(2, len(side.ids) - 1)] for side in (before, after)
        ]
        source, translation = (side / np.linalg.norm(side, axis=1, keepdims=True) for side in sides)
        cosines = source @ translation.T
        for best in (cosines.max(0), cosines.max(1)):
            found += [best.mean(), *np.quantile(best, _QUANTILES)]
    return found


def _shared_words(source: list[str], translation: list[str]) -> list[float]:
    """A name should be copied, and any other word translated."""
    known, lowered = set(source), {word.lower() for word in source}
    copied = [word in known for word in translation]
    left = sum(word in known and word.islower() and len(word) > 2 for word in translation)
    names = [word for word in source if word[:1].isupper()]
    return [
        sum(copied) / len(copied),
        sum(map(all, pairwise(copied))) / len(copied),
        left,
        left / len(copied),
        sum(word not in known and word.lower() in lowered for word in translation),
        len(names) / len(source),
        sum(name not in translation for name in names) / len(source),
    ]
