"""SentencePiece's byte-pair merging, compiled, and done once for each word."""

import numpy as np
import pyarrow as pa
from numba import int64, uint64
from numpy.typing import NDArray

from zxell_assets.kernels.columns import Bytes, Offsets, inner_kernel
from zxell_assets.kernels.intrinsics import load_word, prefetch, store_word
from zxell_assets.tokens.tokenizer.vocabulary import NO_MERGE, Table, Tokens, Vocabulary, joint, merge_of, padded

type Ids = NDArray[np.uint32]

# Merging a word takes time in the square of its length.
LONGEST_WORD = 2048
# A remembered word fills one cache line: three numbers of text, its count of tokens, and four numbers of tokens.
_SLOT_BITS = 20
_REMEMBERED_BYTES = 24
_REMEMBERED_TOKENS = 16
_MASKS = np.array([[255] * size + [0] * (32 - size) for size in range(32)], np.uint8).view(np.uint64).ravel()


class Merger:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        memory = np.zeros((8 << _SLOT_BITS) + 8, np.uint64)
        self._memory = memory[-memory.ctypes.data % 64 // 8 :]

    def encode(self, texts: pa.Array) -> tuple[Tokens, Offsets]:
        """All tokens, and how many each text has: -1, and no tokens, where a word has over LONGEST_WORD bytes."""
        data, offsets = padded(texts)
        tokens, counts = np.empty(len(data), np.uint16), np.empty(len(texts), np.int64)
        ends, scratch = np.empty(LONGEST_WORD + 1, np.int64), np.empty((5, LONGEST_WORD + 32), np.uint32)
        return tokens[: _encode(data, offsets, self._vocabulary, self._memory, ends, scratch, tokens, counts)], counts


@inner_kernel
def _encode(
    data: Bytes,
    offsets: Offsets,
    vocabulary: Vocabulary,
    memory: Table,
    ends: Offsets,
    scratch: Ids,
    tokens: Tokens,
    counts: Offsets,
) -> int:
    filled = 0
    for row in range(len(counts)):
        start, end, first = offsets[row], offsets[row + 1], filled
        while start < end:
            words = _cut(data, start, end, vocabulary.cuts, ends)
            if not words:
                break
            for word in range(words):
                prefetch(memory, _key(data, ends[word - 1] if word else start, ends[word])[3])
            for word in range(words):
                a, b, c, slot = _key(data, start, ends[word])
                fits = ends[word] - start <= _REMEMBERED_BYTES
                line = uint64(slot)
                if fits & (memory[line] == a) & (memory[line + uint64(1)] == b) & (memory[line + uint64(2)] == c):
                    count = int64(load_word(memory, slot + 3))
                    for part in range(_REMEMBERED_TOKENS // 4):
                        store_word(tokens, filled + 4 * part, load_word(memory, slot + 4 + part))
                else:
                    count = _merge(data, start, ends[word], vocabulary, scratch, tokens[filled:])
                    if fits and count <= _REMEMBERED_TOKENS:
                        memory[slot], memory[slot + 1], memory[slot + 2], memory[slot + 3] = a, b, c, count
                        for part in range(_REMEMBERED_TOKENS // 4):
                            memory[slot + 4 + part] = load_word(tokens, filled + 4 * part)
                filled, start = filled + count, ends[word]
        counts[row] = filled - first if start == end else -1
        filled = filled if start == end else first
    return filled


@inner_kernel
def _cut(data: Bytes, start: int, end: int, cuts: Bytes, ends: Offsets) -> int:
    """Fills `ends` for the words within LONGEST_WORD bytes, without a branch that no processor could predict."""
    words, reach = 0, min(end, start + LONGEST_WORD + 1)
    for at in range(start + 1, reach):
        ends[uint64(words)] = at
        words += cuts[joint(data, at)]
    ends[words] = end
    return words + (reach == end)


@inner_kernel
def _key(data: Bytes, start: int, end: int) -> tuple[np.uint64, np.uint64, np.uint64, int]:
    """The word's inverted bytes, none of which is zero in UTF-8, and its place in the memory."""
    masks = uint64(4 * min(end - start, 31))
    a = ~load_word(data, start) & _MASKS[masks]
    b = ~load_word(data, start + 8) & _MASKS[masks + uint64(1)]
    c = ~load_word(data, start + 16) & _MASKS[masks + uint64(2)]
    mixed = (a ^ a >> uint64(32)) * uint64(0x9E3779B97F4A7C15)
    mixed += (b ^ c << uint64(1) ^ b >> uint64(32)) * uint64(0xFF51AFD7ED558CCD)
    return a, b, c, int64(mixed >> uint64(64 - _SLOT_BITS) << uint64(3))


@inner_kernel
def _merge(data: Bytes, start: int, end: int, vocabulary: Vocabulary, scratch: Ids, tokens: Tokens) -> int:
    """Writes one word's tokens, and counts them. Of the merges with the best rank, the leftmost goes first."""
    ids, bids, merged, following, preceding = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    count, table = uint64(_spell(data, start, end, vocabulary, ids)), vocabulary.merges
    one, none = uint64(1), np.uint32(NO_MERGE)

    def bid(at: np.uint64, right: np.uint64) -> None:
        merge = merge_of(table, ids[at], ids[right])
        bids[at], merged[at] = merge & uint64(0xFFFF0000) | at, merge & uint64(0xFFFF)

    # Merged ids are unlinked and not moved, and bids are searched sixteen at a time, so few loops vary in length.
    blocks = (count + uint64(15)) // uint64(16)
    for at in range(uint64(16) * blocks):
        bids[at], following[at], preceding[at + one] = none, at + one, at
    for at in range(count - one):
        bid(uint64(at), at + one)
    while True:
        least = none
        for block in range(blocks):
            for lane in range(16):
                least = min(least, bids[uint64(16) * block + uint64(lane)])
        if least >> 16 == NO_MERGE >> 16:
            break
        best = uint64(least & 0xFFFF)
        gone = following[best]
        right = uint64(following[gone])
        ids[best], following[best], preceding[right], bids[best], bids[gone] = merged[best], right, best, none, none
        if right < count:
            bid(best, right)
        if best:
            bid(uint64(preceding[best]), best)
    written, at = 0, uint64(0)
    while at < count:
        tokens[written], written, at = ids[at], written + 1, uint64(following[at])
    return written


@inner_kernel
def _spell(data: Bytes, at: int, end: int, vocabulary: Vocabulary, ids: Ids) -> int:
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
            ids[count], count = vocabulary.characters[point], count + 1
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
