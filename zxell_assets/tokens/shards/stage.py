"""`tokenized_shards`: encode what is new, and write the shards that were asked for and are not up to date."""

import hashlib
from collections.abc import Iterator, Sequence
from importlib.metadata import version

import numpy as np
import pyarrow as pa

from zxell_assets.corpus.splits.boundaries import REJECTED, TRAIN
from zxell_assets.project.fingerprints import digest
from zxell_assets.project.folder import Project
from zxell_assets.project.workers import Task, run_all
from zxell_assets.store.articles import Articles, Labels
from zxell_assets.store.certificates import Chain
from zxell_assets.store.manifests import Manifest, Outcome, read_manifest
from zxell_assets.store.parts import Files, Stored, every_file, merged, store_of
from zxell_assets.store.tasks import run_stored
from zxell_assets.tokens.shards.planning import Plan, Supply, plan_set
from zxell_assets.tokens.shards.publishing import keep_only, lost_files, show_unless_replacing, working_folder
from zxell_assets.tokens.shards.token_parts import encode_part
from zxell_assets.tokens.shards.writing import relabel_shard, write_shard
from zxell_model.shard_format import SPLITS, ShardRecord
from zxell_model.tokenizing import file_name_of


def has_shards(project: Project, manifest: Manifest, names: Sequence[str]) -> bool:
    """Of these partitions, also in data/shards, where a person may have deleted one."""
    is_built = not set(names) & set(manifest.facts["_missing_partitions"])
    return is_built and not lost_files(project, _files_of(project, manifest.files, names))


def partition_of(project: Project, shard: str) -> str:
    """Partitions are static, so the last train shard's holds the tails too."""
    names = project.settings.shards.names
    return shard if shard in names else names[project.settings.shards.train - 1]


def write_shards(project: Project, upstream: Chain, wanted: Sequence[str], *, compact: bool = False) -> Outcome:
    store, folder = store_of(project), working_folder(project)
    model, last = upstream["tokenizer"].files["model"][0], read_manifest(store, "tokenized_shards")
    supplies = [*supplies_of(Articles(store, upstream)), *_translations(project, upstream)]
    origins = [digest(supply.part.text.sha256, model.sha256, version("sentencepiece")) for supply in supplies]
    encoded = _encode(project, supplies, model, origins, last)
    plan = plan_set(project, supplies, encoded["token_tables"], model, compact=compact)

    files = _reused(project, plan, last, wanted) if last else {}
    due = [name for name in plan.places if name not in files and partition_of(project, name) in wanted]
    copy = model._replace(path=(folder / file_name_of(store.read(model))).relative_to(project.data).as_posix())
    if not store.intact(copy):
        store.put_at(store.path_of(copy), store.read(model))
    tasks = [
        Task(
            (store, folder / f"{name}.bin", plan.places[name], encoded["tokens"], plan.languages, bool(plan.sources)),
            int(plan.places[name]["tokens"].sum()),
        )
        for name in due
    ]
    files |= zip(due, run_all(project, "Writing shards", write_shard, tasks), strict=True)
    store.trust(stored for name in due for stored in files[name])
    files = {name: files[name] for name in plan.places if name in files}
    keep_only(folder, [copy, *every_file(files)])
    restored = show_unless_replacing(project, [copy, *_files_of(project, files, wanted)])
    records = [ShardRecord.model_validate_json(store.read(shard_files[2])) for shard_files in files.values()]
    facts = {
        "_shards": {record.stem: record.model_dump() for record in records},
        "_written": [name for name in files if name in due or f"{name}.bin" in restored],
        "_keys": {name: plan.keys[name] for name in files},
        "_token_keys": {name: plan.token_keys[name] for name in files},
        "_missing_partitions": list(dict.fromkeys(partition_of(project, n) for n in plan.places if n not in files)),
        "_origins": origins,
        "_languages": plan.languages,
        "_sources": [source.model_dump() for source in plan.sources],
        "_articles": _count_articles(supplies),
    }
    layout = store.put_table("layout", pa.table(plan.layout._asdict()), "none")
    return Outcome({**files, "tokenizer": [copy], "layout": [layout], **encoded}, facts)


def _reused(project: Project, plan: Plan, last: Manifest, wanted: Sequence[str]) -> Files:
    store, files = store_of(project), dict[str, list[Stored]]()
    for name, places in plan.places.items():
        if last.facts["_keys"].get(name) == plan.keys[name] and all(map(store.intact, last.files[name])):
            files[name] = last.files[name]
        elif (
            last.facts.get("_token_keys", {}).get(name) == plan.token_keys[name]
            and partition_of(project, name) in wanted
            and store.intact(tokens := last.files[name][0])
        ):
            files[name] = relabel_shard(store, tokens, places, plan.languages, bool(plan.sources))
    return files


def _files_of(project: Project, files: Files, partitions: Sequence[str]) -> list[Stored]:
    shards = (name for name in files if name.startswith(tuple(f"{split}_" for split in SPLITS)))
    return [stored for name in shards if partition_of(project, name) in partitions for stored in files[name]]


def supplies_of(articles: Articles) -> Iterator[Supply]:
    hashes, splits, parts, langs = articles["text_hash"], articles["split"], articles.text_parts, articles.langs
    sources, is_news = articles.sources, articles.is_collected & ~articles["overruled"]
    for number, within in articles.by_part(np.flatnonzero(splits != REJECTED)):
        within = within[np.argsort(hashes[within + articles.firsts[number]])]
        rows = within + articles.firsts[number]
        yield Supply(
            parts[number],
            within,
            hashes[rows],
            Labels(langs.codes[rows], langs.names),
            splits[rows],
            Labels(sources.codes[rows], sources.names),
            is_news[rows],
        )


def _translations(project: Project, upstream: Chain) -> Iterator[Supply]:
    """Under a label of their own, and to train alone."""
    if filtered := upstream.get("filtered_translations"):
        from zxell_assets.tokens.shards.graded import graded_parts

        for part, rows, hashes in graded_parts(store_of(project), filtered, filtered.facts["_least_grade"]):
            label = Labels(np.zeros(len(rows), np.int64), [filtered.facts["label"]])
            yield Supply(
                part, rows, hashes, label, np.full(len(rows), TRAIN, np.uint8), label, np.ones(len(rows), np.bool_)
            )


def _encode(
    project: Project, supplies: list[Supply], model: Stored, origins: list[str], last: Manifest | None
) -> Files:
    earlier = {}
    if last:
        earlier = dict(
            zip(last.facts["_origins"], zip(last.files["tokens"], last.files["token_tables"], strict=True), strict=True)
        )
    tasks = []
    for supply, origin in zip(supplies, origins, strict=True):
        former = (
            list(earlier[origin]) if origin in earlier and all(map(store_of(project).intact, earlier[origin])) else []
        )
        key = (origin, hashlib.sha256(supply.hashes.tobytes()).hexdigest())
        tasks.append(Task((supply.part, supply.rows, supply.hashes, model, former), 2 * supply.part.text.size, key))
    return merged(run_stored(project, "Encoding", encode_part, tasks))


def _count_articles(supplies: list[Supply]) -> list[tuple[int, str, int]]:
    """Split, language and number, for shard_index to hold the files against."""
    counts: dict[tuple[int, str], int] = {}
    for supply in supplies:
        cells, numbers = np.unique(supply.langs.codes.astype(np.int64) << 8 | supply.splits, return_counts=True)
        for cell, number in zip(cells.tolist(), numbers.tolist(), strict=True):
            key = (cell & 0xFF, supply.langs.names[cell >> 8])
            counts[key] = counts.get(key, 0) + number
    return [(*key, number) for key, number in sorted(counts.items())]
