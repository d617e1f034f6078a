"""What a detector is given, and what it gives back."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from zxell_assets.project.settings import GateSettings
from zxell_assets.steps.scan.function_words import LANGUAGE_BITS
from zxell_assets.steps.scan.signals import Signals, measure
from zxell_assets.store.reasons import Reason

type Span = tuple[int, int]
"""Of bytes."""


class Finding(NamedTuple):
    row: int
    reason: Reason
    span: Span | None = None
    """Where the junk lies, if the rest of the text may be saved without it."""


@dataclass(frozen=True)
class Batch:
    texts: pa.Array
    langs: list[str]
    language_bits: NDArray[np.uint8]
    signals: Signals
    limits: GateSettings

    @classmethod
    def measured(cls, texts: pa.Array, langs: list[str], limits: GateSettings) -> Self:
        bits = np.array([LANGUAGE_BITS.get(lang, 0) for lang in langs], np.uint8)
        return cls(texts, langs, bits, measure(texts, bits), limits)

    def where(self, stands_out: NDArray[np.bool_]) -> Iterator[tuple[int, bytes]]:
        rows = np.flatnonzero(stands_out & (self.signals["size"] > 0))
        return zip(rows.tolist(), self.texts.take(rows).cast(pa.large_binary()).to_pylist(), strict=True)
