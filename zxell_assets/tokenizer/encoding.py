"""SentencePiece's ids, from a faster encoder wherever it is known to give the same."""

from functools import lru_cache

import awkward as ak
import gigatoken
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from zxell_assets.kernels import Offsets, kernel, utf8_of
from zxell_model.errors import BadInput
from zxell_model.shard_format import TOKEN

Tokens = NDArray[np.uint16]

_CHECKED_TEXTS = 6
_LONGEST_CHECKED = 20_000
_Piece = ModelProto.SentencePiece


class Encoder:
    """The fast encoder only merges. Its normaliser and its special tokens differ from SentencePiece's, and are off."""

    def __init__(self, model: bytes) -> None:
        self.reference = SentencePieceProcessor.from_proto(model)
        self.eos: int = self.reference.eos_id()
        proto = ModelProto.FromString(model)
        rules = proto.normalizer_spec
        has_symbols = any(piece.type == _Piece.USER_DEFINED for piece in proto.pieces)
        self._normalises = bool(rules.precompiled_charsmap or rules.remove_extra_whitespaces or has_symbols)
        self._fast = _merger(proto, normalised=self._normalises) if _merges_alike(proto) else None

    def encode(self, texts: pa.Array) -> tuple[Tokens, Offsets]:
        """All tokens, without EOS, and how many each text has."""
        tokens, counts = self._encode_checked(texts) if self._fast and len(texts) else self._encode_slowly(texts)
        if (tokens == self.eos).any():
            raise BadInput(
                "tokenizer.model can produce its EOS id from plain text, so articles could not be told apart."
            )
        return tokens, counts

    def _encode_checked(self, texts: pa.Array) -> tuple[Tokens, Offsets]:
        """One disagreement in a sample, as after a library's upgrade, sends the whole batch to SentencePiece."""
        assert self._fast
        data, offsets = utf8_of(self._normalised(texts) if self._normalises else texts)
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

    def _normalised(self, texts: pa.Array) -> pa.Array:
        return pa.array(map(self.reference.normalize, texts.cast(pa.large_binary()).to_pylist()), pa.large_binary())

    def _encode_slowly(self, texts: pa.Array) -> tuple[Tokens, Offsets]:
        encoded = [np.array(self.reference.encode(text), TOKEN) for text in texts.to_pylist()]
        return np.concatenate([np.empty(0, TOKEN), *encoded]), np.array([len(ids) for ids in encoded], np.int64)


def _merges_alike(proto: ModelProto) -> bool:
    """Whether a ranked list of merges describes the model. Every trained BPE model passes; an edited one may not."""
    normal = {piece.piece: piece.score for piece in proto.pieces if piece.type == _Piece.NORMAL}
    scores = [score for text, score in normal.items() if len(text) > 1]
    return (
        len(set(scores)) == len(scores)
        and set("".join(normal)) <= normal.keys()
        and not any(piece.type == _Piece.UNUSED for piece in proto.pieces)
        and not any(piece.type in (_Piece.CONTROL, _Piece.UNKNOWN) and len(piece.piece) == 1 for piece in proto.pieces)
    )


def _merger(proto: ModelProto, *, normalised: bool) -> gigatoken.Tokenizer | None:
    """Changes `proto`."""
    for number, piece in enumerate(proto.pieces):
        if piece.type in (_Piece.CONTROL, _Piece.UNKNOWN):
            # Spaces are escaped before merging, so no text can spell this name, as it can `</s>`.
            piece.piece = f" {number} "
            if piece.type == _Piece.UNKNOWN:
                proto.trainer_spec.unk_piece = piece.piece
            piece.type = _Piece.NORMAL
    if normalised:
        rules = proto.normalizer_spec
        rules.precompiled_charsmap, rules.remove_extra_whitespaces, rules.add_dummy_prefix = b"", False, False
    try:
        return gigatoken.Tokenizer.from_sentencepiece(proto.SerializeToString())
    except (ValueError, NotImplementedError, RuntimeError):
        return None  # It takes BPE models with byte fallback only.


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
