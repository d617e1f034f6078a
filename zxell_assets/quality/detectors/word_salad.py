"""Real words that make no sentences, whole or inside an article: menus, keyword lists and shuffled text."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from zxell_assets.kernels import kernel
from zxell_assets.quality.batch import Batch, Finding, Span
from zxell_assets.quality.chunks import (
    ENDS_SENTENCE,
    FULL_STOP_AFTER_WORD,
    HOLDS_FULL_STOP,
    IS_UNSPACED,
    NUMBER,
    STARTS_LINE,
    STARTS_LOWER,
    STARTS_UPPER,
    WORD,
    Chunks,
)
from zxell_assets.quality.signals import chunks_of
from zxell_assets.store.reasons import Reason

_LIST_BYTES = 260
_LONGEST_SENTENCE = 300
_FEWEST_LOWER_STARTS = 3
_FEWEST_KEYWORDS = 30


def detect(batch: Batch) -> Iterator[Finding]:
    signals, is_planned = batch.signals, batch.language_bits > 0
    has_list = is_planned & (signals["longest_without_function_word"] >= _LIST_BYTES * 0.8)
    runs_on = is_planned & (signals["longest_sentence"] >= _LONGEST_SENTENCE) & (signals["sentences"] > 0)
    is_jumbled = (signals["lower_starts"] >= 2) | (signals["comma_lead"] >= _FEWEST_KEYWORDS // 2)
    for row, text in batch.where(has_list | runs_on | is_jumbled):
        chunks = chunks_of(text, int(batch.language_bits[row]))
        spans = _jumbled_lines(text, chunks, bool(runs_on[row]))
        if has_list[row]:
            spans += _lists(text, chunks)
        yield from (Finding(row, Reason.not_prose, span) for span in spans)


def _lists(text: bytes, chunks: Chunks) -> list[Span]:
    """Whole lines of words with no grammar between them. Figures, commas and brackets make a table or a line-up."""
    data, kinds, marks = np.frombuffer(text, np.uint8), chunks["kind"], chunks["marks"]
    scores = np.where(kinds == WORD, chunks["end"] - chunks["start"], 0) - 80 * chunks["function_words"].astype(
        np.int64
    )
    scores -= 20 * ((kinds == NUMBER) | (chunks["marks"] & ENDS_SENTENCE > 0))
    scores -= (
        30
        * np.isin(data[chunks["end"] - 1], list(b",):\x81\x88\x89\x8c\x8d\x9a\xbb"))
        * (chunks["marks"] & IS_UNSPACED == 0)
    )
    firsts = np.flatnonzero(chunks["marks"] & STARTS_LINE)
    ends = np.append(firsts[1:], len(chunks)) - 1
    lower, upper, grammar = (
        np.add.reduceat(selected.astype(np.int64), firsts)
        for selected in (
            marks & STARTS_LOWER > 0,
            marks & STARTS_UPPER > 0,
            chunks["function_words"] + (marks & ENDS_SENTENCE > 0),
        )
    )
    # Tables are of names. Figures between lower-case words are a listing's, and count like the words.
    sizes = chunks["end"][ends] - chunks["start"][firsts]
    runs = _high_runs(np.where((lower > upper) & (grammar == 0), sizes, np.add.reduceat(scores, firsts)), _LIST_BYTES)
    return [(int(chunks["start"][firsts[first]]), int(chunks["end"][ends[last]])) for first, last in runs.tolist()]


def _jumbled_lines(text: bytes, chunks: Chunks, runs_on: bool) -> list[Span]:
    """Lines of keywords, lines that never end a sentence, and lines whose capitals stand in the wrong places."""
    marks = chunks["marks"]
    firsts = np.flatnonzero(marks & STARTS_LINE)
    after_stop = np.append(False, marks[:-1] & FULL_STOP_AFTER_WORD > 0) & (marks & STARTS_LINE == 0)
    lower, upper, capitals, stops, words, numbers, commas = (
        np.add.reduceat(selected.astype(np.int64), firsts)
        for selected in (
            after_stop & (marks & STARTS_LOWER > 0),
            after_stop & (marks & STARTS_UPPER > 0),
            marks & STARTS_UPPER > 0,
            marks & (ENDS_SENTENCE | HOLDS_FULL_STOP) > 0,
            chunks["kind"] == WORD,
            chunks["kind"] == NUMBER,
            np.frombuffer(text, np.uint8)[chunks["end"] - 1] == ord(","),
        )
    )
    # German capitalises a third of its words, so as many shuffled sentences start with a capital by chance.
    jumbled = (lower >= _FEWEST_LOWER_STARTS) & (lower > upper) & (capitals > upper + 1)
    # Lists of names and figures have as many commas, and are wanted.
    jumbled |= (words >= _FEWEST_KEYWORDS) & (5 * commas >= 2 * words) & (5 * (capitals + numbers) < words)
    jumbled |= runs_on & (words >= _LONGEST_SENTENCE * np.maximum(stops, 1)) & (20 * numbers < words)
    ends = np.append(firsts[1:], len(chunks)) - 1
    return list(zip(chunks["start"][firsts[jumbled]].tolist(), chunks["end"][ends[jumbled]].tolist(), strict=True))


@kernel
def _high_runs(scores: NDArray[np.int64], least: int) -> NDArray[np.int64]:
    """The first and last place of each run whose scores add up to `least`."""
    runs, count = np.empty((len(scores), 2), np.int64), 0
    total = peak = first = 0
    for at in range(len(scores)):
        if total <= 0 or total < peak - least:
            total, peak, first = 0, 0, at
        total += scores[at]
        if total > peak and total >= least:
            count += peak < least
            runs[count - 1, 0], runs[count - 1, 1] = first, at
        peak = max(peak, total)
    return runs[:count]
