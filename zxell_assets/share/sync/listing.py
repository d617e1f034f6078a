"""The files that an index stands for. An index from elsewhere is untrusted: its names are checked, its sizes bound."""

import hashlib
import re
from typing import NamedTuple

from pydantic import ValidationError

from zxell_assets.project.wording import excerpt
from zxell_assets.share.sync.places import Source
from zxell_model.errors import Blocked
from zxell_model.shard_format import INDEX_FILE, SOURCE_LABEL, ShardIndex

SHARD_FILE = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}\.(bin|bin\.json|langs\.u8|sources\.u16)")
SHA256 = re.compile(r"[0-9a-f]{64}")
_LARGEST_SMALL_FILE = 64_000_000


class File(NamedTuple):
    name: str
    sha256: str
    size: int | None
    """None where the index does not tell."""
    content: bytes | None = None
    """Where it is known already."""

    @classmethod
    def holding(cls, name: str, content: bytes) -> File:
        return cls(name, hashlib.sha256(content).hexdigest(), len(content), content)

    @property
    def most_bytes(self) -> int:
        return _LARGEST_SMALL_FILE if self.size is None else self.size


def read_small(source: Source, name: str) -> bytes | None:
    try:
        with source.read(name) as stream:
            content = stream.read(_LARGEST_SMALL_FILE + 1)
            if len(content) > _LARGEST_SMALL_FILE:
                raise Blocked(f"{name} is over {_LARGEST_SMALL_FILE // 10**6} MB, so it is not what its name says.")
    except FileNotFoundError:
        return None
    return content


def listed_files(source: Source, index_content: bytes) -> list[File]:
    """Without the index itself."""
    try:
        index = ShardIndex.model_validate_json(index_content)
    except ValidationError as error:
        raise Blocked(f"{INDEX_FILE} is damaged or from a later release: {error.errors()[0]['msg']}") from None
    if unfit := [record.name for record in index.shards if not SHARD_FILE.fullmatch(record.tokens_file)]:
        raise Blocked(f"{INDEX_FILE} lists {excerpt(unfit[0])}, which is no plain file name. Nothing was copied.")
    if not index.shards or len({record.stem.lower() for record in index.shards}) < len(index.shards):
        raise Blocked(f"{INDEX_FILE} lists no shard, or one twice. Nothing was copied.")
    files = _if_present(source, index.tokenizer_file, index.tokenizer_sha256, None)
    for record in index.shards:
        files.append(File(record.tokens_file, record.sha256, record.tokens * index.token_type.itemsize))
        files += _if_present(source, record.langs_file, record.langs_sha256, record.docs)
        if record.sources_sha256:
            files.append(File(record.sources_file, record.sources_sha256, record.docs * SOURCE_LABEL.itemsize))
        files.append(File.holding(f"{record.tokens_file}.json", record.model_dump_json(indent=1).encode()))
    if unfit := [file.name for file in files if not SHA256.fullmatch(file.sha256) or file.most_bytes < 0]:
        raise Blocked(f"{INDEX_FILE} lists no valid sha256 and size for {unfit[0]}. Nothing was copied.")
    return files


def _if_present(source: Source, name: str, sha256: str | None, size: int | None) -> list[File]:
    """Another tool's index has no hash for the small files, which are then taken as they come."""
    if sha256 is not None:
        return [File(name, sha256, size)]
    content = read_small(source, name)
    return [] if content is None else [File.holding(name, content)]
