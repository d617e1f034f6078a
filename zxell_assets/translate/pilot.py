"""`quality_pilot`: a stratified sample of the translations, scored against their sources."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from zxell_assets.project.fingerprints import digest
from zxell_assets.project.folder import Project
from zxell_assets.project.graph import scoring
from zxell_assets.project.translate_settings import BUCKETS
from zxell_assets.store.certificates import Chain
from zxell_assets.store.manifests import Outcome, read_manifest
from zxell_assets.store.parts import Store, Stored, store_of
from zxell_assets.translate.branch import settings_of
from zxell_assets.translate.chunking import paragraphs, sentences

# Scorers read a few sentences at a time.
_SEGMENT_CHARACTERS = 500
_MOST_SEGMENTS = 48
_RATIO_STRATA = 5
_FEWEST_OF_A_STRATUM = 2


def score_pilot(project: Project, upstream: Chain) -> Outcome:
    store, quality = store_of(project), settings_of(project).quality
    parts = upstream["checked_translations"].files["documents"]
    rows = stratified_sample(read_columns(store, parts, ["bucket", "length_ratio", "text_hash"]), quality.pilot)
    pilot = read_rows(store, parts, rows)
    documents = list(zip(pilot["source"].to_pylist(), pilot["text"].to_pylist(), strict=True))
    scorer = scoring(project, quality)
    keys = [digest(*scorer, document) for document in documents]
    known = _earlier_scores(store)
    due = {key: document for key, document in zip(keys, documents, strict=True) if key not in known}
    known |= zip(due, score_documents(project, list(due.values())), strict=True)
    scores = np.array([known[key] for key in keys], np.float64)
    table = pilot.append_column("key", pa.array(keys, pa.string())).append_column("score", pa.array(scores))
    buckets = np.array(pilot["bucket"].to_pylist())
    kind = "COMETKiwi" if quality.scorer == "cometkiwi" else "embedding similarity, not COMETKiwi"
    kind = "learnt from ratings, not COMETKiwi" if quality.ratings else kind
    facts = {
        "scorer": f"{quality.model_name} ({kind})",
        "documents": len(table),
        "pilot_scores": [
            {
                "scorer": kind,
                "bucket": bucket,
                "documents": int((buckets == bucket).sum()),
                "mean": round(float(scores[buckets == bucket].mean()), 3),
                "lowest": round(float(scores[buckets == bucket].min()), 3),
            }
            for bucket in BUCKETS
            if bucket in buckets
        ],
        "_reported": ["pilot_scores"],
    }
    return Outcome({"pilot": [store.put_table("translations", table)]}, facts)


def stratified_sample(table: pa.Table, size: int) -> np.ndarray:
    """Sorted rows: in proportion from each bucket's fifths by length ratio, and some from even the smallest."""
    if len(table) <= size:
        return np.arange(len(table))
    ratios, hashes = table["length_ratio"].to_numpy(), table["text_hash"].to_numpy()
    buckets, turns = table["bucket"].combine_chunks().dictionary_encode().indices.to_numpy(), np.empty(len(table))
    for bucket in np.unique(buckets):
        own = np.flatnonzero(buckets == bucket)
        for stratum in np.array_split(own[np.lexsort((hashes[own], ratios[own]))], _RATIO_STRATA):
            # By hash, so that a grown corpus keeps most of its pilot.
            places = np.arange(len(stratum))
            turns[stratum[np.argsort(hashes[stratum])]] = (
                (places >= _FEWEST_OF_A_STRATUM) * places / max(1, len(stratum))
            )
    return np.sort(np.lexsort((hashes, turns))[:size])


def score_documents(project: Project, documents: Sequence[tuple[str, str]]) -> list[float]:
    """The mean over each document's segments, weighted by the length of their source."""
    if not documents:
        return []
    settings = settings_of(project)
    if settings.quality.scorer == "cometkiwi":
        from zxell_assets.translate.comet_scorer import score_by_comet as score
    elif settings.quality.ratings:
        from zxell_assets.translate.rated_scorer import score_as_rated as score
    else:
        from zxell_assets.translate.embedding_scorer import score_by_embedding as score
    cut = [list(segments(*document, settings.source_lang, settings.target_lang)) for document in documents]
    cut = [own[:: -(-len(own) // _MOST_SEGMENTS)] for own in cut]
    scores = iter(score(project, [pair for own in cut for pair in own]))
    return [float(np.average([next(scores) for _ in own], weights=[len(pair[0]) + 1 for pair in own])) for own in cut]


def segments(source: str, text: str, source_lang: str, target_lang: str) -> Iterator[tuple[str, str]]:
    """Stretches that say the same: paragraphs, and within a long one equal shares of its sentences or words."""
    sides = [paragraphs(source), paragraphs(text)]
    if len(sides[0]) != len(sides[1]):
        sides = [[" ".join(side)] for side in sides]
    for before, after in zip(*sides, strict=True):
        count = max(1, -(-len(before) // _SEGMENT_CHARACTERS))
        if count == 1:
            yield before, after
            continue
        ours, theirs = sentences(before, source_lang), sentences(after, target_lang)
        if len(ours) == len(theirs) >= count:
            yield from zip(_shares(ours, count, " "), _shares(theirs, count, " "), strict=True)
        else:
            yield from zip(_shares(before, count, ""), _shares(after, count, ""), strict=True)


def read_columns(store: Store, parts: list[Stored], names: Sequence[str]) -> pa.Table:
    return pa.concat_tables(store.read_table(part, list(names)) for part in parts).combine_chunks()


def read_rows(store: Store, parts: list[Stored], rows: np.ndarray) -> pa.Table:
    """`rows` are sorted, and count through all parts."""
    firsts = np.cumsum([0, *(part.rows for part in parts)])
    groups = zip(parts, firsts, np.split(rows, np.searchsorted(rows, firsts[1:])), strict=False)
    return pa.concat_tables(store.read_table(part).take(own - first) for part, first, own in groups if len(own))


def _shares(items: Sequence[str], count: int, joiner: str) -> list[str]:
    return [joiner.join(items[start:end]) for start, end in pairwise(len(items) * n // count for n in range(count + 1))]


def _earlier_scores(store: Store) -> dict[str, float]:
    last = read_manifest(store, "quality_pilot")
    if not (last and store.intact(last.files["pilot"][0])):
        return {}
    return dict(zip(*store.read_table(last.files["pilot"][0], ["key", "score"]).to_pydict().values(), strict=True))
