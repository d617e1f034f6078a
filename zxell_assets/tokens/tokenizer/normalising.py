"""A SentencePiece model's normaliser as a compiled loop. Its rules are a double-array trie in the layout of Darts."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numba import uint64
from numpy.typing import NDArray
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from zxell_assets.kernels.columns import Bytes, Offsets, inner_kernel, kernel, texts_of, utf8_of
from zxell_assets.tokens.tokenizer.vocabulary import Piece

_SPACE = ord(" ")
_NO_RULE = -1
_IS_LEAF, _HAS_LEAF, _IS_FAR = 1 << 31, 1 << 8, 1 << 9


class Rules(NamedTuple):
    units: NDArray[np.int64]
    replacements: Bytes
    """Each ends in a zero."""
    is_plain: NDArray[np.bool_]
    """By a pair of bytes: whether no rule starts there and no space is dropped, as in nearly all of a text."""
    adds_prefix: bool
    joins_spaces: bool


def rules_of(proto: ModelProto) -> Rules | None:
    """None for a model with user-defined symbols, which escape its rules, or with spaces at the ends of words."""
    if proto.trainer_spec.treat_whitespace_as_suffix or any(each.type == Piece.USER_DEFINED for each in proto.pieces):
        return None
    spec = proto.normalizer_spec
    size = int.from_bytes(spec.precompiled_charsmap[:4], "little")
    trie, replacements = spec.precompiled_charsmap[4 : 4 + size], spec.precompiled_charsmap[4 + size :]
    # A trie without rules: no byte leads anywhere.
    units = np.frombuffer(trie, "<u4").astype(np.int64) if trie else np.array([0, *[_IS_LEAF] * 255])
    whitespace = spec.add_dummy_prefix, spec.remove_extra_whitespaces
    return Rules(units, np.frombuffer(replacements, np.uint8), _plain_pairs(units), *whitespace)


def normalised(texts: pa.Array, rules: Rules) -> pa.Array:
    """With plain spaces, where SentencePiece writes its mark."""
    return texts_of(*_normalise(*utf8_of(texts), rules))


@inner_kernel
def _offset(unit: int) -> int:
    return unit >> 10 << ((unit & _IS_FAR) >> 6)


@inner_kernel
def _longest_rule(data: Bytes, at: int, end: int, units: NDArray[np.int64]) -> tuple[int, int]:
    """Where its match ends, and where its replacement starts."""
    node, match_end, replacement = _offset(units[0]), at + 1, _NO_RULE
    while at < end and data[at] and units[node ^ data[at]] & (_IS_LEAF | 0xFF) == data[at]:
        node, at = node ^ data[at], at + 1
        unit = units[node]
        node ^= _offset(unit)
        if unit & _HAS_LEAF:
            match_end, replacement = at, units[node] & (_IS_LEAF - 1)
    return match_end, replacement


@kernel
def _plain_pairs(units: NDArray[np.int64]) -> NDArray[np.bool_]:
    is_plain = np.ones(2**16, np.bool_)
    for first in range(1, 256):
        node = _offset(units[0]) ^ first
        for second in range(256 if units[node] & (_IS_LEAF | 0xFF) == first else 0):
            goes_on = units[node ^ _offset(units[node]) ^ second] & (_IS_LEAF | 0xFF) == second
            is_plain[first << 8 | second] = not (goes_on or units[node] & _HAS_LEAF)
    is_plain[_SPACE << 8 | _SPACE] = False
    return is_plain


@kernel
def _normalise(data: Bytes, offsets: Offsets, rules: Rules) -> tuple[Bytes, Offsets]:
    ends, used = np.zeros(len(offsets), np.int64), 0
    out = np.empty(0, np.uint8)
    for row in range(len(offsets) - 1):
        at, end = offsets[row], offsets[row + 1]
        while True:
            # With room for the rest as it is, and for any one replacement.
            if used + (end - at) + len(rules.replacements) + 1 > len(out):
                out, earlier = np.empty(2 * (used + offsets[-1] - at + len(rules.replacements) + 1), np.uint8), out
                for place in range(used):
                    out[place] = earlier[place]
            if at == offsets[row] < end and rules.adds_prefix:
                out[used], used = _SPACE, used + 1
            at, used = _until_it_grows(data, at, end, out, ends[row], used, rules)
            if at == end:
                break
        while rules.joins_spaces and used > ends[row] and out[used - 1] == _SPACE:
            used -= 1
        ends[row + 1] = used
    return out, ends


@inner_kernel
def _until_it_grows(data: Bytes, at: int, end: int, out: Bytes, start: int, used: int, rules: Rules) -> tuple[int, int]:
    """Goes on with the text that begins at `out[start]`, to its end or a replacement that outgrows its match."""
    is_plain = rules.is_plain
    while at < end:
        follows_space = used == start or out[used - 1] == _SPACE
        last = at if follows_space else end - 1
        while at < last and is_plain[uint64(data[uint64(at)]) << uint64(8) | uint64(data[uint64(at + 1)])]:
            out[uint64(used)] = data[uint64(at)]
            at, used = at + 1, used + 1
        skips_spaces = rules.joins_spaces and (used == start or out[used - 1] == _SPACE)
        match_end, place = _longest_rule(data, at, end, rules.units)
        source, place, stop = (data, at, match_end) if place == _NO_RULE else (rules.replacements, place, _NO_RULE)
        before = used
        while place != stop and (source[place] or stop != _NO_RULE):
            skips_spaces &= source[place] == _SPACE
            out[used], used, place = source[place], used + (not skips_spaces), place + 1
        at, has_grown = match_end, used - before > match_end - at
        if has_grown:
            break
    return at, used
