"""The classifier that `[filter]` learns from a person's examples, and each article's score."""

from collections.abc import Iterator
from importlib.util import find_spec
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from zxell_assets.corpus.gate.decisions import Decisions
from zxell_assets.project.folder import Project
from zxell_assets.project.settings import FilterSettings
from zxell_assets.project.source_settings import SourceSettings
from zxell_assets.project.wording import counted, excerpt
from zxell_assets.project.workers import Task
from zxell_assets.sources.columns import candidates
from zxell_assets.sources.reading import Reading, without_advice
from zxell_assets.sources.sources import pieces_of
from zxell_assets.sources.whole_rows import named_file, objects_in
from zxell_assets.steps.articles import BODY_ONLY, as_articles, repaired
from zxell_assets.steps.scan.features import FEATURES, features_of, scores_of
from zxell_assets.store.articles import Articles, TextPart
from zxell_assets.store.manifests import Check, Facts
from zxell_assets.store.parts import Files, Store, Stored, merged, store_of
from zxell_assets.store.tasks import run_stored
from zxell_model.errors import BadInput

_LABELS = {
    **dict.fromkeys(("1", "1.0", "true", "yes", "good"), True),
    **dict.fromkeys(("0", "0.0", "false", "no", "bad"), False),
}
_FOLDS = 5
_FEWEST_EXAMPLES, _MOST_EXAMPLES = 10, 20_000
# Chance has 0.5. Below this, a threshold would take nearly as much good text as bad.
_LEAST_AUC = 0.65
_PENALTY = 1 / 3


class Learnt(NamedTuple):
    filters: pa.ChunkedArray
    """Each article's reason other than junk, with `low_score` where it had none."""
    columns: dict[str, NDArray[np.float32]]
    files: Files
    facts: Facts
    check: Check


def apply_filter(
    project: Project, articles: Articles, parts: list[TextPart], filters: pa.ChunkedArray, decisions: Decisions
) -> Learnt:
    store, settings = store_of(project), project.settings.filter
    if settings is None:
        return Learnt(filters, {}, {}, {}, Check(name="filter_quality", passed=True, message="There is no [filter]."))
    weights, facts = _learn(*_examples(project, settings))
    model = store.put("filter", ".f32", weights.view(np.uint8).data)
    tasks = [Task((part, model), 4 * part.text.size, (part, model)) for part in parts]
    files = merged(run_stored(project, "Scoring", _score_part, tasks))
    scores = np.concatenate([table["score"].to_numpy() for table in store.read_tables(files["scores"])])
    message = f"On examples that it had not seen, the filter has an AUC of {facts['held_out_auc']:.2f}."
    if not (passed := facts["held_out_auc"] >= _LEAST_AUC):
        message += (
            f"\nThat is little better than chance; {_LEAST_AUC} is needed. Give it more examples, or clearer ones."
        )
    is_low = (scores < settings.threshold) & (articles.sources.among(settings.sources) | (not settings.sources))
    low = pc.if_else(is_low & ~decisions.overruled("low_score"), "low_score", pa.scalar(None, pa.string()))
    check = Check(name="filter_quality", passed=passed, blocking=settings.threshold > 0, message=message)
    return Learnt(
        pc.coalesce(filters, low), {"score": scores}, files, {"filter": [facts], "_reported": ["filter"]}, check
    )


def _examples(project: Project, settings: FilterSettings) -> tuple[pa.Array, NDArray[np.bool_]]:
    labelled = dict(_labelled(project, settings.examples, settings.label)) if settings.examples else {}
    for key, paths in (("good", settings.good), ("bad", settings.bad)):
        try:
            batches = (
                batch
                for path in paths
                for piece in pieces_of(SourceSettings(path=path, lang="und"), project.folder)
                for batch in piece.read()
            )
            texts = (text for batch in batches for text in batch.articles["content"].drop_null().to_pylist())
            labelled |= dict.fromkeys(islice(texts, _MOST_EXAMPLES), key == "good")
        except BadInput as error:
            raise without_advice(f"filter.{key}", error) from None
    labels = np.array(list(labelled.values()), np.bool_)
    if min(good := int(labels.sum()), len(labels) - good) < _FEWEST_EXAMPLES:
        have = f"{counted(good, 'good example')} and {len(labels) - good:,} bad"
        raise BadInput(f"[filter] has {have}. It needs {_FEWEST_EXAMPLES} of each, and does better with hundreds.")
    return repaired(as_articles(pa.array(labelled, pa.large_string())), BODY_ONLY).texts, labels


def _labelled(project: Project, name: str, column: str) -> Iterator[tuple[str, bool]]:
    reading = Reading(origin := named_file(project, name), SourceSettings(path=name))
    for number, row in enumerate(islice(objects_in(origin, "filter.examples"), 2 * _MOST_EXAMPLES), 1):
        label = next((value for key, value in row.items() if key.casefold() == column.casefold()), None)
        places, values = candidates(list(row), reading).get("content"), list(row.values())
        if not places or (is_good := _LABELS.get(str(label).strip().lower())) is None:
            cause = (
                f'has {excerpt(repr(label), 40)} in the column "{column}", not 1 or 0'
                if places
                else "has no text column"
            )
            raise BadInput(f"filter.examples: row {number} of {name} {cause}.")
        yield str(values[places[0]] or ""), is_good


def _learn(texts: pa.Array, labels: NDArray[np.bool_]) -> tuple[NDArray[np.float32], dict[str, Any]]:
    if not find_spec("sklearn"):
        raise BadInput('[filter] needs scikit-learn: pip install "zxell[filter]"')
    from scipy.sparse import csr_array
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    rows, columns, values = features_of(texts)
    used, columns = np.unique(columns, return_inverse=True)
    matrix = csr_array((values, (rows.astype(np.int32), columns.astype(np.int32))), (len(texts), len(used)))
    model = LogisticRegression(alpha=_PENALTY, class_weight="balanced", max_iter=1000)
    folds = StratifiedKFold(_FOLDS, shuffle=True, random_state=0)
    held_out = cross_val_predict(model, matrix, labels, cv=folds, method="decision_function")
    weights = np.zeros(FEATURES + 1, np.float32)
    weights[used], weights[-1] = model.fit(matrix, labels).coef_[0], model.intercept_[0]
    facts = {
        "good": int(labels.sum()),
        "bad": int((~labels).sum()),
        "held_out_auc": round(float(roc_auc_score(labels, held_out)), 3),
    }
    return weights, facts | {"held_out_accuracy": round(float(((held_out > 0) == labels).mean()), 3)}


def _score_part(store: Store, part: TextPart, model: Stored) -> Files:
    scores = scores_of(part.read(store), np.frombuffer(store.read(model), np.float32))
    return {"scores": [store.put_table("scores", pa.table({"score": scores}))]}
