"""SentencePiece's byte-pair merging, compiled, and done once for each word.

No merge joins two characters that stand side by side in no piece. A text is cut between all such characters, which
changes none of its tokens, and the stretches between the cuts are called words here.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numba import int64, uint64
from numpy.typing import NDArray
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from zxell_assets.intrinsics import load_word, prefetch, store_word
from zxell_assets.kernels import Bytes, Offsets, inner_kernel, kernel, utf8_of

Tokens = NDArray[np.uint16]
Words = NDArray[np.uint64]
Piece = ModelProto.SentencePiece

SPACE_MARK = "\u2581"
# Merging a word takes time in the square of its length.
LONGEST_WORD = 2048
_MULTIPLIER = 0x9E3779B97F4A7C15
_PADDING = 32
_WIDE_JOINT_BITS = 19
_NO_MERGE = 2**32 - 1
# A remembered word fills one cache line: three numbers of text, its count of tokens, and four numbers of tokens.
_SLOT_BITS = 20
_REMEMBERED_BYTES = 24
_REMEMBERED_TOKENS = 16
_MASKS = np.array([[255] * size + [0] * (32 - size) for size in range(32)], np.uint8).view(np.uint64).ravel()


class Vocabulary(NamedTuple):
    cuts: Bytes
    """By `_joint`: whether no piece has these two characters side by side."""
    characters: NDArray[np.int32]
    """The id of each code point, or -1."""
    byte_ids: Tokens
    merges: Words
    """A hash table. Each entry is the left id, the right id, the merge's rank and the merged id."""
    symbols: Bytes
    symbol_places: Offsets
    """The start, end and id of each user-defined symbol, the longest first."""
    opens_symbol: Bytes


class Merger:
    def __init__(self, proto: ModelProto) -> None:
        self._vocabulary = _vocabulary_of(proto)
        memory = np.zeros(8 << _SLOT_BITS | 8, np.uint64)
        self._memory = memory[-memory.ctypes.data % 64 // 8 :]

    def encode(self, texts: pa.Array) -> tuple[Tokens, Offsets]:
        """All tokens, and how many each text has: -1, and no tokens, where it holds a word over LONGEST_WORD bytes."""
        data, offsets = _padded(texts)
        counts, ends = np.empty(len(texts), np.int64), np.empty(LONGEST_WORD + 1, np.int64)
        tokens, scratch = np.empty(len(data) + _PADDING, np.uint16), np.empty((2, LONGEST_WORD + 1), np.uint32)
        return tokens[: _encode(data, offsets, self._vocabulary, self._memory, ends, scratch, tokens, counts)], counts


def can_merge(proto: ModelProto) -> bool:
    """Every trained BPE model with byte fallback passes; an edited one may not."""
    kinds = [(piece.piece, piece.type) for piece in proto.pieces]
    letters = {text for text, kind in kinds if len(text) == 1 and kind in (Piece.NORMAL, Piece.USER_DEFINED)}
    spelt = "".join(text for text, kind in kinds if kind == Piece.NORMAL)
    return (
        proto.trainer_spec.model_type == proto.trainer_spec.BPE
        and proto.trainer_spec.byte_fallback
        and proto.normalizer_spec.escape_whitespaces
        and {SPACE_MARK, *spelt} <= letters
        and not any(" " in text for text, kind in kinds if kind in (Piece.NORMAL, Piece.USER_DEFINED))
        and not any(
            kind == Piece.UNUSED or (kind in (Piece.CONTROL, Piece.UNKNOWN) and len(text) == 1) for text, kind in kinds
        )
    )


def _vocabulary_of(proto: ModelProto) -> Vocabulary:
    ids: dict[int, dict[str, int]] = {kind: {} for kind in Piece.Type.values()}
    for number, piece in enumerate(proto.pieces):
        ids[piece.type][piece.piece] = number
    normal, symbols = ids[Piece.NORMAL], ids[Piece.USER_DEFINED]

    characters = np.full(0x110000, -1, np.int32)
    for text in (text for text in normal if len(text) == 1):
        characters[ord(text)] = normal[text]
    characters[ord(" ")] = characters[ord(SPACE_MARK)]
    ranks = np.unique([-piece.score for piece in proto.pieces], return_inverse=True)[1].tolist()
    merges = [
        (left << 16 | right) << 32 | ranks[number] << 16 | number
        for text, number in normal.items()
        for cut in range(1, len(text))
        if (left := normal.get(text[:cut])) is not None and (right := normal.get(text[cut:])) is not None
    ]

    cuts = np.ones(2**16 + 2**_WIDE_JOINT_BITS, np.uint8)
    cuts[: 2**16].reshape(256, 256)[:, 0x80:0xC0] = 0
    pieces = [*normal, *symbols, f"{SPACE_MARK} {SPACE_MARK}"]
    _join(*_padded(pa.array(pieces + [text.replace(SPACE_MARK, " ") for text in pieces], pa.large_string())), cuts)

    longest_first = sorted(symbols, key=len, reverse=True)
    data, offsets = _padded(pa.array(longest_first, pa.large_string()))
    places = np.column_stack([offsets[:-1], offsets[1:], [symbols[text] for text in longest_first]]).astype(np.int64)
    opens_symbol = np.bincount(data[offsets[:-1]], minlength=256).astype(np.bool_).view(np.uint8)
    byte_ids = np.array([ids[Piece.BYTE][f"<0x{byte:02X}>"] for byte in range(256)], np.uint16)
    return Vocabulary(cuts, characters, byte_ids, _hash_table(np.array(merges, np.uint64)), data, places, opens_symbol)


def _padded(texts: pa.Array) -> tuple[Bytes, Offsets]:
    """With room on both sides to read whole numbers."""
    data, offsets = utf8_of(texts)
    return np.pad(data[offsets[0] : offsets[-1]], _PADDING), offsets + (_PADDING - offsets[0])


@inner_kernel
def _joint(data: Bytes, at: int) -> np.uint64:
    """Stands for the characters before and at `at`. Pairs that share a number only cost a cut."""
    before, byte = uint64(data[uint64(at - 1)]), uint64(data[uint64(at)])
    joint: np.uint64 = before << uint64(8) | byte
    if byte >= 0xE0:
        around = load_word(data, at - 2) & uint64(0xFFFFFFFF00 if before < 0x80 else 0xFFFFFFFFFF)
        joint = uint64(2**16) + (around * uint64(_MULTIPLIER) >> uint64(64 - _WIDE_JOINT_BITS))
    return joint


@inner_kernel
def _join(data: Bytes, offsets: Offsets, cuts: Bytes) -> None:
    for piece in range(len(offsets) - 1):
        for at in range(offsets[piece] + 1, offsets[piece + 1]):
            cuts[_joint(data, at)] = 0


@inner_kernel
def _place_of(table: Words, pair: np.uint64) -> np.uint64:
    mask = uint64(len(table) - 1)
    place: np.uint64 = pair * uint64(_MULTIPLIER) >> uint64(40) & mask
    while table[place] != 0 and table[place] >> uint64(32) != pair:
        place = place + uint64(1) & mask
    return place


@kernel
def _hash_table(merges: Words) -> Words:
    size = 16
    while size < 3 * len(merges):
        size *= 2
    table = np.zeros(size, np.uint64)
    for merge in merges:
        table[_place_of(table, merge >> uint64(32))] = merge
    return table


@inner_kernel
def _merge_of(table: Words, left: int, right: int) -> np.uint32:
    entry = table[_place_of(table, uint64(left) << uint64(16) | uint64(right))]
    return np.uint32(entry) if entry else np.uint32(_NO_MERGE)


@inner_kernel
def _spell(data: Bytes, at: int, end: int, vocabulary: Vocabulary, ids: NDArray[np.uint32]) -> int:
    """The word as single characters. Symbols and bytes are halves of no merge, so they stay as they are."""
    count = 0
    while at < end:
        lead = int64(data[at])
        symbol = _symbol_at(data, at, end, vocabulary) if vocabulary.opens_symbol[lead] else -1
        if symbol >= 0:
            places = vocabulary.symbol_places
            ids[count], at, count = places[symbol, 2], at + places[symbol, 1] - places[symbol, 0], count + 1
            continue
        width = 1 + (lead >= 0x80) + (lead >= 0xE0) + (lead >= 0xF0)
        point = lead if width == 1 else lead & 0x7F >> width
        for place in range(at + 1, at + width):
            point = point << 6 | data[place] & 0x3F
        if vocabulary.characters[point] >= 0:
            ids[count] = vocabulary.characters[point]
            count += 1
        else:
            for place in range(at, at + width):
                ids[count], count = vocabulary.byte_ids[data[place]], count + 1
        at += width
    return count


@inner_kernel
def _symbol_at(data: Bytes, at: int, end: int, vocabulary: Vocabulary) -> int:
    for symbol in range(len(vocabulary.symbol_places)):
        first, last, place = vocabulary.symbol_places[symbol, 0], vocabulary.symbol_places[symbol, 1], at
        while first < last and place < end and vocabulary.symbols[first] == data[place]:
            first, place = first + 1, place + 1
        if first == last:
            return symbol
    return -1


@inner_kernel
def _merge(
    data: Bytes, start: int, end: int, vocabulary: Vocabulary, scratch: NDArray[np.uint32], tokens: Tokens, filled: int
) -> int:
    """Writes one word's tokens and counts them. Of merges with the best rank, the leftmost goes first."""
    ids, merges, table = scratch[0], scratch[1], vocabulary.merges
    count = _spell(data, start, end, vocabulary, ids)
    for at in range(count - 1):
        merges[at] = _merge_of(table, ids[at], ids[at + 1])
    while True:
        least = uint64(_NO_MERGE >> 16 << 16)
        for at in range(count - 1):
            least = min(least, uint64(merges[at]) >> uint64(16) << uint64(16) | uint64(at))
        if least >> uint64(16) == _NO_MERGE >> 16:
            break
        best = int64(least & uint64(0xFFFF))
        ids[best], count = merges[best] & 0xFFFF, count - 1
        for at in range(best + 1, count):
            ids[at], merges[at] = ids[at + 1], merges[at + 1]
        for at in range(max(0, best - 1), min(best + 1, count - 1)):
            merges[at] = _merge_of(table, ids[at], ids[at + 1])
    for at in range(count):
        tokens[filled + at] = ids[at]
    return count


@inner_kernel
def _key(data: Bytes, start: int, end: int) -> tuple[np.uint64, np.uint64, np.uint64, int]:
    """The word's inverted bytes, none of which is zero in UTF-8, and its place in the memory."""
    masks = uint64(4 * min(end - start, 31))
    a = ~load_word(data, start) & _MASKS[masks]
    b = ~load_word(data, start + 8) & _MASKS[masks + uint64(1)]
    c = ~load_word(data, start + 16) & _MASKS[masks + uint64(2)]
    mixed = (a ^ a >> uint64(32)) * uint64(_MULTIPLIER) + (b ^ c << uint64(1) ^ b >> uint64(32)) * uint64(
        0xFF51AFD7ED558CCD
    )
    return a, b, c, int64(mixed >> uint64(64 - _SLOT_BITS) << uint64(3))


@inner_kernel
def _encode(
    data: Bytes,
    offsets: Offsets,
    vocabulary: Vocabulary,
    memory: Words,
    ends: Offsets,
    scratch: NDArray[np.uint32],
    tokens: Tokens,
    counts: Offsets,
) -> int:
    filled, cuts = 0, vocabulary.cuts
    for row in range(len(counts)):
        start, end, first = offsets[row], offsets[row + 1], filled
        while start < end:
            # No branch on the end of a word, which no processor can predict.
            words, reach = uint64(0), min(end, start + LONGEST_WORD + 1)
            for at in range(start + 1, reach):
                ends[words] = at
                words += uint64(cuts[_joint(data, at)])
            ends[words] = end
            words += uint64(reach == end)
            if not words:
                break
            previous = start
            for word in range(words):
                prefetch(memory, _key(data, previous, ends[word])[3])
                previous = ends[word]
            for word in range(words):
                a, b, c, slot = _key(data, start, ends[word])
                fits = ends[word] - start <= _REMEMBERED_BYTES
                if (
                    fits
                    & (load_word(memory, slot) == a)
                    & (load_word(memory, slot + 1) == b)
                    & (load_word(memory, slot + 2) == c)
                ):
                    for part in range(4):
                        store_word(tokens, filled + 4 * part, load_word(memory, slot + 4 + part))
                    count = int64(load_word(memory, slot + 3))
                else:
                    count = _merge(data, start, ends[word], vocabulary, scratch, tokens, filled)
                    if fits and count <= _REMEMBERED_TOKENS:
                        memory[slot], memory[slot + 1], memory[slot + 2], memory[slot + 3] = a, b, c, count
                        for part in range(4):
                            memory[slot + 4 + part] = load_word(tokens, filled + 4 * part)
                filled, start = filled + count, ends[word]
        counts[row] = filled - first if start == end else -1
        filled = filled if start == end else first
    return filled
