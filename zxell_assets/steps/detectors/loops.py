"""The same words over and over: an exact loop, or a text that is little but repeats."""

import re
from collections import Counter
from collections.abc import Iterator

from zxell_assets.project.source_settings import COLLECTED, DOCUMENTS
from zxell_assets.steps.batch import Batch
from zxell_assets.steps.step import Finding, Span, step
from zxell_assets.store.reasons import Reason

# An article that was stored twice over repeats half of itself, and is still worth having.
_MOST_REPEATED = 0.66
# Tables and market reports repeat their frames around changing figures.
_MOST_REPEATED_WITH_FIGURES = 0.85
_WORTH_A_LOOK = 0.2
_SENTENCE = re.compile(rb"[^\n ](?:[^\n]*?(?:[.!?](?= )|\xe3\x80\x82)|[^\n]*)")
_SHORTEST_SENTENCE = 20
_FEWEST_COPIES = 4
_FEWEST_COPIES_WITH_A_COUNTER = 6
# No song repeats a line ten times running for a whole page, or for nearly all of its length.
_FEWEST_RUNAWAY_TURNS = 10
_SHORTEST_RUNAWAY = 1_500
_RUNAWAY_SHARE = 0.8
_LETTER = re.compile(rb"[A-Za-z\x80-\xe1\xe3-\xff]")
# One word in eight.
_TABLE_NUMBER_SHARE = 0.125
# A counter and a page number. A sentence with more figures is a line of a table.
_MOST_COUNTERS = 2


@step(*COLLECTED)
def detect(batch: Batch) -> Iterator[Finding]:
    signals = batch.signals
    shares = signals["repeated_bytes"] / (signals["size"] + 1)
    for row, text in batch.where((signals["loop_end"] > 0) | (shares > _WORTH_A_LOOK)):
        signal = signals[row]
        is_table = signal["numbers"] >= _TABLE_NUMBER_SHARE * signal["words"]
        if signal["loop_end"]:
            yield Finding(row, Reason.repeated_text, _whole_words(text, signal["loop_start"], signal["loop_end"]))
        elif spans := _runs_of_copies(text):
            yield from (Finding(row, Reason.repeated_text, span) for span in spans)
        elif shares[row] > (_MOST_REPEATED_WITH_FIGURES if is_table else _MOST_REPEATED):
            yield Finding(row, Reason.repeated_text)


@step(*DOCUMENTS)
def runaways(batch: Batch) -> Iterator[Finding]:
    """Refrains, rules and tables repeat too, but a few times, or without words."""
    signals = batch.signals
    lengths = signals["loop_end"] - signals["loop_start"]
    is_all = lengths > _RUNAWAY_SHARE * signals["size"]
    for row, text in batch.where(is_all | ((lengths >= _SHORTEST_RUNAWAY) & (batch.kind != "code"))):
        start, end = _whole_words(text, signals["loop_start"][row], signals["loop_end"][row])
        loop = text[start:end]
        turn = loop.find(loop[: len(loop) // 2], 1)
        has_words = is_all[row] or 2 * len(_LETTER.findall(loop)) > len(loop)
        if has_words and 0 < turn <= len(loop) / _FEWEST_RUNAWAY_TURNS:
            yield Finding(row, Reason.repeated_text, (start, end))


def _runs_of_copies(text: bytes) -> list[Span]:
    """Stretches of sentences that each stand many times in the text, in any order, or with only a number changed."""
    sentences = list(_SENTENCE.finditer(text))
    forms = [re.sub(rb"\d+", b"0", sentence[0]) for sentence in sentences]
    copies, form_copies = Counter(sentence[0] for sentence in sentences), Counter(forms)
    spans: list[Span] = []
    run: list[re.Match[bytes]] = []
    for sentence, form in [*zip(sentences, forms, strict=True), (None, b"")]:
        counts_up = form_copies[form] >= _FEWEST_COPIES_WITH_A_COUNTER and form.count(b"0") <= _MOST_COUNTERS
        if sentence and (copies[sentence[0]] >= _FEWEST_COPIES or (counts_up and len(form) >= _SHORTEST_SENTENCE)):
            run.append(sentence)
            continue
        if len(run) >= _FEWEST_COPIES and run[-1].end() - run[0].start() >= _FEWEST_COPIES * _SHORTEST_SENTENCE:
            spans.append((run[0].start(), run[-1].end()))
        run = []
    return spans


def _whole_words(text: bytes, start: int, end: int) -> tuple[int, int]:
    """A loop's edges take in whatever its neighbours happen to share with it, such as a full stop."""
    loop = text[start:end]
    for ending in (b"\n", b". ", "。".encode()):
        if (found := text.find(ending, start, start + 16)) >= 0 and start and text[start - 1] != ord("\n"):
            start = found + len(ending)
            break
    if end < len(text) and (found := max(text.rfind(b"\n", end - 16, end + 1), text.rfind(b" ", end - 4, end + 1))) > 0:
        end = found
    # What is left of the first and last line may be part of a turn.
    line_start, line_end = text.rfind(b"\n", 0, start) + 1, (text + b"\n").find(b"\n", end)
    start = line_start if text[line_start:start].strip(b" .") in loop else start
    end = line_end if text[end:line_end].strip(b" .") in loop else end
    while text[start] & 0xC0 == 0x80:
        start += 1
    while end < len(text) and text[end] & 0xC0 == 0x80:
        end -= 1
    return int(start), int(end)
