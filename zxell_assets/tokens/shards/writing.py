"""Gathering one shard from the token parts."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zxell_assets.store.parts import Store, Stored
from zxell_assets.tokens.shards.token_parts import checksums
from zxell_assets.tokens.tokenizer.encoding import copy_runs
from zxell_assets.tokens.tokenizer.vocabulary import Tokens
from zxell_model.files import replacing, sha256_of, write_atomically
from zxell_model.shard_format import SOURCE_LABEL, SPLITS, TOKEN, WIDE_TOKEN, ShardRecord

PLACE = np.dtype(
    [("part", "i4"), ("start", "u4"), ("tokens", "i4"), ("checksum", "u4"), ("lang", "u1"), ("source", "u2")]
)
"""Where an article's tokens are, with its EOS."""
type Places = NDArray[np.void]
_TOKENS_AT_ONCE = 32_000_000


def write_shard(
    store: Store, path: Path, places: Places, parts: list[Stored], languages: list[str], has_sources: bool
) -> list[Stored]:
    """The tokens, their language file, their record, and any source file."""
    cuts = np.flatnonzero(np.diff(np.cumsum(places["tokens"], dtype=np.int64) // _TOKENS_AT_ONCE)) + 1
    windows = ((window, _gather(store, window, parts)) for window in np.split(places, cuts))
    return _adopted(store, path, write_shard_files(path, windows, languages, has_sources))


def relabel_shard(
    store: Store, tokens: Stored, places: Places, languages: list[str], has_sources: bool
) -> list[Stored]:
    """As `write_shard`, where the tokens are there already."""
    path = store.path_of(tokens)
    return _adopted(store, path, _write_labels(path, tokens.sha256, places, languages, has_sources))


def _adopted(store: Store, path: Path, record: ShardRecord) -> list[Stored]:
    small = [record.langs_file, f"{path.name}.json", *[record.sources_file] * bool(record.sources_sha256)]
    hashed = (store.adopt(file, sha256_of(file)) for file in map(path.with_name, small))
    return [store.adopt(path, record.sha256, record.docs), *hashed]


def write_shard_files(
    path: Path, windows: Iterable[tuple[Places, Tokens]], languages: list[str], has_sources: bool
) -> ShardRecord:
    """Of `places`, only the numbers of tokens and the labels are read."""
    digest, written = hashlib.sha256(), [np.empty(0, PLACE)]
    with replacing(path) as scratch, scratch.open("wb") as file:
        for window, tokens in windows:
            digest.update(content := tokens.view(np.uint8).data)
            file.write(content)
            written.append(window)
    return _write_labels(path, digest.hexdigest(), np.concatenate(written), languages, has_sources)


def _write_labels(path: Path, sha256: str, places: Places, languages: list[str], has_sources: bool) -> ShardRecord:
    labels, by_language = places["lang"].tobytes(), np.bincount(places["lang"], places["tokens"])
    sources = places["source"].astype(SOURCE_LABEL).tobytes()
    record = ShardRecord(
        name=path.name,
        split=next(split for split in SPLITS if path.name.startswith(split)),
        tokens=int(by_language.sum()),
        docs=len(places),
        sha256=sha256,
        langs={languages[code]: int(tokens) for code, tokens in enumerate(by_language) if tokens},
        langs_sha256=hashlib.sha256(labels).hexdigest(),
        sources_sha256=hashlib.sha256(sources).hexdigest() if has_sources else None,
    )
    write_atomically(path.with_name(record.langs_file), labels)
    if has_sources:
        write_atomically(path.with_name(record.sources_file), sources)
    else:
        path.with_name(record.sources_file).unlink(missing_ok=True)
    write_atomically(path.with_name(f"{path.name}.json"), record.model_dump_json(indent=1).encode())
    return record


def _gather(store: Store, places: Places, parts: list[Stored]) -> Tokens:
    counts, starts = places["tokens"].astype(np.int64), places["start"].astype(np.int64)
    dtype: np.dtype[Any] = WIDE_TOKEN if parts and parts[0].path.endswith(".u32") else TOKEN
    tokens, targets = np.empty(counts.sum(), dtype), np.cumsum(counts) - counts
    order = np.argsort(places["part"], kind="stable")
    numbers, firsts = np.unique(places["part"][order], return_index=True)
    for number, own in zip(numbers, np.split(order, firsts[1:]), strict=False):
        first, end = starts[own[0]], starts[own[-1]] + counts[own[-1]]
        stretch = np.zeros(end - first, dtype)
        with store.path_of(parts[number]).open("rb", buffering=0) as file:
            file.seek(first * dtype.itemsize)
            file.readinto(stretch.view(np.uint8).data)
        copy_runs(stretch, starts[own] - first, counts[own], tokens, targets[own])
    if len(wrong := np.flatnonzero(checksums(tokens, counts) != places["checksum"])):
        raise store.damaged(parts[places["part"][wrong[0]]])
    return tokens
