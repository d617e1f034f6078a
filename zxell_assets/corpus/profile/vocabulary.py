"""Each language's words and pairs of words, as hashed counts of the articles that have them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numba import int64, uint64
from numpy.typing import NDArray

from zxell_assets.kernels.columns import Bytes, Offsets, inner_kernel, kernel
from zxell_assets.kernels.intrinsics import prefetch
from zxell_assets.steps.scan.habits import BREAK, WINDOW_WORDS, WINDOWS
from zxell_assets.store.articles import Rows, Selection

type Words = NDArray[np.uint32]
type Samples = Callable[[], Iterator[tuple[slice, Words, Offsets]]]
"""Reads the sampled words again, part by part, with the rows that they are of."""

WORD_COUNTS = ("words", "unknown", "common", "pairs", "known_pairs", "phrases", "echoes")
_WORDS, _UNKNOWN, _COMMON, _PAIRS, _KNOWN_PAIRS, _PHRASES, _ECHOES = range(len(WORD_COUNTS))
# A word in one sample of twenty is part of the language's grammar, or of the beat that all its channels cover.
_COMMON_SHARE, _FEWEST_FOR_COMMON = 0.05, 3
# One story comes in several versions, but hardly in this many.
_FEWEST_ECHOES = 6
_SAMPLE = WINDOWS * (WINDOW_WORDS + 2)
_SLOTS_PER_ENTRY, _MOST_SLOTS = 8, 1 << 26


class Tables(NamedTuple):
    words: NDArray[np.uint16]
    pairs: Bytes
    echoes: Bytes
    """Of some phrases of three words, by channel."""


def count_words(
    samples: Samples, langs: Rows, channels: Rows, reference: Selection, witnesses: Selection
) -> NDArray[np.uint8]:
    """WORD_COUNTS for each article, against the `reference` articles of its language other than itself."""
    entries = int(reference.sum()) * _SAMPLE
    tables = Tables(
        _table(entries // 4, np.uint16), _table(entries, np.uint8), _table(len(langs) * _SAMPLE // 8, np.uint8)
    )
    common = np.maximum(_COMMON_SHARE * np.bincount(langs, reference), _FEWEST_FOR_COMMON).astype(np.int64)
    counts, langs, channels = (
        np.zeros((len(langs), len(WORD_COUNTS)), np.uint8),
        langs.astype(np.int64),
        channels.astype(np.int64),
    )
    for rows, words, offsets in samples():
        _learn(words, offsets, langs[rows], channels[rows], reference[rows], witnesses[rows], tables)
    for rows, words, offsets in samples():
        _look_up(words, offsets, langs[rows], channels[rows], reference[rows], common, tables, counts[rows])
    return counts


def _table[Cell: np.unsignedinteger](entries: int, cell: type[Cell]) -> NDArray[Cell]:
    return np.zeros(min(_MOST_SLOTS, 1 << max(16, (_SLOTS_PER_ENTRY * entries).bit_length())), cell)


@inner_kernel
def _slot(first: np.uint32, second: np.uint32, salt: int, slots: int) -> np.uint64:
    mixed = (uint64(first) << uint64(32) | uint64(second)) + uint64(salt) * uint64(0xD6E8FEB86659FD93)
    slot: np.uint64 = (mixed ^ mixed >> uint64(29)) * uint64(0x9E3779B97F4A7C15) >> uint64(32) & uint64(slots - 1)
    return slot


@inner_kernel
def _echo_slot(words: Words, at: int, channel: int, slots: int) -> int:
    """Of the three words that end at `at`, or -1. One phrase in four is enough to hear an echo."""
    first, second, third = words[at - 2], words[at - 1], words[at]
    if ((first >> 5 ^ second >> 9 ^ third >> 13) & 3 != 0) | (at < 2) | (min(first, second, third) == BREAK):
        return -1
    slot: int = int64(_slot(first, np.uint32(second + 3 * third), channel, slots))
    return slot


@kernel
def _learn(
    words: Words,
    offsets: Offsets,
    langs: Rows,
    channels: Rows,
    reference: Selection,
    witnesses: Selection,
    tables: Tables,
) -> None:
    """Reading all counts before writing any has an article count once, however often it has a word."""
    slots, before = np.empty((3, _SAMPLE), np.uint64), np.empty((3, _SAMPLE), np.int64)
    for row in range(len(langs)):
        own, watched = words[offsets[row] : offsets[row + 1]], 0
        for at in range(len(own) * witnesses[row]):
            slot = _echo_slot(own, at, channels[row], len(tables.echoes))
            if slot >= 0:
                slots[2, watched] = slot
                before[2, watched], watched = tables.echoes[slots[2, watched]], watched + 1
        for at in range(watched):
            tables.echoes[slots[2, at]] = min(before[2, at] + 1, 255)
        learnt = len(own) - 1 if reference[row] else 0
        for at in range(learnt):
            slots[0, at] = _slot(own[at], own[at], langs[row], len(tables.words))
            slots[1, at] = _slot(own[at], own[at + 1], langs[row], len(tables.pairs))
            before[0, at], before[1, at] = tables.words[slots[0, at]], tables.pairs[slots[1, at]]
        for at in range(learnt):
            tables.words[slots[0, at]] = min(before[0, at] + 1, 65_535)
            tables.pairs[slots[1, at]] = min(before[1, at] + 1, 255)


@kernel
def _look_up(
    words: Words,
    offsets: Offsets,
    langs: Rows,
    channels: Rows,
    reference: Selection,
    common: Rows,
    tables: Tables,
    counts: Bytes,
) -> None:
    seen, slots = np.empty(_SAMPLE, np.int64), np.empty(_SAMPLE, np.uint64)
    for row in range(len(langs)):
        own, itself, lang, found = words[offsets[row] : offsets[row + 1]], int(reference[row]), langs[row], counts[row]
        for at in range(len(own) - 1):
            slots[at] = _slot(own[at], own[at + 1], lang, len(tables.pairs))
            prefetch(tables.pairs, slots[at])
        for at in range(len(own)):
            seen[at] = tables.words[_slot(own[at], own[at], lang, len(tables.words))] - itself
        total = unknown = usual = pairs = known_pairs = 0
        was_known = False
        for at in range(len(own) - 1):
            is_word = own[at] != BREAK
            total, unknown, usual = (
                total + is_word,
                unknown + (is_word & (seen[at] <= 0)),
                usual + (is_word & (seen[at] >= common[lang])),
            )
            is_pair, is_known = is_word & (own[at + 1] != BREAK), tables.pairs[slots[at]] > itself
            # Whether two words go together is known only of words that were seen often.
            is_telling = is_pair & (4 * min(seen[at], seen[at + 1]) >= common[lang])
            pairs, known_pairs = pairs + is_telling, known_pairs + (is_telling & is_known)
            slot = _echo_slot(own, at + 1, channels[row], len(tables.echoes))
            if slot >= 0:
                found[_PHRASES] += 1
                found[_ECHOES] += not (is_known and was_known) and tables.echoes[slot] >= _FEWEST_ECHOES
            was_known = is_known
        found[_WORDS], found[_UNKNOWN], found[_COMMON], found[_PAIRS], found[_KNOWN_PAIRS] = (
            total,
            unknown,
            usual,
            pairs,
            known_pairs,
        )
