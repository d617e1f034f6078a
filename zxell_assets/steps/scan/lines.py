"""What each line of one text holds, for the detectors that cut whole lines."""

import numpy as np
from numba import int64
from numpy.typing import NDArray

from zxell_assets.kernels.columns import Bytes, kernel
from zxell_assets.steps.scan.chunks import (
    CHUNK,
    ENDS_SENTENCE,
    FULL_STOP_AFTER_WORD,
    HOLDS_FULL_STOP,
    IS_UNSPACED,
    NUMBER,
    STARTS_LINE,
    STARTS_LOWER,
    STARTS_UPPER,
    WORD,
    cut_into_chunks,
)

_COUNTS = (
    "start",
    "end",
    "words",
    "word_bytes",
    "function_words",
    "numbers",
    "lower",  # chunks that start so
    "upper",
    "lower_starts",  # sentences that start so, but for the line's first
    "upper_starts",
    "sentence_ends",
    "stops",  # also those inside a chunk
    "commas",
    "pauses",  # commas, colons, closing brackets and their kin
    "breaks",  # chunks that are a number or end a sentence
)
LINE = np.dtype([(name, "i4") for name in _COUNTS])
type Lines = NDArray[np.void]

_ENDS_A_PAUSE = np.isin(np.arange(256), list(b",):\x81\x88\x89\x8c\x8d\x9a\xbb"))


def lines_of(text: bytes, language_bit: int) -> Lines:
    """Without those that are empty."""
    lines = np.zeros(text.count(b"\n") + 1, LINE)
    return lines[: _tally(np.frombuffer(text, np.uint8), language_bit, np.empty(len(text), CHUNK), lines)]


@kernel
def _tally(data: Bytes, language_bit: int, chunks: NDArray[np.void], lines: Lines) -> int:
    count, after_stop = 0, False
    for chunk in chunks[: cut_into_chunks(data, int64(0), len(data), language_bit, chunks)]:
        marks, last_byte = chunk.marks, data[chunk.end - 1]
        if marks & STARTS_LINE:
            lines[count].start, count, after_stop = chunk.start, count + 1, False
        line, is_lower, is_upper = lines[count - 1], marks & STARTS_LOWER > 0, marks & STARTS_UPPER > 0
        line.end = chunk.end
        line.words += chunk.kind == WORD
        line.word_bytes += (chunk.kind == WORD) * (chunk.end - chunk.start)
        line.function_words += chunk.function_words
        line.numbers += chunk.kind == NUMBER
        line.lower += is_lower
        line.upper += is_upper
        line.lower_starts += after_stop & is_lower
        line.upper_starts += after_stop & is_upper
        line.sentence_ends += marks & ENDS_SENTENCE > 0
        line.stops += marks & (ENDS_SENTENCE | HOLDS_FULL_STOP) > 0
        line.commas += last_byte == 0x2C
        line.pauses += _ENDS_A_PAUSE[last_byte] & (marks & IS_UNSPACED == 0)
        line.breaks += (chunk.kind == NUMBER) | (marks & ENDS_SENTENCE > 0)
        after_stop = marks & FULL_STOP_AFTER_WORD > 0
    return count
