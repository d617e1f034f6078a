"""SentencePiece's ids, from a faster encoder wherever it is known to give the same."""

from functools import lru_cache
from itertools import batched

import numpy as np
import pyarrow as pa
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from zxell_assets.kernels.columns import Offsets, holding, kernel
from zxell_assets.tokens.tokenizer.merging import Merger
from zxell_assets.tokens.tokenizer.normalising import normalised, rules_of
from zxell_assets.tokens.tokenizer.vocabulary import Piece, Tokens, vocabulary_of
from zxell_model.errors import BadInput
from zxell_model.json_tokenizer import JsonTokenizer
from zxell_model.shard_format import TOKEN, token_type
from zxell_model.tokenizing import SPACE_MARK, encode, open_tokenizer

_TEXTS_AT_ONCE = 256
_CHECKED_TEXTS = 6
_MOST_CHECKED_TOKENS = 5_000


class Encoder:
    """The fast encoder only merges. SentencePiece takes the texts that it leaves, and checks a sample."""

    def __init__(self, model: bytes) -> None:
        self.reference = open_tokenizer(model)
        self.eos: int = self.reference.eos_id()
        self.dtype, self._merger = token_type(self.reference.get_piece_size()), None
        if isinstance(self.reference, JsonTokenizer):
            return
        proto = ModelProto.FromString(model)
        rules = proto.normalizer_spec
        self._normalises = bool(
            rules.precompiled_charsmap
            or rules.remove_extra_whitespaces
            or rules.add_dummy_prefix
            or any(piece.type == Piece.USER_DEFINED for piece in proto.pieces)
        )
        self._rules = rules_of(proto) if self._normalises else None
        if self.dtype == TOKEN and (vocabulary := vocabulary_of(proto)):
            self._merger = Merger(vocabulary)

    def encode(self, texts: pa.Array) -> tuple[Tokens, Offsets]:
        """All tokens, without EOS, and how many each text has."""
        tokens, counts = self._encode_checked(texts) if self._merger and len(texts) else self._encode_slowly(texts)
        if (tokens == self.eos).any():
            raise BadInput(
                "tokenizer.model can produce its EOS id from plain text, so articles could not be told apart."
            )
        return tokens, counts

    def _encode_checked(self, texts: pa.Array) -> tuple[Tokens, Offsets]:
        """One disagreement in a sample, as after a library's upgrade, sends the whole batch to SentencePiece."""
        assert self._merger
        tokens, counts = self._merger.encode(self._normalised(texts) if self._normalises else texts)
        if (has_mark := holding(texts, SPACE_MARK.encode())).any():
            tokens, counts[has_mark] = tokens[np.repeat(~has_mark, np.maximum(counts, 0))], -1
        if (is_left := counts < 0).any():
            left_tokens, left_counts = self._encode_slowly(texts.filter(is_left))
            tokens = np.insert(tokens, np.repeat(np.cumsum(counts * ~is_left)[is_left], left_counts), left_tokens)
            counts[is_left] = left_counts
        starts, short = np.cumsum(counts) - counts, np.flatnonzero(counts <= _MOST_CHECKED_TOKENS)
        for row in short[:: len(short) // _CHECKED_TEXTS + 1].tolist():
            if tokens[starts[row] :][: counts[row]].tolist() != encode(self.reference, texts[row].as_py()):
                return self._encode_slowly(texts)
        return tokens, counts

    def _normalised(self, texts: pa.Array) -> pa.Array:
        if self._rules:
            return normalised(texts, self._rules)
        assert not isinstance(self.reference, JsonTokenizer)
        each = map(self.reference.normalize, texts.cast(pa.large_binary()).to_pylist())
        return pa.array(each, pa.large_binary()).view(pa.large_string())

    def _encode_slowly(self, texts: pa.Array) -> tuple[Tokens, Offsets]:
        if isinstance(self.reference, JsonTokenizer):
            encoded = (
                ids
                for some in batched(texts.to_pylist(), _TEXTS_AT_ONCE, strict=False)
                for ids in self.reference.encode(list(some))
            )
        else:
            encoded = (encode(self.reference, text) for text in texts.to_pylist())
        arrays = [np.array(ids, self.dtype) for ids in encoded]
        return np.concatenate([np.empty(0, self.dtype), *arrays]), np.array(list(map(len, arrays)), np.int64)


@lru_cache(maxsize=1)
def encoder_for(model: bytes) -> Encoder:
    """Kept between tasks: the fast encoder remembers the words that it has seen."""
    return Encoder(model)


@kernel
def copy_runs(source: Tokens, starts: Offsets, counts: Offsets, target: Tokens, places: Offsets) -> None:
    for run in range(len(counts)):
        origin, destination = source[starts[run] :], target[places[run] :]
        for at in range(counts[run]):
            destination[at] = origin[at]
