"""A shard file as articles, whoever wrote it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from zxell_model.errors import BadInput
from zxell_model.shard_format import SOURCE_LABEL, UNLABELLED, SourceLabel, article_ends, map_tokens


@dataclass(frozen=True)
class ShardFile:
    path: Path
    tokens: NDArray[np.uint16]
    ends: NDArray[np.int64]
    """Each article's end, after its EOS."""
    languages: list[str]
    labels: NDArray[np.uint8]
    """Each article's place in `languages`."""

    @classmethod
    def open(cls, path: Path, eos: int, languages: list[str], dtype: np.dtype[Any]) -> Self:
        size = path.stat().st_size
        if size % dtype.itemsize:
            raise BadInput(
                f"{path} has an odd number of bytes, so it is cut off or does not hold {8 * dtype.itemsize}-bit tokens."
            )
        with path.open("rb") as file:
            tokens = map_tokens(file, dtype)
        ends = article_ends(tokens, eos)
        ends = np.append(ends, len(tokens)) if size and tokens[-1] != eos else ends
        labels_path = path.with_suffix(".langs.u8")
        labels = np.fromfile(labels_path, np.uint8) if labels_path.is_file() else np.empty(0, np.uint8)
        if len(labels) != len(ends) or int(labels.max(initial=0)) >= len(languages):
            return cls(path, tokens, ends, [UNLABELLED], np.zeros(len(ends), np.uint8))
        return cls(path, tokens, ends, languages, labels)

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.ends, prepend=0)

    def is_news(self, sources: list[SourceLabel]) -> NDArray[np.bool_]:
        """Of each article. Where its source is not known, it is held to the stricter rules."""
        path = self.path.with_suffix(".sources.u16")
        labels = np.fromfile(path, SOURCE_LABEL) if sources and path.is_file() else np.empty(0, SOURCE_LABEL)
        if len(labels) != len(self.ends) or int(labels.max(initial=0)) >= len(sources):
            return np.ones(len(self.ends), np.bool_)
        return np.array([source.is_news for source in sources])[labels]

    def start_of(self, article: int) -> int:
        return int(self.ends[article - 1]) if article else 0

    def article(self, number: int) -> NDArray[np.uint16]:
        return self.tokens[self.start_of(number) : self.ends[number]]
