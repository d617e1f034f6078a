"""Each language's words and pairs of words, as hashed counts of the articles that have them."""

from typing import NamedTuple

import numpy as np
from numba import uint64
from numpy.typing import NDArray

from zxell_assets.corpus.profile.samples import Samples, on_all_cores
from zxell_assets.kernels.columns import Bytes, Offsets, inner_kernel, kernel
from zxell_assets.kernels.intrinsics import prefetch
from zxell_assets.steps.scan.habits import BREAK, PLAIN, WINDOW_WORDS, WINDOWS
from zxell_assets.store.articles import Rows, Selection

type Words = NDArray[np.uint32]

WORD_COUNTS = (
    "words",
    "unknown",
    "plain",
    "unknown_plain",
    "common",
    "pairs",
    "known_pairs",
    "neighbours",
    "known_neighbours",
    "said_again",
    "phrases",
    "echoes",
)
# A word in one sample of twenty is part of the language's grammar, or of the beat that all its channels cover.
_COMMON_SHARE, _FEWEST_FOR_COMMON = 0.05, 3
# One story comes in several versions, but hardly in this many.
_FEWEST_ECHOES = 6
_COMMON_OVER_FREQUENT = 4
_RECENT_SLOTS = 1024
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

    def look_up(rows: slice, words: Words, offsets: Offsets) -> None:
        _look_up(words, offsets, langs[rows], channels[rows], reference[rows], common, tables, counts[rows])

    on_all_cores(look_up, samples)
    return counts


def _table[Cell: np.unsignedinteger](entries: int, cell: type[Cell]) -> NDArray[Cell]:
    return np.zeros(min(_MOST_SLOTS, 1 << max(16, (_SLOTS_PER_ENTRY * entries).bit_length())), cell)


@inner_kernel
def _slot(first: np.uint32, second: np.uint32, salt: int, slots: int) -> np.uint64:
    mixed = (uint64(first | PLAIN) << uint64(32) | uint64(second | PLAIN)) + uint64(salt) * uint64(0xD6E8FEB86659FD93)
    slot: np.uint64 = (mixed ^ mixed >> uint64(29)) * uint64(0x9E3779B97F4A7C15) >> uint64(32) & uint64(slots - 1)
    return slot


@inner_kernel
def _watch_phrases(words: Words, ends: Offsets) -> int:
    """Fills `ends` with the places where three words end, and counts them. One in four is enough to hear an echo."""
    count = 0
    for start in range(len(words) - 2):
        first, second, third = words[start], words[uint64(start + 1)], words[uint64(start + 2)]
        ends[uint64(count)] = start + 2
        count += ((first >> 5 ^ second >> 9 ^ third >> 13) & 3 == 0) & (min(first, second, third) != BREAK)
    return count


@inner_kernel
def _echo_slot(words: Words, end: int, channel: int, slots: int) -> np.uint64:
    return _slot(
        words[uint64(end - 2)],
        np.uint32((words[uint64(end - 1)] | PLAIN) + 3 * (words[uint64(end)] | PLAIN)),
        channel,
        slots,
    )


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
    ends = np.empty(_SAMPLE, np.int64)
    for row in range(len(langs)):
        own = words[offsets[row] : offsets[row + 1]]
        watched = _watch_phrases(own, ends) if witnesses[row] else 0
        for at in range(watched):
            slots[2, at] = _echo_slot(own, ends[at], channels[row], len(tables.echoes))
            before[2, at] = tables.echoes[slots[2, at]]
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
    seen, slots, recent = np.empty(_SAMPLE, np.int64), np.empty(_SAMPLE, np.uint64), np.zeros(_RECENT_SLOTS, np.uint64)
    is_paired, watched = np.zeros(_SAMPLE, np.bool_), np.empty(_SAMPLE, np.int64)
    for row in range(len(langs)):
        own, itself, lang = words[offsets[row] : offsets[row + 1]], int(reference[row]), langs[row]
        # Each table is asked in a loop of its own, which can wait for many places in memory at once.
        phrases = _watch_phrases(own, watched)
        for at in watched[:phrases]:
            prefetch(tables.echoes, _echo_slot(own, at, channels[row], len(tables.echoes)))
        for at in range(len(own)):
            seen[at] = tables.words[_slot(own[at], own[at], lang, len(tables.words))] - itself
        for at in range(len(own) - 1):
            slots[at] = _slot(own[at], own[at + 1], lang, len(tables.pairs))
        for at in range(len(own) - 1):
            is_paired[at] = tables.pairs[slots[at]] > itself
        total = unknown = plain = unknown_plain = usual = again = echoes = 0
        pairs = known_pairs = neighbours = known_neighbours = 0
        least_common, window = common[lang], uint64(offsets[row])
        for at in range(len(own) - 1):
            is_word, following = own[at] != BREAK, uint64(at + 1)
            total += is_word
            unknown += is_word & (seen[at] <= 0)
            plain += own[at] & PLAIN != 0
            unknown_plain += (own[at] & PLAIN != 0) & (seen[at] <= 0)
            usual += is_word & (seen[at] >= least_common)
            is_pair, rarer = is_word & (own[following] != BREAK), min(seen[at], seen[following])
            # Whether two words go together is known best of words that were seen often.
            is_telling, are_known = is_pair & (_COMMON_OVER_FREQUENT * rarer >= least_common), is_pair & (rarer > 0)
            pairs, known_pairs = pairs + is_telling, known_pairs + (is_telling & is_paired[at])
            neighbours, known_neighbours = neighbours + are_known, known_neighbours + (are_known & is_paired[at])
        for at in range(len(own) - 1):
            window += uint64(own[at] == BREAK)
            place, stamp = uint64(own[at] >> 8 & _RECENT_SLOTS - 1), window << uint64(32) | uint64(own[at] | PLAIN)
            again += (recent[place] == stamp) & (seen[at] < least_common)
            recent[place] = stamp
        for at in watched[:phrases]:
            is_echo = tables.echoes[_echo_slot(own, at, channels[row], len(tables.echoes))] >= _FEWEST_ECHOES
            echoes += is_echo & ~(is_paired[at - 2] & is_paired[at - 1])
        found = (
            total,
            unknown,
            plain,
            unknown_plain,
            usual,
            pairs,
            known_pairs,
            neighbours,
            known_neighbours,
            again,
            phrases,
            echoes,
        )
        for column in range(len(found)):
            counts[row, column] = found[column]
