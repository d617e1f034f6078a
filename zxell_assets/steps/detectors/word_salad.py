"""Real words that make no sentences, whole or inside an article: menus, keyword lists and shuffled text."""

from collections.abc import Iterator

from numba import int64

from zxell_assets.kernels.columns import kernel
from zxell_assets.project.source_settings import COLLECTED
from zxell_assets.steps.batch import Batch
from zxell_assets.steps.scan.lines import Lines, lines_of
from zxell_assets.steps.step import Finding, Span, step
from zxell_assets.store.reasons import Reason

_LIST_BYTES = 260
_LONGEST_SENTENCE = 300
_FEWEST_LOWER_STARTS = 3
_FEWEST_KEYWORDS = 30


@step(*COLLECTED)
def detect(batch: Batch) -> Iterator[Finding]:
    signals, is_planned = batch.signals, batch.language_bits > 0
    has_list = is_planned & (signals["longest_without_function_word"] >= _LIST_BYTES * 0.8)
    runs_on = is_planned & (signals["longest_sentence"] >= _LONGEST_SENTENCE) & (signals["sentences"] > 0)
    is_jumbled = (signals["lower_starts"] >= 2) | (signals["comma_lead"] >= _FEWEST_KEYWORDS // 2)
    for row, text in batch.where(has_list | runs_on | is_jumbled):
        lines = lines_of(text, int(batch.language_bits[row]))
        spans = _jumbled_lines(lines, bool(runs_on[row])) + (_lists(lines) if has_list[row] else [])
        yield from (Finding(row, Reason.not_prose, span) for span in spans)


@kernel
def _lists(lines: Lines) -> list[Span]:
    """Runs of lines of words with no grammar between them. Figures, commas and brackets make a table or a line-up."""
    spans = [(0, 0) for _ in range(0)]
    total = peak = start = 0
    for line in lines:
        if total <= 0 or total < peak - _LIST_BYTES:
            total, peak, start = 0, 0, line.start
        # Tables are of names. Figures between lower-case words are a listing's, and count like the words.
        if line.lower > line.upper and line.function_words + line.sentence_ends == 0:
            total += line.end - line.start
        else:
            total += line.word_bytes - 80 * line.function_words - 20 * line.breaks - 30 * line.pauses
        if total > peak and total >= _LIST_BYTES:
            if peak >= _LIST_BYTES:
                spans.pop()
            spans.append((start, int64(line.end)))
        peak = max(peak, total)
    return spans


@kernel
def _jumbled_lines(lines: Lines, runs_on: bool) -> list[Span]:
    """Lines of keywords, lines that never end a sentence, and lines whose capitals stand in the wrong places."""
    spans = []
    for line in lines:
        lower, upper, words = line.lower_starts, line.upper_starts, line.words
        # German capitalises a third of its words, so as many shuffled sentences start with a capital by chance.
        is_shuffled = lower >= _FEWEST_LOWER_STARTS and lower > upper and line.upper > upper + 1
        # Lists of names and figures have as many commas, and are wanted.
        is_keywords = (
            words >= _FEWEST_KEYWORDS and 5 * line.commas >= 2 * words and 5 * (line.upper + line.numbers) < words
        )
        never_ends = runs_on and words >= _LONGEST_SENTENCE * max(line.stops, 1) and 20 * line.numbers < words
        if is_shuffled or is_keywords or never_ends:
            spans.append((line.start, line.end))
    return spans
