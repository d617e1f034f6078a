"""`translation_source`: documents of id, text and metadata, from files or from the project's own train articles."""

import heapq
from collections.abc import Iterable, Iterator

import numpy as np
import orjson
import pyarrow as pa
import xxhash

from zxell_assets.corpus.splits.boundaries import TRAIN
from zxell_assets.project.folder import Project
from zxell_assets.project.wording import counted, excerpt
from zxell_assets.sources.watching import present_stamp, translation_files
from zxell_assets.store.articles import Articles, format_day
from zxell_assets.store.certificates import Chain
from zxell_assets.store.manifests import Outcome
from zxell_assets.store.parts import store_of
from zxell_assets.translate.branch import settings_of
from zxell_assets.translate.source_files import Document, documents_in
from zxell_model.errors import BadInput

_PART_CHARACTERS = 8_000_000


def gather_source(project: Project, upstream: Chain) -> Outcome:
    settings, stamp = settings_of(project), present_stamp(project, "translation_source")
    if settings.source:
        documents = _with_unique_ids(document for file in translation_files(project) for document in documents_in(file))
    else:
        documents = _train_articles(Articles(store_of(project), upstream), settings.source_lang)
    if longest := settings.max_document_bytes:
        documents = (document for document in documents if len(document.text.encode()) <= longest)
    if settings.max_documents:
        documents = iter(heapq.nsmallest(settings.max_documents, documents, key=lambda each: stable_hash(each.text, 1)))
    parts, size = [], 0
    for group in _in_parts(documents):
        columns = dict(zip(Document._fields, zip(*group, strict=True), strict=True))
        table = pa.table({name: pa.array(values, pa.large_string()) for name, values in columns.items()})
        parts.append(store_of(project).put_table("source_documents", table))
        size += table["text"].nbytes
    if not parts:
        where = settings.source or f"train, in {settings.source_lang},"
        within = f" of at most {counted(longest, 'byte')}" if longest else ""
        raise BadInput(f"There is nothing to translate: {where} has no document{within}. See translate.source.")
    facts = {
        "documents": sum(part.rows for part in parts),
        "text_megabytes": round(size / 1e6, 2),
        "_sources_stamp": stamp,
    }
    return Outcome({"documents": parts}, facts)


def stable_hash(text: str, seed: int = 0) -> int:
    return xxhash.xxh3_64_intdigest(text.encode(), seed)


def _train_articles(articles: Articles, lang: str) -> Iterator[Document]:
    rows, parts = np.flatnonzero((articles["split"] == TRAIN) & articles.langs.among([lang])), articles.text_parts
    for part, within in articles.by_part(rows):
        own = within + articles.firsts[part]
        ids, texts = articles.ids.take(own).to_pylist(), parts[part].read(articles.store, within).to_pylist()
        for row, own_id, text in zip(own.tolist(), ids, texts, strict=True):
            channel, day = articles.channels.names[articles.channels.codes[row]], format_day(articles.dates[row])
            yield Document(own_id, text, orjson.dumps({"channel": channel, "pub_date": day or None}).decode())


def _with_unique_ids(documents: Iterable[Document]) -> Iterator[Document]:
    seen: set[str] = set()
    for document in documents:
        if document.id in seen:
            raise BadInput(f'translate.source: more than one document has the id "{excerpt(document.id, 80)}".')
        seen.add(document.id)
        yield document


def _in_parts(documents: Iterable[Document]) -> Iterator[list[Document]]:
    group, size = [], 0
    for document in documents:
        group.append(document)
        size += len(document.text) + len(document.metadata)
        if size >= _PART_CHARACTERS:
            yield group
            group, size = [], 0
    if group:
        yield group
