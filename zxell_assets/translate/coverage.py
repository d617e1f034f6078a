"""What filtering does to the mix of topics and metadata, in a sample of the translations."""

from collections import Counter

import numpy as np
import orjson
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import TfidfVectorizer
from threadpoolctl import threadpool_limits

from zxell_assets.project.wording import excerpt

type Row = dict[str, object]

_TOPICS = 10
_DOCUMENTS_PER_TOPIC = 20
_MOST_FIELDS, _COMMONEST = 12, 5


def topic_coverage(sources: list[str], kept: np.ndarray, lang: str) -> list[Row]:
    """Topics are found in the sources, and named by their most telling words."""
    count = min(_TOPICS, len(sources) // _DOCUMENTS_PER_TOPIC)
    words = TfidfVectorizer(
        token_pattern=r"[^\W\d_]{4,20}",
        stop_words="english" if lang == "en" else None,
        min_df=3,
        max_df=0.3,
        max_features=5000,
        sublinear_tf=True,
    )
    try:
        weights = words.fit_transform([source[:4000] for source in sources])
    except ValueError:  # No word is both common and telling.
        return []
    if not 2 <= count <= weights.shape[1]:
        return []
    with threadpool_limits(1):
        model = NMF(count, init="nndsvda", tol=1e-2, max_iter=500, random_state=0)
        topics = model.fit_transform(weights).argmax(axis=1)
    names = [", ".join(words.get_feature_names_out()[np.argsort(-row)[:4]]) for row in model.components_]
    return [{"topic": names[topic], **_shares(topics == topic, kept)} for topic, _ in Counter(topics).most_common()]


def metadata_coverage(metadata: list[str], kept: np.ndarray) -> list[Row]:
    """For each field: the documents that have it, and those with each of its commonest values."""
    records, rows = [orjson.loads(each) for each in metadata], []
    for field, _ in Counter(name for record in records for name in record).most_common(_MOST_FIELDS):
        values = np.array([excerpt("" if each.get(field) is None else str(each[field]), 60) for each in records])
        before, after = Counter(values[values != ""].tolist()), set(values[kept & (values != "")])
        groups = {f"any ({len(before):,} distinct, {len(after):,} after)": values != ""}
        groups |= {
            value: values == value for value, times in before.most_common(_COMMONEST) if times > len(values) / 50
        }
        rows += [{"field": excerpt(field, 60), "value": name, **_shares(own, kept)} for name, own in groups.items()]
    return rows


def _shares(group: np.ndarray, kept: np.ndarray) -> Row:
    return {
        "percent_before": round(100 * float(group.mean()), 1),
        "percent_after": round(100 * float((group & kept).sum() / max(1, kept.sum())), 1),
    }
