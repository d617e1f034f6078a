"""The shard folder: headerless little-endian tokens, an EOS after each article, and an index that lists them."""

import hashlib
import os
from collections import Counter
from pathlib import Path
from typing import Any, BinaryIO, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidationError

from zxell_model.errors import Blocked
from zxell_model.files import write_atomically

TOKEN, WIDE_TOKEN = np.dtype("<u2"), np.dtype("<u4")
SOURCE_LABEL = np.dtype("<u2")
MAX_VOCAB_SIZE = 2**16
MAX_LANGUAGES = 2**8
INDEX_FILE = "shards_index.json"
TOKENIZER_FILE, TOKENIZER_JSON = "tokenizer.model", "tokenizer.json"
# These four keep their indexes in every folder; other languages follow them.
FIRST_LANGUAGES = ("en", "de", "fr", "ja")
# Ends the label of translated text, such as "de-mt", which is trained on and never held out.
TRANSLATED_SUFFIX = "-mt"
# The language of articles in a shard that has no language file.
UNLABELLED = "unlabelled"
_TOKENS_AT_ONCE = 1 << 22

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = ("train", "val", "test")


class ShardRecord(BaseModel, frozen=True):
    """The content of `NAME.bin.json`."""

    name: str
    """The file's name, such as `train_000.bin`."""
    split: Split
    tokens: int
    docs: int
    sha256: str
    langs: dict[str, int]
    """Tokens by language, EOS included."""
    langs_sha256: str | None = None
    """The hash of the language file. Folders made by other tools have none."""
    sources_sha256: str | None = Field(default=None, exclude_if=lambda value: value is None)
    """The hash of the source file, where the index lists `sources`."""

    @property
    def stem(self) -> str:
        return self.name.removesuffix(".bin")

    @property
    def tokens_file(self) -> str:
        return f"{self.stem}.bin"

    @property
    def langs_file(self) -> str:
        """One byte an article: its language's position in `ShardIndex.languages`."""
        return f"{self.stem}.langs.u8"

    @property
    def sources_file(self) -> str:
        """A little-endian uint16 for each article: its position in `ShardIndex.sources`."""
        return f"{self.stem}.sources.u16"


class SourceLabel(BaseModel, frozen=True):
    """A source may have two, where only a part of it is news."""

    name: str
    is_news: bool
    """Whether its lengths and its compression must be those of news. Books, code and what a person kept need not."""


class ShardIndex(BaseModel, frozen=True):
    """The content of `shards_index.json`. The defaults describe a folder that lists nothing but `shards`."""

    format: Literal[1, 2] = 1
    """2 where a release that knows only 1 would misread it: with a tokenizer.json, or 32-bit ids."""
    shards: list[ShardRecord]
    languages: list[str] = list(FIRST_LANGUAGES)
    vocab_size: int | None = None
    eos_id: int = 2
    tokenizer_sha256: str | None = None
    sources: list[SourceLabel] = Field(default=[], exclude_if=lambda sources: not sources)
    """Empty where all is the news of one source."""
    tokenizer_file: Literal["tokenizer.model", "tokenizer.json"] = Field(
        default="tokenizer.model", exclude_if=lambda name: name == TOKENIZER_FILE
    )

    @property
    def token_type(self) -> np.dtype[Any]:
        return token_type(self.vocab_size or 0)

    def of_split(self, split: Split) -> list[ShardRecord]:
        return [shard for shard in self.shards if shard.split == split]

    def tokens_by_language(self, split: Split) -> Counter[str]:
        return sum((Counter(shard.langs) for shard in self.of_split(split)), Counter())

    @property
    def fingerprint(self) -> str:
        """Changes with any token, language label or the tokenizer."""
        hashes = [f"{shard.stem}:{shard.sha256}:{shard.langs_sha256}" for shard in self.shards]
        return hashlib.sha256(repr((hashes, self.languages, self.tokenizer_sha256)).encode()).hexdigest()


def token_type(vocab_size: int) -> np.dtype[Any]:
    return TOKEN if vocab_size <= MAX_VOCAB_SIZE else WIDE_TOKEN


def tokenizer_in(folder: Path) -> Path:
    """Of a run, or of shards that may have no index."""
    return (
        folder / TOKENIZER_JSON
        if (folder / TOKENIZER_JSON).exists() and not (folder / TOKENIZER_FILE).exists()
        else folder / TOKENIZER_FILE
    )


def article_ends(tokens: NDArray[np.uint16], eos_id: int) -> NDArray[np.int64]:
    """After each EOS. In steps, since a mask of a whole shard would be half as big as the shard."""
    steps = range(0, len(tokens), _TOKENS_AT_ONCE)
    found = (np.flatnonzero(tokens[at : at + _TOKENS_AT_ONCE] == eos_id) + at + 1 for at in steps)
    return np.concatenate([np.empty(0, np.int64), *found])


def map_tokens(file: BinaryIO, dtype: np.dtype[Any]) -> NDArray[np.uint16]:
    return np.asarray(np.memmap(file, dtype, mode="r")) if os.fstat(file.fileno()).st_size else np.empty(0, dtype)


def read_index(folder: Path) -> ShardIndex:
    path = folder / INDEX_FILE
    try:
        return ShardIndex.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        raise Blocked(f"{path} is missing. Only shards that an index lists are read: build shard_index.") from None
    except ValidationError as error:
        raise Blocked(f"{path} is damaged or from a later release: {error.errors()[0]['msg']}") from None


def write_index(folder: Path, index: ShardIndex) -> None:
    write_atomically(folder / INDEX_FILE, index.model_dump_json(indent=1).encode())
