"""The same words over and over: an exact loop, or a text that is little but repeats."""

from collections.abc import Iterator

from zxell_assets.quality.batch import Batch, Finding
from zxell_assets.store.reasons import Reason

# An article that was stored twice over repeats half of itself, and is still worth having.
_MOST_REPEATED = 0.66
# Tables and market reports repeat their frames around changing figures.
_MOST_REPEATED_WITH_FIGURES = 0.85


def detect(batch: Batch) -> Iterator[Finding]:
    signals = batch.signals
    repetitive = signals["repeated_bytes"] > _MOST_REPEATED * signals["size"]
    for row, text in batch.where((signals["loop_end"] > 0) | repetitive):
        signal = signals[row]
        if signal["loop_end"]:
            yield Finding(row, Reason.repeated_text, _whole_words(text, signal["loop_start"], signal["loop_end"]))
        elif 8 * signal["numbers"] < signal["words"] or signal["repeated_bytes"] > _MOST_REPEATED_WITH_FIGURES * len(
            text
        ):
            yield Finding(row, Reason.repeated_text)


def _whole_words(text: bytes, start: int, end: int) -> tuple[int, int]:
    """A loop's edges take in whatever its neighbours happen to share with it, such as a full stop."""
    for ending in (b"\n", b". ", "。".encode()):
        if (found := text.find(ending, start, start + 16)) >= 0 and start and text[start - 1] != ord("\n"):
            start = found + len(ending)
            break
    if end < len(text) and (found := max(text.rfind(b"\n", end - 16, end + 1), text.rfind(b" ", end - 4, end + 1))) > 0:
        end = found
    while text[start] & 0xC0 == 0x80:
        start += 1
    while end < len(text) and text[end] & 0xC0 == 0x80:
        end -= 1
    return int(start), int(end)
