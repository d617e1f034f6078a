"""What a step is given: texts of one kind, as the steps before it have left them."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from zxell_assets.kernels.columns import holding, in_one_piece, utf8_of
from zxell_assets.project.settings import CleanSettings, GateSettings
from zxell_assets.project.source_settings import Kind
from zxell_assets.steps.scan.function_words import LANGUAGE_BITS
from zxell_assets.steps.scan.signals import Signals, measure

_TEXT = pa.large_string()
_USUAL_CLEANING, _USUAL_LIMITS = CleanSettings(), GateSettings()


class Batch:
    def __init__(
        self,
        articles: pa.Table,
        kind: Kind = "news",
        clean: CleanSettings = _USUAL_CLEANING,
        limits: GateSettings = _USUAL_LIMITS,
    ) -> None:
        self.articles = articles
        """The rows as they were read, with the columns of `raw_articles`. The texts start as their `content`."""
        self.kind, self.clean, self.limits = kind, clean, limits
        texts = in_one_piece(articles["content"].cast(_TEXT))
        self._texts = texts.fill_null("") if texts.null_count else texts
        # Building the column anew after each step would cost more than most steps do.
        self._edited: dict[int, str] = {}
        self.seen = np.zeros(len(articles), np.uint8)
        """Hints that one repair leaves for the next; see `repairs.characters`."""
        self.repairs = np.zeros(len(articles), np.uint8)
        """`Repair` flags."""
        self.preformatted: dict[int, list[str]] = {}
        """By row, the blocks of a page that keep their shape."""
        self.blocked_hosts = frozenset[str]()
        self._shared: dict[object, Any] = {}

    def __len__(self) -> int:
        return len(self._texts)

    @property
    def texts(self) -> pa.Array:
        if self._edited:
            rows = sorted(self._edited)
            edited = pa.array([self._edited[row] for row in rows], _TEXT)
            self._texts = pc.replace_with_mask(self._texts, self._mask(rows), edited)
            self._edited = {}
        return self._texts

    @property
    def edited_rows(self) -> NDArray[np.bool_]:
        """Those that were edited one by one since `texts` was last read."""
        return self._mask(list(self._edited))

    @cached_property
    def langs(self) -> list[str]:
        return list(self.articles["lang"].to_pylist())

    @cached_property
    def language_bits(self) -> NDArray[np.uint8]:
        return np.array([LANGUAGE_BITS.get(lang, 0) for lang in self.langs], np.uint8)

    @cached_property
    def signals(self) -> Signals:
        """One scan that every step shares."""
        return measure(self.texts, self.language_bits)

    def shared[Result](self, measure: Callable[[Batch], Result]) -> Result:
        """Computed once for all steps, until a text changes."""
        if measure not in self._shared:
            self._shared[measure] = measure(self)
        return cast(Result, self._shared[measure])

    def strings(self, among: NDArray[np.bool_] | None = None) -> Iterator[tuple[int, str]]:
        """Each row with its text."""
        rows = np.arange(len(self)) if among is None else np.flatnonzero(among)
        stored = iter(self._texts.take(rows[~self.edited_rows[rows]]).to_pylist())
        return iter([(row, self._edited[row] if row in self._edited else next(stored)) for row in rows.tolist()])

    def where(self, stands_out: NDArray[np.bool_]) -> Iterator[tuple[int, bytes]]:
        """Those of these rows that have text, with its UTF-8."""
        rows = np.flatnonzero(stands_out & (np.asarray(pc.binary_length(self.texts)) > 0))
        return zip(rows.tolist(), self.texts.take(rows).cast(pa.large_binary()).to_pylist(), strict=True)

    def holding(self, needle: bytes) -> NDArray[np.bool_]:
        return holding(self.texts, needle)

    def replace(self, texts: pa.Array | Mapping[int, str]) -> NDArray[np.int64]:
        """For the runner. Returns how many bytes shorter each text has become."""
        self.__dict__.pop("signals", None)
        self._shared.clear()
        if isinstance(texts, pa.Array):
            before, self._texts = self.texts, texts
            return np.asarray(pc.binary_length(before)) - np.asarray(pc.binary_length(texts))
        rows, shorter = list(texts), np.zeros(len(self), np.int64)
        stored = np.diff(utf8_of(self._texts)[1])[rows].tolist()
        for row, size in zip(rows, stored, strict=True):
            shorter[row] = (len(self._edited[row].encode()) if row in self._edited else size) - len(texts[row].encode())
        self._edited |= texts
        return shorter

    def with_texts(self, rows: NDArray[np.int64], texts: pa.Array) -> Batch:
        """Other texts in the languages of these rows."""
        articles = pa.table({"lang": self.articles["lang"].take(rows), "content": texts})
        return Batch(articles, self.kind, self.clean, self.limits)

    def _mask(self, rows: list[int]) -> NDArray[np.bool_]:
        mask = np.zeros(len(self), np.bool_)
        mask[rows] = True
        return mask
