"""`translated_documents`: translate what the journal lacks of the shards that were asked for, then write the parts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import pyarrow as pa
from filelock import FileLock

from zxell_assets.project.fingerprints import digest
from zxell_assets.project.folder import Project
from zxell_assets.project.settings import ComputeSettings
from zxell_assets.project.translate_settings import TranslateSettings
from zxell_assets.project.wording import counted, percent
from zxell_assets.project.workers import Task, run_all
from zxell_assets.store.certificates import Chain, standing
from zxell_assets.store.manifests import Check, Manifest, Outcome
from zxell_assets.store.parts import Store, Stored, store_of
from zxell_assets.translate.branch import settings_of
from zxell_assets.translate.comet_scorer import require_comet
from zxell_assets.translate.documents import Translation, translate_documents
from zxell_assets.translate.faults import MEANINGS
from zxell_assets.translate.journal import Journal
from zxell_assets.translate.source import stable_hash
from zxell_assets.translate.translator import Translator
from zxell_model.errors import Blocked

if TYPE_CHECKING:
    from zxell_assets.translate.local_model import LocalModel

_USUAL_REJECTED_SHARE = 0.05
# Translating a byte takes as long as the other stages take for hundreds, so a pool pays early.
_COST_OF_A_BYTE = 500
_LOCAL_TASK_BYTES = 32_000
_MOST_TASKS = 2000
_TRANSLATION = pa.schema(
    {"text": pa.large_string(), "reason": pa.string(), "bucket": pa.string()}
    | dict.fromkeys(("source_tokens", "chunks", "retries"), pa.int32())
)


def covers(manifest: Manifest, shards: Sequence[str]) -> bool:
    return all(name in manifest.facts["_shards"] for name in shards)


def translate_shards(project: Project, upstream: Chain, wanted: Sequence[str]) -> Outcome:
    settings, parts = settings_of(project), upstream["translation_source"].files["documents"]
    journal = Journal(project.data / "store" / "translations" / f"{digest(settings.deciding())[:16]}.sqlite")
    journal.path.parent.mkdir(parents=True, exist_ok=True)
    # A second run waits, and then finds the work done.
    with FileLock(journal.path.with_suffix(".lock")):
        state, _, last = standing(project, "translated_documents", upstream)
        shards = {*wanted, *(last.facts["_shards"] if last and state == "built" else ())}
        pending = {part: _pending(project, journal, part, shards) for part in parts}
        if any(pending.values()):
            if settings.quality.scorer == "cometkiwi":
                require_comet(project)
            _translate(project, journal, pending)
        return _collect(project, journal, parts, shards, sum(map(len, pending.values())))


def _shards_of(project: Project, texts: list[str]) -> list[str]:
    """Only train shards: the partitions val_000 and test_000 stay empty."""
    names, count = project.settings.shards.names, project.settings.shards.train
    return [names[stable_hash(text) % count] for text in texts]


def _pending(project: Project, journal: Journal, part: Stored, shards: set[str]) -> list[tuple[int, int]]:
    """The row and size of each text that is still to do. Like sizes stand together, to be batched together."""
    texts = store_of(project).read_table(part, ["text"])["text"].to_pylist()
    own = {
        text: row
        for row, (text, shard) in enumerate(zip(texts, _shards_of(project, texts), strict=True))
        if shard in shards
    }
    missing = [
        (row, len(text) + 1) for (text, row), done in zip(own.items(), journal.recall(own), strict=True) if not done
    ]
    return sorted(missing, key=lambda pair: pair[1])


def _translate(project: Project, journal: Journal, pending: dict[Stored, list[tuple[int, int]]]) -> None:
    settings, model = settings_of(project), None
    if not settings.endpoint:
        from zxell_assets.translate.local_model import prepare

        model = prepare(project, settings)
    total = sum(size for rows in pending.values() for _, size in rows)
    task_bytes = max(_LOCAL_TASK_BYTES, total // _MOST_TASKS)
    if model is None or model.device == "cuda":
        # One process feeds a server or a GPU, so that translate.concurrency bounds the whole run.
        task_bytes = max(task_bytes, 200_000 * settings.concurrency)
        project = replace(project, settings=project.settings.model_copy(update={"compute": ComputeSettings(workers=1)}))
    tasks = [
        Task((store_of(project), part, [rows[at][0] for at in group], journal, settings, model), _COST_OF_A_BYTE * size)
        for part, rows in pending.items()
        for group, size in _groups([size for _, size in rows], task_bytes)
    ]
    try:
        run_all(project, "Translating", _translate_rows, tasks)
    finally:
        _local_translator.cache_clear()


def _translate_rows(
    store: Store,
    part: Stored,
    rows: list[int],
    journal: Journal,
    settings: TranslateSettings,
    model: LocalModel | None,
) -> None:
    texts = store.read_table(part, ["text"])["text"].take(rows).to_pylist()
    translator = _local_translator(model, settings.model_dump_json()) if model else _endpoint_translator(settings)

    def finish(places: range) -> None:
        own = texts[places.start : places.stop]
        journal.record(zip(own, translate_documents(translator, settings, own), strict=True))

    batches = [group for group, _ in _groups([len(text) + 1 for text in texts], translator.capacity.batch_bytes)]
    with ThreadPoolExecutor(translator.capacity.concurrency) as threads, closing(translator):
        # The longest first, so that none is left to run alone at the end.
        futures = [threads.submit(finish, batch) for batch in reversed(batches)]
        try:
            for future in wait(futures, return_when=FIRST_EXCEPTION).done:
                future.result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)


@lru_cache(maxsize=1)
def _local_translator(model: LocalModel, settings: str) -> Translator:
    from zxell_assets.translate.local_model import LocalTranslator

    return LocalTranslator(model, TranslateSettings.model_validate_json(settings))


def _endpoint_translator(settings: TranslateSettings) -> Translator:
    from zxell_assets.translate.endpoint import EndpointTranslator

    return EndpointTranslator(settings)


def _groups(sizes: list[int], least: int) -> Iterator[tuple[range, int]]:
    """Consecutive places whose sizes reach `least`, and their sum."""
    first = total = 0
    for end, size in enumerate(sizes, 1):
        total += size
        if total >= least or end == len(sizes):
            yield range(first, end), total
            first, total = end, 0


def _collect(project: Project, journal: Journal, parts: list[Stored], shards: set[str], new: int) -> Outcome:
    files, retries = [], 0
    counts: Counter[tuple[str, bool]] = Counter()
    reasons: Counter[str] = Counter()
    for part in parts:
        source = store_of(project).read_table(part).rename_columns({"text": "source"})
        names = _shards_of(project, source["source"].to_pylist())
        source = source.filter([name in shards for name in names])
        results = [result for result in journal.recall(source["source"].to_pylist()) if result]
        if len(results) != len(source):
            raise Blocked(f"{journal.path} did not read back as it was written. Check the disk, and run again.")
        own = pa.Table.from_pylist([result._asdict() for result in results], _TRANSLATION)
        table = pa.table([*source.columns, *own.columns], [*source.column_names, *Translation._fields])
        files.append(store_of(project).put_table("documents", table))
        counts.update(zip(filter(shards.__contains__, names), (not result.reason for result in results), strict=True))
        reasons.update(result.reason for result in results if result.reason)
        retries += sum(result.retries for result in results)
    rejected = [{"reason": name, "documents": n, "meaning": MEANINGS[name]} for name, n in reasons.most_common()]
    facts = {
        "model": settings_of(project).model_name,
        "documents": counts.total() - reasons.total(),
        "translated_in_this_run": new,
        "chunks_retried": retries,
        "rejected": rejected,
        "_shards": {
            name: {"documents": counts[name, True], "rejected": counts[name, False]} for name in sorted(shards)
        },
        "_missing_partitions": [name for name in project.settings.shards.names[:-2] if name not in shards],
        "_reported": ["rejected"],
    }
    return Outcome({"documents": files}, facts, [_check_rejected(reasons, counts.total())])


def _check_rejected(reasons: Counter[str], total: int) -> Check:
    share = reasons.total() / max(1, total)
    lines = [f"{reasons.total():,} of {counted(total, 'document')} ({percent(share)}) were rejected."]
    if not (passed := share <= _USUAL_REJECTED_SHARE):
        lines += [f"  {count:,} {reason}: {MEANINGS[reason]}" for reason, count in reasons.most_common()]
        lines.append("The view rejected_translations lists them. For hit_limit, raise translate.alpha.")
    return Check(name="few_rejected", passed=passed, blocking=False, message="\n".join(lines))
