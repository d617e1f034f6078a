"""`filtered_translations`: a grade for every translation, which says what splits keep it."""

import numpy as np
import pyarrow as pa

from zxell_assets.project.folder import Project
from zxell_assets.project.translate_settings import STRICTNESS, QualitySettings
from zxell_assets.store.certificates import Chain
from zxell_assets.store.manifests import Facts, Outcome
from zxell_assets.store.parts import store_of
from zxell_assets.translate.branch import settings_of
from zxell_assets.translate.coverage import metadata_coverage, topic_coverage
from zxell_assets.translate.pilot import read_columns, read_rows

_COMET_THRESHOLDS = (0.50, 0.55, 0.60)
_QUANTILES = (0.10, 0.25, 0.50)
_SAMPLE = 5000


def filter_translations(project: Project, upstream: Chain) -> Outcome:
    store, settings = store_of(project), settings_of(project)
    parts = upstream["checked_translations"].files["documents"]
    table = read_columns(store, parts, ["id", "text_hash"])
    scores, thresholds, least = np.zeros(len(table)), [], 0
    if proxy := upstream.get("quality_proxy"):
        scores = read_columns(store, proxy.files["scores"], ["score"])["score"].to_numpy()
        thresholds, least = thresholds_for(settings.quality, scores), STRICTNESS.index(settings.quality.train_on)
    grades = np.searchsorted(thresholds, scores, side="right").astype(np.uint8)
    table = table.append_column("score", pa.array(scores, mask=np.full(len(table), not proxy)))
    table = table.append_column("grade", pa.array(grades))

    rows = np.sort(np.argsort(table["text_hash"].to_numpy())[:_SAMPLE])
    sample, kept = read_rows(store, parts, rows), grades[rows] >= least
    facts: Facts = {
        "label": settings.label,
        "documents_in_training": int((grades >= least).sum()),
        "splits": [
            {
                "split": name + " (trained on)" * (grade == least),
                "least_score": f"{thresholds[grade - 1]:.3f}" if grade else "",
                "documents": int((grades >= grade).sum()),
            }
            for grade, name in enumerate(STRICTNESS[: len(thresholds) + 1])
        ],
        "topic_coverage": topic_coverage(sample["source"].to_pylist(), kept, settings.source_lang),
        "metadata_coverage": metadata_coverage(sample["metadata"].to_pylist(), kept),
        "_least_grade": least,
        "_thresholds": thresholds,
        "_scores": [array.tolist() for array in np.histogram(scores, 40)],
        "_reported": ["splits", "topic_coverage", "metadata_coverage"],
    }
    no_edits = pa.table({"row": pa.array([], pa.int64()), "line": pa.array([], pa.int32())})
    files = {"text": parts, "grades": [store.put_table("ledger", table)], "edits": [store.put_table("edits", no_edits)]}
    # Another split to train on is other data for the shards, though the grades are the same.
    files["choice"] = [store.put("documents", ".txt", f"{settings.label} {STRICTNESS[least]}".encode())]
    return Outcome(files, facts)


def thresholds_for(quality: QualitySettings, scores: np.ndarray) -> list[float]:
    """The paper's thresholds are on COMETKiwi's scale, and mean nothing on another."""
    if quality.scorer == "cometkiwi":
        return list(quality.thresholds or _COMET_THRESHOLDS)
    return [float(score) for score in np.quantile(scores, quality.thresholds or _QUANTILES, method="lower")]
