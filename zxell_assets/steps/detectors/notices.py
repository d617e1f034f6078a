"""Error, consent and paywall pages, by how densely they use such pages' phrases."""

from collections.abc import Iterator

from zxell_assets.project.source_settings import COLLECTED
from zxell_assets.steps.batch import Batch
from zxell_assets.steps.scan.notice_phrases import ANY_PHRASE, weigh
from zxell_assets.steps.step import Finding, Span, step
from zxell_assets.store.reasons import Reason

_LONGEST = 6000
_END_LINES = 3
_BYTES_PER_PHRASE = 250
# A longer text with one such phrase may be a brief about an outage or a law on cookies.
_SHORTEST_NEWS = 130


@step(*COLLECTED)
def detect(batch: Batch) -> Iterator[Finding]:
    for row, text in batch.where(batch.signals["notice_words"] > 0):
        for span, passage in _passages(text):
            phrases = ANY_PHRASE.findall(passage) if len(passage) < _LONGEST else []
            needed = 5 if span else 2 if len(passage) < _SHORTEST_NEWS else 3
            if len(phrases) * _BYTES_PER_PHRASE >= len(passage) and weigh(phrases) >= needed:
                yield Finding(row, Reason.notice_page, span)


def _passages(text: bytes) -> Iterator[tuple[Span | None, bytes]]:
    """The whole text, and the lines at its ends."""
    yield None, text
    lines, start = text.split(b"\n"), 0
    for number, line in enumerate(lines if len(lines) > 1 else ()):
        if min(number, len(lines) - 1 - number) < _END_LINES:
            yield (start, start + len(line)), line
        start += len(line) + 1
