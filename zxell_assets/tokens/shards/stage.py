"""`tokenized_shards`: encode what is new, and write the shards that were asked for and are not up to date."""

import hashlib
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import NamedTuple

import numpy as np

from zxell_assets.corpus.splits.boundaries import REJECTED, TRAIN
from zxell_assets.kernels.columns import Bytes
from zxell_assets.kernels.hashing import Hashes
from zxell_assets.project.fingerprints import digest
from zxell_assets.project.folder import Project
from zxell_assets.project.workers import Task, run_all
from zxell_assets.store.articles import Articles, Labels, Rows, Selection, TextPart
from zxell_assets.store.certificates import Chain
from zxell_assets.store.manifests import Manifest, Outcome, read_manifest
from zxell_assets.store.parts import Files, Stored, merged, store_of
from zxell_assets.store.tasks import run_stored
from zxell_assets.tokens.shards.layout import language_order, shard_numbers
from zxell_assets.tokens.shards.token_parts import encode_part
from zxell_assets.tokens.shards.writing import PLACE, Places, write_shard
from zxell_model.shard_format import INDEX_FILE, TOKENIZER_FILE, TRANSLATED_SUFFIX, ShardRecord, SourceLabel


class Supply(NamedTuple):
    """The articles that one text part gives to the shards, in the order of their hashes."""

    part: TextPart
    rows: Rows
    hashes: Hashes
    langs: Labels
    splits: Bytes
    sources: Labels
    is_news: Selection


def has_shards(manifest: Manifest, names: Sequence[str]) -> bool:
    return all(name in manifest.files for name in names)


def write_shards(project: Project, upstream: Chain, wanted: Sequence[str]) -> Outcome:
    store, names = store_of(project), project.settings.shards.names
    model, last = upstream["tokenizer"].files["model"][0], read_manifest(store, "tokenized_shards")
    supplies = [*supplies_of(Articles(store, upstream)), *_translations(project, upstream)]
    languages = language_order(s.langs.names[code] for s in supplies for code in np.unique(s.langs.codes))
    sources = _source_labels(supplies)
    origins = [digest(supply.part.text.sha256, model.sha256, version("sentencepiece")) for supply in supplies]
    encoded = _encode(project, supplies, model, origins, last)
    plans = dict(zip(names, _plan(project, supplies, encoded["token_tables"], languages, sources), strict=True))
    keys = {name: digest(model.sha256, languages, sources, _content_key(places)) for name, places in plans.items()}

    files: Files = {}
    for name in names if last else ():
        if last and last.facts["_keys"].get(name) == keys[name] and all(map(store.intact, last.files[name])):
            files[name] = last.files[name]
    due = [name for name in wanted if name not in files]
    copy = model._replace(path=(project.shards_dir / TOKENIZER_FILE).relative_to(project.data).as_posix())
    if due or not store.intact(copy):
        # From here until shard_index passes, the folder may be a mixture, and nothing may list it.
        (project.shards_dir / INDEX_FILE).unlink(missing_ok=True)
        store.put_at(store.path_of(copy), store.read(model))
    tasks = [
        Task(
            (store, project.shards_dir / f"{name}.bin", plans[name], encoded["tokens"], languages, bool(sources)),
            int(plans[name]["tokens"].sum()),
        )
        for name in due
    ]
    files |= zip(due, run_all(project, "Writing shards", write_shard, tasks), strict=True)
    store.trust(stored for name in due for stored in files[name])

    files = {name: files[name] for name in names if name in files}
    records = [ShardRecord.model_validate_json(store.read(shard_files[2])) for shard_files in files.values()]
    facts = {
        "_shards": {record.stem: record.model_dump() for record in records},
        "_written": due,
        "_keys": {name: keys[name] for name in files},
        "_origins": origins,
        "_languages": languages,
        "_sources": [source.model_dump() for source in sources],
        "_articles": _count_articles(supplies),
    }
    return Outcome({**files, "tokenizer": [copy], **encoded}, facts)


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


def _source_labels(supplies: list[Supply]) -> list[SourceLabel]:
    """None where all is the news of one source, with or without its translations."""
    pairs = {
        (supply.sources.names[cell >> 1], bool(cell & 1))
        for supply in supplies
        for cell in np.unique(supply.sources.codes << 1 | supply.is_news).tolist()
    }
    own = [is_news for name, is_news in pairs if not name.endswith(TRANSLATED_SUFFIX)]
    return [] if own == [True] else [SourceLabel(name=name, is_news=is_news) for name, is_news in sorted(pairs)]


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


def _plan(
    project: Project, supplies: list[Supply], tables: list[Stored], languages: list[str], sources: list[SourceLabel]
) -> list[Places]:
    """For each shard, where its articles' tokens are."""
    places, first = np.empty(sum(len(supply.rows) for supply in supplies), PLACE), 0
    known = {(source.name, source.is_news): number for number, source in enumerate(sources)}
    for number, (supply, stored) in enumerate(zip(supplies, tables, strict=True)):
        table, own = store_of(project).read_table(stored), places[first : first + len(supply.rows)]
        own["part"], own["tokens"], own["checksum"] = number, table["tokens"], table["checksum"]
        own["start"] = np.cumsum(own["tokens"]) - own["tokens"]
        numbers = [known.get((name, is_news), 0) for name in supply.sources.names for is_news in (False, True)]
        own["source"] = np.array(numbers)[supply.sources.codes << 1 | supply.is_news]
        indexes = [languages.index(name) if name in languages else 0 for name in supply.langs.names]
        own["lang"], first = np.array(indexes)[supply.langs.codes], first + len(own)
    hashes = np.concatenate([supply.hashes for supply in supplies])
    shards = shard_numbers(hashes, np.concatenate([s.splits for s in supplies]), project.settings.shards.train)
    order = np.argsort(hashes)
    order = order[np.argsort(shards[order].astype(np.uint16), kind="stable")]
    return np.split(places[order], np.cumsum(np.bincount(shards, minlength=len(project.settings.shards.names)))[:-1])


def _content_key(places: Places) -> str:
    return hashlib.sha256(
        b"".join(places[field].tobytes() for field in ("tokens", "checksum", "lang", "source"))
    ).hexdigest()


def _count_articles(supplies: list[Supply]) -> list[tuple[int, str, int]]:
    """Split, language and number, for shard_index to hold the files against."""
    counts: dict[tuple[int, str], int] = {}
    for supply in supplies:
        cells, numbers = np.unique(supply.langs.codes.astype(np.int64) << 8 | supply.splits, return_counts=True)
        for cell, number in zip(cells.tolist(), numbers.tolist(), strict=True):
            key = (cell & 0xFF, supply.langs.names[cell >> 8])
            counts[key] = counts.get(key, 0) + number
    return [(*key, number) for key, number in sorted(counts.items())]
