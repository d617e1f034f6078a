"""SentencePiece's ids, from a faster encoder wherever it is known to give the same."""

from functools import lru_cache

import awkward as ak
import gigatoken
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from zxell_assets.kernels import Offsets, kernel, utf8_of
from zxell_model.errors import BadInput
from zxell_model.shard_format import TOKEN

Tokens = NDArray[np.uint16]

# Under a normaliser the two encoders differ on characters that combine, vanish or expand.
_NORMALISED_APART = r"[\pM\p{Cf}\p{Cc}\x{FF61}-\x{FFDC}\x{1100}-\x{11FF}\x{3130}-\x{318F}\x{3200}-\x{327F}\x{FFFD}]"
_CHECKED_TEXTS = 6
_LONGEST_CHECKED = 20_000


class Encoder:
    def __init__(self, model: bytes) -> None:
        self.reference = SentencePieceProcessor.from_proto(model)
        self.eos: int = self.reference.eos_id()
        self._normalises = "ｶﬁ" not in self.reference.normalize("ｶﬁ")
        self._special = [
            self.reference.id_to_piece(number)
            for number in range(self.reference.get_piece_size())
            if self.reference.is_control(number) or self.reference.is_unknown(number)
        ]
        try:
            self._fast: gigatoken.Tokenizer | None = gigatoken.Tokenizer.from_sentencepiece(model)
        except (ValueError, NotImplementedError, RuntimeError):
            self._fast = None  # It takes BPE models with byte fallback only.

    def encode(self, texts: pa.Array) -> tuple[Tokens, Offsets]:
        """All tokens, without EOS, and how many each text has."""
        is_fast = ~self._needs_reference(texts)
        groups = [(~is_fast, self._encode_slowly(texts.filter(~is_fast)))]
        if is_fast.any():
            groups.append((is_fast, self._encode_checked(texts if is_fast.all() else texts.filter(is_fast))))
        tokens, counts = groups[-1][1] if is_fast.all() else interleave(len(texts), groups)
        if (tokens == self.eos).any():
            raise BadInput(
                "tokenizer.model can produce its EOS id from plain text, so articles could not be told apart."
            )
        return tokens, counts

    def _needs_reference(self, texts: pa.Array) -> NDArray[np.bool_]:
        """The fast encoder reads a literal `</s>` as the EOS."""
        needed = np.full(len(texts), self._fast is None)
        data, offsets = utf8_of(texts)
        for opening in {piece.encode()[0] for piece in self._special}:
            places = offsets[0] + np.flatnonzero(data[offsets[0] : offsets[-1]] == opening)
            rows = np.unique(np.searchsorted(offsets, places, side="right") - 1)
            needed[rows] |= [
                any(piece in text for piece in self._special) for text in texts.take(rows).tolist()
            ] or False
        if self._normalises:
            without_newlines = pc.replace_substring(texts, "\n", " ")
            pattern = _NORMALISED_APART + r"|[＜﹤]"
            needed |= np.array(pc.match_substring_regex(without_newlines, pattern), np.bool_)
        return needed

    def _encode_checked(self, texts: pa.Array) -> tuple[Tokens, Offsets]:
        """One disagreement in a sample, as after a library's upgrade, sends the whole batch to SentencePiece."""
        assert self._fast
        data, offsets = utf8_of(texts)
        content = ak.contents.NumpyArray(data, parameters={"__array__": "byte"})
        strings = ak.contents.ListOffsetArray(
            ak.index.Index64(offsets), content, parameters={"__array__": "bytestring"}
        )
        encoded = self._fast.encode_batch(ak.Array(strings), parallel=False).layout
        tokens, ends = np.asarray(encoded.content.data).astype(TOKEN), np.asarray(encoded.offsets, np.int64)
        short = np.flatnonzero(np.diff(offsets) <= _LONGEST_CHECKED)
        for row in short[:: len(short) // _CHECKED_TEXTS + 1].tolist():
            if tokens[ends[row] : ends[row + 1]].tolist() != self.reference.encode(texts[row].as_py()):
                return self._encode_slowly(texts)
        return tokens, np.diff(ends)

    def _encode_slowly(self, texts: pa.Array) -> tuple[Tokens, Offsets]:
        encoded = [np.array(self.reference.encode(text), TOKEN) for text in texts.to_pylist()]
        return np.concatenate([np.empty(0, TOKEN), *encoded]), np.array([len(ids) for ids in encoded], np.int64)


@lru_cache(maxsize=1)
def encoder_for(model: bytes) -> Encoder:
    """Kept between tasks: the fast encoder remembers the words that it has seen."""
    return Encoder(model)


def interleave(texts: int, groups: list[tuple[NDArray[np.bool_], tuple[Tokens, Offsets]]]) -> tuple[Tokens, Offsets]:
    """Puts back in order the tokens of texts that were encoded in groups."""
    counts = np.zeros(texts, np.int64)
    for members, (_, own_counts) in groups:
        counts[members] = own_counts
    tokens, starts = np.empty(counts.sum(), TOKEN), np.cumsum(counts) - counts
    for members, (own_tokens, own_counts) in groups:
        copy_runs(own_tokens, np.cumsum(own_counts) - own_counts, own_counts, tokens, starts[members])
    return tokens, counts


@kernel
def copy_runs(source: Tokens, starts: Offsets, counts: Offsets, target: Tokens, places: Offsets) -> None:
    for run in range(len(counts)):
        origin, destination = source[starts[run] :], target[places[run] :]
        for at in range(counts[run]):
            destination[at] = origin[at]
