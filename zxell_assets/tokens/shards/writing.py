"""Gathering one shard from the token parts."""

import hashlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from zxell_assets.store.parts import Store, Stored
from zxell_assets.tokens.shards.token_parts import checksums
from zxell_assets.tokens.tokenizer.encoding import copy_runs
from zxell_assets.tokens.tokenizer.vocabulary import Tokens
from zxell_model.files import replacing
from zxell_model.shard_format import SPLITS, TOKEN, ShardRecord

PLACE = np.dtype([("part", "i4"), ("start", "u4"), ("tokens", "i4"), ("checksum", "u4"), ("lang", "u1")])
"""Where an article's tokens are, with its EOS."""
type Places = NDArray[np.void]
_TOKENS_AT_ONCE = 32_000_000


def write_shard(store: Store, path: Path, places: Places, parts: list[Stored], languages: list[str]) -> list[Stored]:
    """The tokens, their language file and their record."""
    digest = hashlib.sha256()
    cuts = np.flatnonzero(np.diff(np.cumsum(places["tokens"], dtype=np.int64) // _TOKENS_AT_ONCE)) + 1
    with replacing(path) as scratch, scratch.open("wb") as file:
        for window in np.split(places, cuts):
            content = _gather(store, window, parts).view(np.uint8).data
            digest.update(content)
            file.write(content)
    labels, by_language = places["lang"].tobytes(), np.bincount(places["lang"], places["tokens"])
    record = ShardRecord(
        name=path.name,
        split=next(split for split in SPLITS if path.name.startswith(split)),
        tokens=int(by_language.sum()),
        docs=len(places),
        sha256=digest.hexdigest(),
        langs={languages[code]: int(tokens) for code, tokens in enumerate(by_language) if tokens},
        langs_sha256=hashlib.sha256(labels).hexdigest(),
    )
    return [
        store.adopt(path, record.sha256, record.docs),
        store.put_at(path.with_name(record.langs_file), labels),
        store.put_at(path.with_name(f"{path.name}.json"), record.model_dump_json(indent=1).encode()),
    ]


def _gather(store: Store, places: Places, parts: list[Stored]) -> Tokens:
    counts, starts = places["tokens"].astype(np.int64), places["start"].astype(np.int64)
    tokens, targets = np.empty(counts.sum(), TOKEN), np.cumsum(counts) - counts
    order = np.argsort(places["part"], kind="stable")
    numbers, firsts = np.unique(places["part"][order], return_index=True)
    for number, own in zip(numbers, np.split(order, firsts[1:]), strict=False):
        first, end = starts[own[0]], starts[own[-1]] + counts[own[-1]]
        stretch = np.zeros(end - first, TOKEN)
        with store.path_of(parts[number]).open("rb", buffering=0) as file:
            file.seek(first * TOKEN.itemsize)
            file.readinto(stretch.view(np.uint8).data)
        copy_runs(stretch, starts[own] - first, counts[own], tokens, targets[own])
    if len(wrong := np.flatnonzero(checksums(tokens, counts) != places["checksum"])):
        raise store.damaged(parts[places["part"][wrong[0]]])
    return tokens
