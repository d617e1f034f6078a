"""A SentencePiece BPE model as tables for compiled loops.

No merge joins two characters that stand side by side in no piece. A text may be cut between all such characters
without changing its tokens, and the stretches between the cuts are called words here.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numba import uint64
from numpy.typing import NDArray
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from zxell_assets.kernels.columns import Bytes, Offsets, inner_kernel, kernel, utf8_of
from zxell_assets.kernels.intrinsics import load_word
from zxell_model.tokenizing import SPACE_MARK

type Tokens = NDArray[np.uint16]
type Table = NDArray[np.uint64]
Piece = ModelProto.SentencePiece

NO_MERGE = 2**32 - 1
_MULTIPLIER = 0x9E3779B97F4A7C15
_WIDE_JOINT_BITS = 19
_PADDING = 32
_FREE = np.uint64(2**64 - 1)


class Vocabulary(NamedTuple):
    cuts: Bytes
    """By `joint`: whether no piece has these two characters side by side."""
    characters: NDArray[np.int32]
    """The id of each code point, or -1."""
    byte_ids: Tokens
    merges: Table
    """A hash table. Each entry is the left id, the right id, the merge's rank and the merged id."""
    symbols: Bytes
    symbol_places: Offsets
    """The start, end and id of each user-defined symbol, the longest first."""
    opens_symbol: NDArray[np.bool_]


def vocabulary_of(proto: ModelProto) -> Vocabulary | None:
    """None where merges alone do not describe the model. They do for any that was trained as BPE with byte fallback."""
    ids: dict[int, dict[str, int]] = {kind: {} for kind in Piece.Type.values()}
    for number, piece in enumerate(proto.pieces):
        ids[piece.type][piece.piece] = number
    normal, symbols, spec = ids[Piece.NORMAL], ids[Piece.USER_DEFINED], proto.trainer_spec
    if (
        not (spec.model_type == spec.BPE and spec.byte_fallback and proto.normalizer_spec.escape_whitespaces)
        or ids[Piece.UNUSED]
        or SPACE_MARK not in normal
        or " " in "".join([*normal, *symbols])
        or not set("".join(normal)) <= normal.keys() | symbols.keys()
        or any(len(text) == 1 for text in (*ids[Piece.CONTROL], *ids[Piece.UNKNOWN]))
    ):
        return None

    characters = np.full(0x110000, -1, np.int32)
    for text in (text for text in normal if len(text) == 1):
        characters[ord(text)] = normal[text]
    characters[ord(" ")] = normal[SPACE_MARK]
    byte_ids = np.array([ids[Piece.BYTE][f"<0x{byte:02X}>"] for byte in range(256)], np.uint16)
    ranks = np.unique([-piece.score for piece in proto.pieces], return_inverse=True)[1].tolist()
    merges = [
        (normal[text[:cut]] << 16 | normal[text[cut:]]) << 32 | ranks[number] << 16 | number
        for text, number in normal.items()
        for cut in range(1, len(text))
        if text[:cut] in normal and text[cut:] in normal
    ]
    longest_first = sorted(symbols, key=len, reverse=True)
    data, offsets = padded(pa.array(longest_first, pa.large_string()))
    places = np.column_stack([offsets[:-1], offsets[1:], [symbols[text] for text in longest_first]]).astype(np.int64)
    opens_symbol = np.bincount(data[offsets[:-1]], minlength=256) > 0
    table = _hash_table(np.array(merges, np.uint64))
    return Vocabulary(_cuts([*normal, *symbols]), characters, byte_ids, table, data, places, opens_symbol)


def padded(texts: pa.Array) -> tuple[Bytes, Offsets]:
    """With room on both sides to read whole numbers."""
    data, offsets = utf8_of(texts)
    return np.pad(data[offsets[0] : offsets[-1]], _PADDING), offsets + (_PADDING - offsets[0])


def _cuts(pieces: list[str]) -> Bytes:
    cuts = np.ones(2**16 + 2**_WIDE_JOINT_BITS, np.uint8)
    cuts[: 2**16].reshape(256, 256)[:, 0x80:0xC0] = 0  # inside a character
    # A text may spell a space either way.
    spellings = [*pieces, *(piece.replace(SPACE_MARK, " ") for piece in pieces), f"{SPACE_MARK} {SPACE_MARK}"]
    _join(*padded(pa.array(spellings, pa.large_string())), cuts)
    return cuts


@inner_kernel
def joint(data: Bytes, at: int) -> np.uint64:
    """Stands for the characters before and at `at`. Pairs that share a number only cost a cut."""
    before, byte = uint64(data[uint64(at - 1)]), uint64(data[uint64(at)])
    number: np.uint64 = before << uint64(8) | byte
    if byte >= 0xE0:
        around = load_word(data, at - 2) & uint64(0xFFFFFFFF00 if before < 0x80 else 0xFFFFFFFFFF)
        number = uint64(2**16) + (around * uint64(_MULTIPLIER) >> uint64(64 - _WIDE_JOINT_BITS))
    return number


@inner_kernel
def _join(data: Bytes, offsets: Offsets, cuts: Bytes) -> None:
    for piece in range(len(offsets) - 1):
        for at in range(offsets[piece] + 1, offsets[piece + 1]):
            cuts[joint(data, at)] = 0


@inner_kernel
def merge_of(table: Table, left: np.uint32, right: np.uint32) -> np.uint32:
    """The rank and the merged id, or NO_MERGE."""
    pair = uint64(left) << uint64(16) | uint64(right)
    place = _home(table, pair)
    # Most searches end at the first two places, and no processor can predict at which.
    while True:
        first, second = table[place], table[place + uint64(1)]
        entry = first if first >> uint64(32) == pair else second
        is_found = entry >> uint64(32) == pair
        if is_found | (second == _FREE):
            return np.uint32(entry | uint64(is_found) - uint64(1))
        place = place + uint64(2) & uint64(len(table) - 1)


@inner_kernel
def _home(table: Table, pair: np.uint64) -> np.uint64:
    place: np.uint64 = pair * uint64(_MULTIPLIER) >> uint64(40) & uint64(len(table) - 2)
    return place


@kernel
def _hash_table(merges: Table) -> Table:
    size = 16
    while size < 2 * len(merges):
        size *= 2
    table = np.full(size, _FREE, np.uint64)
    for merge in merges:
        place = _home(table, merge >> uint64(32))
        while table[place] != _FREE:
            place = place + uint64(1) & uint64(size - 1)
        table[place] = merge
    return table
