"""The next set of shards: where each article's tokens come from, and which file they go to."""

import hashlib
from typing import NamedTuple

import numpy as np

from zxell_assets.corpus.splits.boundaries import TEST, VAL
from zxell_assets.kernels.columns import Bytes
from zxell_assets.kernels.hashing import Hashes
from zxell_assets.project.fingerprints import digest
from zxell_assets.project.folder import Project
from zxell_assets.store.articles import Labels, Rows, Selection, TextPart
from zxell_assets.store.manifests import Manifest, read_manifest
from zxell_assets.store.parts import Stored, store_of
from zxell_assets.tokens.shards.layout import HELD_OUT, Layout, compact_layout, language_order, updated_layout
from zxell_assets.tokens.shards.writing import PLACE, Places
from zxell_model.shard_format import TRANSLATED_SUFFIX, SourceLabel


class Supply(NamedTuple):
    """The articles that one text part gives to the shards, in the order of their hashes."""

    part: TextPart
    rows: Rows
    hashes: Hashes
    langs: Labels
    splits: Bytes
    sources: Labels
    is_news: Selection


class Plan(NamedTuple):
    places: dict[str, Places]
    """By shard, in the order of the index."""
    keys: dict[str, str]
    """All that decides each shard's files."""
    token_keys: dict[str, str]
    """All that decides its tokens. A second source changes only the labels."""
    layout: Layout
    languages: list[str]
    sources: list[SourceLabel]


def plan_set(project: Project, supplies: list[Supply], tables: list[Stored], model: Stored, *, compact: bool) -> Plan:
    """Unless it is to be compact, it departs from the last certified set as little as it can."""
    store, count = store_of(project), project.settings.shards.train
    places, hashes = _places(project, supplies, tables), np.concatenate([supply.hashes for supply in supplies])
    order = np.argsort(hashes)
    splits = np.concatenate([supply.splits for supply in supplies])[order]
    layout = compact_layout(hashes[order], splits, places["tokens"][order], count)
    present = [supply.langs.names[code] for supply in supplies for code in np.unique(supply.langs.codes)]
    languages, sources = language_order(present), _source_labels(supplies)
    if not compact and (earlier := _earlier_set(project, model)):
        columns = store.read_table(earlier.files["layout"][0])
        if updated := updated_layout(Layout(*(columns[name].to_numpy() for name in Layout._fields)), layout, count):
            layout, languages = updated, language_order(present, earlier.facts["_languages"])
            known = [SourceLabel(**source) for source in earlier.facts["_sources"]]
            sources = list(dict.fromkeys([*known, *sources])) if sources else []
    _label(places, supplies, languages, sources)
    places = places[order]
    train = np.flatnonzero(layout.shards != HELD_OUT)
    sizes = np.bincount(layout.shards[train], minlength=count)
    groups = np.split(train[np.argsort(layout.shards[train].astype(np.uint16), kind="stable")], np.cumsum(sizes)[:-1])
    shards = {f"train_{number:03}": places[rows] for number, rows in enumerate(groups) if number < count or len(rows)}
    shards |= {"val_000": places[splits == VAL], "test_000": places[splits == TEST]}
    keys = {name: _key(own, model, languages, bool(sources)) for name, own in shards.items()}
    token_keys = {name: digest(model.sha256, _hash_of(own, "tokens", "checksum")) for name, own in shards.items()}
    return Plan(shards, keys, token_keys, layout, languages, sources)


def _earlier_set(project: Project, model: Stored) -> Manifest | None:
    store = store_of(project)
    last = read_manifest(store, "shard_index", last_passed=True)
    fits = last and last.facts.get("_laid_out_for") == [model.sha256, project.settings.shards.train]
    return last if last and fits and store.intact(last.files["layout"][0]) else None


def _places(project: Project, supplies: list[Supply], tables: list[Stored]) -> Places:
    places, first = np.zeros(sum(len(supply.rows) for supply in supplies), PLACE), 0
    for number, table in enumerate(store_of(project).read_tables(tables)):
        own = places[first : first + len(table)]
        own["part"], own["tokens"], own["checksum"] = number, table["tokens"], table["checksum"]
        own["start"], first = np.cumsum(own["tokens"]) - own["tokens"], first + len(own)
    return places


def _label(places: Places, supplies: list[Supply], languages: list[str], sources: list[SourceLabel]) -> None:
    known, first = {(source.name, source.is_news): number for number, source in enumerate(sources)}, 0
    for supply in supplies:
        own, first = places[first : first + len(supply.rows)], first + len(supply.rows)
        numbers = [known.get((name, is_news), 0) for name in supply.sources.names for is_news in (False, True)]
        own["source"] = np.array(numbers)[supply.sources.codes << 1 | supply.is_news]
        numbers = [languages.index(name) if name in languages else 0 for name in supply.langs.names]
        own["lang"] = np.array(numbers)[supply.langs.codes]


def _source_labels(supplies: list[Supply]) -> list[SourceLabel]:
    """None where all is the news of one source, with or without its translations."""
    pairs = {
        (supply.sources.names[cell >> 1], bool(cell & 1))
        for supply in supplies
        for cell in np.unique(supply.sources.codes << 1 | supply.is_news).tolist()
    }
    own = [is_news for name, is_news in pairs if not name.endswith(TRANSLATED_SUFFIX)]
    return [] if own == [True] else [SourceLabel(name=name, is_news=is_news) for name, is_news in sorted(pairs)]


def _key(places: Places, model: Stored, languages: list[str], has_sources: bool) -> str:
    used = languages[: int(places["lang"].max(initial=0)) + 1]
    return digest(model.sha256, used, has_sources, _hash_of(places, "tokens", "checksum", "lang", "source"))


def _hash_of(places: Places, *fields: str) -> str:
    return hashlib.sha256(b"".join(places[field].tobytes() for field in fields)).hexdigest()
