"""`quality_proxy`: gradient-boosted trees learn the pilot's scores from cheap features, and score everything."""

from random import Random
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.stats import rankdata
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from zxell_assets.project.folder import Project
from zxell_assets.project.wording import counted
from zxell_assets.store.certificates import Chain
from zxell_assets.store.manifests import Check, Facts, Outcome
from zxell_assets.store.parts import store_of
from zxell_assets.translate.branch import glotlid_path, settings_of
from zxell_assets.translate.damage import DAMAGES
from zxell_assets.translate.features import Features, features_of
from zxell_assets.translate.sentence_language import identifier

_FOLDS = 5
_FEWEST_TO_LEARN_FROM = 50
# More of these never makes a translation better, whatever a small pilot happens to show.
_HARMFUL = ("untranslated", "repeated_sentences", "repeated_phrases", "repeated_neighbours")
_TREND = [-int(name in _HARMFUL) for name in Features._fields]


class Examples(NamedTuple):
    features: np.ndarray
    """(documents, features)"""
    scores: np.ndarray
    damaged: np.ndarray
    """(documents, kinds of damage, features)"""
    intact: np.ndarray
    """(documents, kinds of damage): the share of each damaged copy that is sound."""

    def take(self, rows: np.ndarray) -> Examples:
        return Examples(*(array[rows] for array in self))


class Proxy:
    """The score that a sound translation like this one gets, times the share of it that seems sound."""

    def __init__(self, examples: Examples) -> None:
        self._quality = _fit(examples.features, examples.scores, depth=3)
        features = np.concatenate([examples.features, examples.damaged.reshape(-1, len(Features._fields))])
        self._intact = _fit(features, np.append(np.ones(len(examples.scores)), examples.intact), depth=4)

    def score(self, features: np.ndarray) -> np.ndarray:
        with threadpool_limits(1, "openmp"):
            # Doubts of a few percent are noise, and would blur the ranks of sound translations.
            intact = (self._intact.predict(features) / 0.9).clip(0, 1)
            return np.asarray(self._quality.predict(features).clip(0, 1) * intact)


def fit_proxy(project: Project, upstream: Chain) -> Outcome:
    store, parts = store_of(project), upstream["checked_translations"].files["documents"]
    pilot = store.read_table(upstream["quality_pilot"].files["pilot"][0])
    facts: Facts = {"pilot_documents": len(pilot)}
    if len(pilot) >= _FEWEST_TO_LEARN_FROM:
        examples = examples_of(project, pilot)
        facts |= cross_validate(examples)
    if len(pilot) == sum(part.rows for part in parts):
        scores = np.split(pilot["score"].to_numpy(), np.cumsum([part.rows for part in parts])[:-1])
        verdict = f"The scorer read all of {counted(len(pilot), 'translation')}, so its own scores filter them."
        check = Check(name="proxy_correlation", passed=True, message=verdict)
    else:
        proxy = Proxy(examples)
        scores = [proxy.score(matrix_of(store.read_table(part, Features._fields))) for part in parts]
        check = _check(facts["held_out_spearman"], len(pilot), settings_of(project).quality.min_correlation)
    files = [store.put_table("documents", pa.table({"score": own})) for own in scores]
    return Outcome({"scores": files}, facts, [check])


def examples_of(project: Project, pilot: pa.Table) -> Examples:
    settings, identify, random = settings_of(project), identifier(glotlid_path(project)), Random(0)
    langs = (settings.source_lang, settings.target_lang)
    intact = np.random.RandomState(0).uniform(0.2, 0.75, (len(pilot), len(DAMAGES)))
    damaged = [
        features_of(damage(source, text, share, random), len(source.encode()), *langs, identify)
        for source, text, shares in zip(pilot["source"].to_pylist(), pilot["text"].to_pylist(), intact, strict=True)
        for damage, share in zip(DAMAGES.values(), shares, strict=True)
    ]
    return Examples(matrix_of(pilot), pilot["score"].to_numpy(), np.reshape(damaged, (*intact.shape, -1)), intact)


def matrix_of(table: pa.Table) -> np.ndarray:
    return np.column_stack([table[name].to_numpy() for name in Features._fields])


def cross_validate(examples: Examples) -> Facts:
    """Each document is scored by a proxy that saw neither it nor its damaged copies. Those count for no correlation."""
    folds = np.random.RandomState(0).permutation(len(examples.scores)) % _FOLDS
    sound, damaged = np.empty_like(examples.scores), np.empty_like(examples.intact)
    for fold in range(_FOLDS):
        proxy, own = Proxy(examples.take(folds != fold)), examples.take(folds == fold)
        sound[folds == fold] = proxy.score(own.features)
        damaged[folds == fold] = proxy.score(np.concatenate(own.damaged)).reshape(own.intact.shape)
    spearman, pearson = _correlation(rankdata(sound), rankdata(examples.scores)), _correlation(sound, examples.scores)
    is_sound = np.repeat([True, False], len(sound))
    measures = {"rank correlation with the pilot (Spearman)": spearman, "correlation with the pilot (Pearson)": pearson}
    for kind, scores in zip(DAMAGES, damaged.T, strict=True):
        measures[f"AUC, sound against {kind}"] = round(float(roc_auc_score(is_sound, np.append(sound, scores))), 3)
    return {
        "held_out_spearman": spearman,
        "on_held_out_documents": [{"measure": name, "value": value} for name, value in measures.items()],
        "_reported": ["on_held_out_documents"],
    }


def _fit(features: np.ndarray, targets: np.ndarray, depth: int) -> HistGradientBoostingRegressor:
    trees = HistGradientBoostingRegressor(
        learning_rate=0.05, max_depth=depth, min_samples_leaf=8, monotonic_cst=_TREND, early_stopping=False
    )
    # On a table this small, more threads only wait for one another.
    with threadpool_limits(1, "openmp"):
        return trees.fit(features, targets)


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    return round(float(np.corrcoef(first, second)[0, 1]), 3) if np.ptp(first) and np.ptp(second) else 0.0


def _check(spearman: float, documents: int, least: float) -> Check:
    lines = [
        f"On {documents:,} held-out pilot documents, the proxy's rank correlation with the scorer is {spearman:.2f}; "
        f"the least is {least:.2f}."
    ]
    if spearman < least:
        lines.append(
            "Filtering by it would be little better than chance. Raise translate.quality.pilot (if it takes in every "
            'document, no proxy is needed), or set translate.quality.scorer = "none" to train on all translations.'
        )
    return Check(name="proxy_correlation", passed=spearman >= least, message="\n".join(lines))
