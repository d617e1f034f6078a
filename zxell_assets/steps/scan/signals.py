"""Cheap measurements of every article. Detectors take a closer look only where these stand out."""

import numpy as np
import pyarrow as pa
from numba import int64, uint64
from numpy.typing import NDArray

from zxell_assets.kernels.columns import Bytes, Offsets, inner_kernel, kernel, utf8_of
from zxell_assets.kernels.intrinsics import LANES
from zxell_assets.steps.scan.chunks import (
    BLOB,
    CHUNK,
    CODE,
    ENDS_SENTENCE,
    FULL_STOP_AFTER_WORD,
    HAS_AT,
    HOLDS_FULL_STOP,
    IS_UNSPACED,
    LINK,
    LOST_LETTERS,
    NUMBER,
    ODD_LETTERS,
    STARTS_LINE,
    STARTS_LOWER,
    STARTS_UPPER,
    SYNTAX,
    WORD,
    Chunks,
    cut_into_chunks,
)
from zxell_assets.steps.scan.notice_phrases import has_notice_words
from zxell_assets.steps.scan.repeats import SLOTS, find_repeats

_COUNTS = (
    "size",
    "words",  # Two letters of an unspaced script count as one.
    "word_bytes",
    "function_words",
    "longest_without_function_word",  # in bytes of words
    "numbers",
    "most_digits",  # with no word between them
    "sentences",
    "lower_starts",  # sentences of one line that start in lower case, less half of those that do not
    "comma_lead",  # over any stretch: three for each word with a comma, less one for each without
    "longest_sentence",  # in words, within a line
    "machine_bytes",
    "machine_peak",  # the highest score of any stretch
    "syntax",
    "odd_letters",
    "lost_letters",
    "addresses",
    "repeated_bytes",
    "echoes",  # short repeats, each of which stands for about sixteen bytes
    "loop_start",
    "loop_end",
    "notice_words",  # at either end
)
SIGNAL = np.dtype([(name, "i4") for name in _COUNTS])
type Signals = NDArray[np.void]


def measure(texts: pa.Array, language_bits: Bytes) -> Signals:
    data, offsets = utf8_of(texts)
    signals = np.zeros(len(texts), SIGNAL)
    chunks, draws, anchors = (np.empty(np.diff(offsets).max(initial=0) + LANES, kind) for kind in (CHUNK, "u1", "i8"))
    _measure(data, offsets, language_bits, chunks, np.zeros(SLOTS, np.int64), draws, anchors, signals)
    signals["notice_words"] = has_notice_words(texts)
    return signals


def chunks_of(text: bytes) -> Chunks:
    chunks = np.empty(len(text), CHUNK)
    return chunks[: cut_into_chunks(np.frombuffer(text, np.uint8), 0, len(text), 0, chunks)]


@kernel
def machine_score(kind: int, size: int) -> int:
    """Words count against, so that a stretch scores high only where a machine's chunks crowd them out."""
    if kind == WORD:
        return -size
    if kind == SYNTAX:
        return size + 24
    if kind in (CODE, BLOB):
        return size + 6
    return 20 if kind == LINK else 0


@inner_kernel
def _measure(
    data: Bytes,
    offsets: Offsets,
    language_bits: Bytes,
    chunks: Chunks,
    seen: Offsets,
    draws: Bytes,
    anchors: Offsets,
    signals: Signals,
) -> None:
    for row in range(len(signals)):
        start, end, signal = offsets[row], offsets[row + 1], signals[row]
        count = cut_into_chunks(data, start, end, int64(language_bits[row]), chunks)
        signal.size = end - start
        repeats = find_repeats(data, start, end, seen, draws, anchors)
        signal.repeated_bytes, signal.echoes, signal.loop_start, signal.loop_end = repeats
        score = stretch = sentence = digits = after_sentence = 0
        lower_lead, commas, comma_lead = 0.0, 0, 0
        peak = longest_stretch = longest_sentence = all_words = word_bytes = function_words = 0
        for chunk in chunks[:count]:
            kind, marks, size = chunk.kind, chunk.marks, chunk.end - chunk.start
            score = max(0, score + machine_score(kind, size))
            sentence *= not marks & STARTS_LINE
            if kind == WORD:
                words = (size + 3) // 6 if marks & IS_UNSPACED else 1
                all_words, word_bytes, sentence = all_words + words, word_bytes + size, sentence + words
                function_words += chunk.function_words
                has_comma = (data[uint64(start + chunk.end - 1)] == 0x2C) & (marks & STARTS_LOWER != 0)
                commas = max(0, commas - 1 + 4 * has_comma)
                comma_lead = max(comma_lead, commas)
                stretch, digits = (stretch + size) * (chunk.function_words == 0), 0
                longest_stretch, longest_sentence = max(longest_stretch, stretch), max(longest_sentence, sentence)
            else:
                peak = max(peak, score)
                # After an unspaced word, a comma is a chunk of its own.
                commas += 4 * (size == 1 and data[start + chunk.start] == 0x2C)
                for at in range(start + chunk.start, start + chunk.end):
                    digits += 0x30 <= data[at] <= 0x39
                stretch += size * (kind != LINK and marks & STARTS_LOWER != 0)
                longest_stretch = max(longest_stretch, stretch)
                signal.numbers += kind == NUMBER
                signal.machine_bytes += size * (kind >= LINK)
                signal.syntax += kind == SYNTAX
                signal.addresses += marks & HAS_AT != 0
                signal.most_digits = max(signal.most_digits, digits * (kind in (NUMBER, CODE, BLOB)))
            if marks & STARTS_LINE:
                lower_lead = 0
            elif after_sentence:
                lower_lead += (marks & STARTS_LOWER != 0) - (marks & STARTS_UPPER != 0) / 2
                signal.lower_starts = max(signal.lower_starts, lower_lead)
            after_sentence = marks & FULL_STOP_AFTER_WORD
            if marks & (ENDS_SENTENCE | ODD_LETTERS | LOST_LETTERS | HOLDS_FULL_STOP):
                signal.lost_letters += max(1, size // 8) * (marks & LOST_LETTERS != 0)
                signal.odd_letters += marks & ODD_LETTERS != 0
                signal.sentences += marks & (ENDS_SENTENCE | HOLDS_FULL_STOP) != 0
                sentence *= not marks & (ENDS_SENTENCE | HOLDS_FULL_STOP)
        signal.words, signal.word_bytes, signal.function_words = all_words, word_bytes, function_words
        signal.machine_peak, signal.longest_sentence = peak, longest_sentence
        signal.longest_without_function_word, signal.comma_lead = longest_stretch, comma_lead
