"""Opening a shard folder: only what its index lists, and only if every byte is as listed."""

import hashlib
import os
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zxell_model.errors import BadInput, Blocked
from zxell_model.shard_format import (
    INDEX_FILE,
    SOURCE_LABEL,
    ShardIndex,
    ShardRecord,
    Split,
    map_tokens,
    read_index,
)
from zxell_model.tokenizing import open_tokenizer

Tokens = NDArray[np.uint16]
"""Or uint32, where the vocabulary needs that."""

_ADVICE = "Build the shards again, or copy the file again."


@dataclass(frozen=True)
class Shard:
    record: ShardRecord
    tokens: Tokens
    languages: NDArray[np.uint8] | None
    """Each article's position in `ShardIndex.languages`. Other tools write it for val alone."""
    sources: NDArray[np.uint16] | None = None
    """Each article's position in `ShardIndex.sources`."""


@dataclass(frozen=True)
class Corpus:
    """Verified shards. They stay mapped, so files that a rebuild replaces or deletes are still read as they were."""

    index: ShardIndex
    """As in the folder, with the tokenizer's hash and size filled in where it lists none."""
    shards: list[Shard]
    tokenizer: bytes
    vocab_size: int

    def of_split(self, split: Split) -> list[Shard]:
        return [shard for shard in self.shards if shard.record.split == split]


def open_corpus(shards_dir: Path) -> Corpus:
    index = read_index(shards_dir)
    tokenizer_path = shards_dir / index.tokenizer_file
    if index.tokenizer_sha256 is None and not tokenizer_path.exists():
        raise BadInput(f"Copy the SentencePiece model that encoded these shards to {tokenizer_path}.")
    tokenizer = _read_verified(tokenizer_path, index.tokenizer_sha256)
    try:
        vocab_size = open_tokenizer(tokenizer).get_piece_size()
    except (RuntimeError, ValueError):
        raise Blocked(f"{tokenizer_path} is not a tokenizer. {_ADVICE}") from None
    shards = [
        Shard(
            record,
            _map_tokens(shards_dir, record, index.token_type),
            _read_languages(shards_dir, record, index),
            _read_sources(shards_dir, record, index),
        )
        for record in index.shards
    ]
    # With no hash to tie the tokenizer to the shards, their ids are the only evidence.
    if index.tokenizer_sha256 is None and any(shard.tokens.max(initial=0) >= vocab_size for shard in shards):
        raise Blocked(
            f"The shards hold ids beyond the {vocab_size:,} pieces of {tokenizer_path}. "
            "Put the tokenizer that encoded them there."
        )
    known = {"vocab_size": vocab_size, "tokenizer_sha256": hashlib.sha256(tokenizer).hexdigest()}
    return Corpus(index.model_copy(update=known), shards, tokenizer, vocab_size)


def _map_tokens(folder: Path, record: ShardRecord, dtype: np.dtype[Any]) -> Tokens:
    path = folder / record.tokens_file
    # Hashing and mapping share one descriptor, so the file cannot be swapped between them.
    with _open(path) as file:
        size, listed = os.fstat(file.fileno()).st_size, record.tokens * dtype.itemsize
        if size != listed:
            raise Blocked(f"{path} is corrupt: it has {size:,} bytes, and {INDEX_FILE} lists {listed:,}. {_ADVICE}")
        _require_hash(path, hashlib.file_digest(file, "sha256").hexdigest(), record.sha256)
        return map_tokens(file, dtype)


def _read_languages(folder: Path, record: ShardRecord, index: ShardIndex) -> NDArray[np.uint8] | None:
    path = folder / record.langs_file
    # Other tools list no language files. Training needs val's, test's is of use, and any other could be a leftover.
    if record.langs_sha256 is None and record.split != "val" and not (record.split == "test" and path.exists()):
        return None
    languages = np.frombuffer(_read_verified(path, record.langs_sha256), np.uint8)
    if len(languages) != record.docs or int(languages.max(initial=0)) >= len(index.languages):
        raise Blocked(f"{path} is corrupt: it must name a language for each of {record.docs:,} articles. {_ADVICE}")
    return languages


def _read_sources(folder: Path, record: ShardRecord, index: ShardIndex) -> NDArray[np.uint16] | None:
    if record.sources_sha256 is None:
        return None
    sources = np.frombuffer(_read_verified(path := folder / record.sources_file, record.sources_sha256), SOURCE_LABEL)
    if len(sources) != record.docs or int(sources.max(initial=0)) >= len(index.sources):
        raise Blocked(f"{path} is corrupt: it must name a source for each of {record.docs:,} articles. {_ADVICE}")
    return sources


def _read_verified(path: Path, sha256: str | None) -> bytes:
    with _open(path) as file:
        content = file.read()
    if sha256 is not None:
        _require_hash(path, hashlib.sha256(content).hexdigest(), sha256)
    return content


def _open(path: Path) -> BufferedReader:
    try:
        return path.open("rb")
    except FileNotFoundError:
        raise Blocked(f"{path} is missing, and training never runs on a part of the shards. {_ADVICE}") from None


def _require_hash(path: Path, found: str, listed: str) -> None:
    if found != listed:
        raise Blocked(f"{path} is corrupt: its sha256 is not the one that {INDEX_FILE} lists. {_ADVICE}")
