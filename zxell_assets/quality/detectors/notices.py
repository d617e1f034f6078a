"""Error, consent and paywall pages, by how densely they use such pages' phrases."""

from collections.abc import Iterator

from zxell_assets.quality.batch import Batch, Finding
from zxell_assets.quality.notice_phrases import PHRASE
from zxell_assets.store.reasons import Reason

_LONGEST = 6000
_BYTES_PER_PHRASE = 250
# A longer text with one such phrase may be a brief about an outage or a law on cookies.
_SHORTEST_NEWS = 130


def detect(batch: Batch) -> Iterator[Finding]:
    for row, text in batch.where((batch.signals["opens_like_notice"] > 0) & (batch.signals["size"] < _LONGEST)):
        phrases = [found[0] for found in PHRASE.finditer(text.decode().lower())]
        if len(phrases) * _BYTES_PER_PHRASE >= len(text) and (len(set(phrases)) > 1 or len(text) < _SHORTEST_NEWS):
            yield Finding(row, Reason.notice_page)
