"""What the web filters judge: a page's text without its preformatted blocks, which follow no rule of prose."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from zxell_assets.kernels.hashing import combine, hash_texts
from zxell_assets.steps.batch import Batch
from zxell_assets.steps.scan.words import Words, words_of
from zxell_assets.steps.step import Finding

SENTENCE_END = r"[.!?。！？।॥؟۔።։]"
"""For RE2."""
# These scripts end a sentence with a space, or with a mark of their own that pages use freely.
_WITHOUT_FULL_STOPS = r"[\p{Thai}\p{Lao}\p{Tibetan}\p{Khmer}\p{Myanmar}]{8}"


class Flowing:
    def __init__(self, batch: Batch) -> None:
        self.texts = batch.texts
        self.has_listing = np.zeros(len(batch), np.bool_)
        self.has_listing[list(batch.preformatted)] = True
        if batch.preformatted:
            rest = []
            for row, text in batch.strings(self.has_listing):
                for block in batch.preformatted[row]:
                    text = text.replace(block, "", 1)
                rest.append("\n".join(filter(None, text.split("\n"))))
            self.texts = pc.replace_with_mask(self.texts, self.has_listing, pa.array(rest, pa.large_string()))
        self.characters = np.maximum(pc.utf8_length(self.texts).to_numpy(), 1)

    @cached_property
    def words(self) -> Words:
        return words_of(self.texts)

    @cached_property
    def lines(self) -> Words:
        lists = pc.split_pattern(self.texts, "\n")
        return self.words._replace(
            texts=lists.values, hashes=hash_texts(lists.values), offsets=np.array(lists.offsets, np.int64)
        )

    @cached_property
    def is_repeated_line(self) -> NDArray[np.bool_]:
        owners = np.repeat(np.arange(len(self.texts), dtype=np.uint64), np.diff(self.lines.offsets))
        found = np.ones(len(owners), np.bool_)
        found[np.unique(combine(self.lines.hashes, owners), return_index=True)[1]] = False
        return found

    @cached_property
    def repeated_line_share(self) -> NDArray[np.float64]:
        """Of the characters."""
        repeated = self.lines.total(pc.utf8_length(self.lines.texts).to_numpy() * self.is_repeated_line)
        return np.asarray(repeated / self.characters)

    @cached_property
    def has_full_stops(self) -> NDArray[np.bool_]:
        return ~np.asarray(pc.match_substring_regex(self.texts, _WITHOUT_FULL_STOPS))

    def share_of_lines(self, which: pa.Array | NDArray[np.bool_]) -> NDArray[np.float64]:
        return self.lines.total(which) / np.diff(self.lines.offsets)

    def findings(self, rules: dict[str, NDArray[np.bool_]]) -> Iterator[Finding]:
        has_prose = np.asarray(pc.binary_length(self.texts)) > 0
        for reason, fails in rules.items():
            yield from (Finding(row, reason) for row in np.flatnonzero(fails & has_prose).tolist())


def flowing_of(batch: Batch) -> Flowing:
    return batch.shared(Flowing)
