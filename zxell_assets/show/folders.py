"""A folder of shards, whoever wrote it and whether or not an index lists them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from zxell_assets.project.wording import listed
from zxell_assets.tokens.shards.reading import ShardFile
from zxell_model.errors import BadInput
from zxell_model.files import sha256_of
from zxell_model.shard_format import (
    FIRST_LANGUAGES,
    INDEX_FILE,
    ShardIndex,
    ShardRecord,
    token_type,
    tokenizer_in,
)
from zxell_model.tokenizing import Tokenizer, open_tokenizer


@dataclass(frozen=True)
class ShardFolder:
    path: Path
    index: ShardIndex | None
    processor: Tokenizer
    eos: int
    languages: list[str]

    @classmethod
    def open(
        cls, path: Path, tokenizer: Path | None = None, *, eos: int | None = None, languages: list[str] | None = None
    ) -> Self:
        if not any(path.glob("[!.]*.bin")):
            raise BadInput(f"There are no shards (NAME.bin) in {path}.")
        index, model = _read_index(path), tokenizer or tokenizer_in(path)
        processor = load_tokenizer(model)
        if index and index.tokenizer_sha256 not in (None, sha256_of(model)):
            raise BadInput(
                f"{model} is not the tokenizer that encoded these shards: {INDEX_FILE} lists another sha256."
            )
        if eos is None:
            eos = index.eos_id if index and "eos_id" in index.model_fields_set else processor.eos_id()
        if eos < 0:
            raise BadInput(f"{model} has no EOS piece, so articles cannot be told apart.")
        return cls(path, index, processor, eos, languages or list(index.languages if index else FIRST_LANGUAGES))

    @property
    def dtype(self) -> np.dtype[Any]:
        return token_type(self.processor.get_piece_size())

    @property
    def present(self) -> list[str]:
        return sorted(path.stem for path in self.path.glob("[!.]*.bin") if path.is_file())

    @property
    def names(self) -> list[str]:
        """The shards that are there, without leftovers that an index does not list."""
        if self.index is None:
            return self.present
        wanted = {record.stem for record in self.index.shards}
        return [name for name in self.present if name in wanted]

    def named(self, wanted: str | None) -> list[str]:
        """One shard, or those of a split."""
        if wanted is None:
            return self.names
        if (stem := wanted.removesuffix(".bin")) in self.present:
            return [stem]
        if names := [name for name in self.names if name.startswith(f"{wanted}_")]:
            return names
        raise BadInput(f"There is no shard {wanted} in {self.path}. It has {listed(self.names)}.")

    def file(self, name: str) -> Path:
        return self.path / f"{name}.bin"

    def shard(self, name: str) -> ShardFile:
        return ShardFile.open(self.file(name), self.eos, self.languages, self.dtype)

    def record(self, name: str) -> ShardRecord | None:
        if self.index:
            return next((record for record in self.index.shards if record.stem == name), None)
        try:
            return ShardRecord.model_validate_json((self.path / f"{name}.bin.json").read_bytes())
        except FileNotFoundError, ValidationError:
            return None

    def decode(self, tokens: NDArray[np.uint16]) -> str:
        """Ids beyond the vocabulary show as the unknown piece."""
        ids = np.where(tokens < self.processor.get_piece_size(), tokens, self.processor.unk_id())
        return str(self.processor.decode(ids[tokens != self.eos].tolist()))


def load_tokenizer(path: Path) -> Tokenizer:
    try:
        return open_tokenizer(path.read_bytes())
    except OSError, RuntimeError, ValueError:
        problem = "is not a SentencePiece model or a tokenizer.json" if path.exists() else "is missing"
        raise BadInput(f"{path} {problem}. Name one with --tokenizer MODEL.") from None


def _read_index(folder: Path) -> ShardIndex | None:
    try:
        return ShardIndex.model_validate_json((folder / INDEX_FILE).read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise BadInput(
            f"{folder / INDEX_FILE} cannot be read ({place} {first['msg']}). Move it away to do without it."
        ) from None
