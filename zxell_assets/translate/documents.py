"""Translating whole documents: routing, chunk after chunk with context, and smaller retries."""

import math
import re
from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from zxell_assets.project.translate_settings import BUCKETS, TranslateSettings
from zxell_assets.translate import chunking
from zxell_assets.translate.chunking import Chunk
from zxell_assets.translate.faults import fault_of
from zxell_assets.translate.translator import Reply, Request, Translator

# Figures, rules and bare addresses read the same in every language, and models garble them.
_LEFT_AS_IT_IS = re.compile(r"[\W\d_]*|(https?://|www\.|@)[!-~]+")


class Translation(NamedTuple):
    text: str | None
    reason: str | None
    """Why there is no text."""
    bucket: str
    source_tokens: int
    chunks: int
    retries: int


class _Attempt(NamedTuple):
    chunk: Chunk
    halvings: int


def translate_documents(translator: Translator, settings: TranslateSettings, texts: Sequence[str]) -> list[Translation]:
    """In rounds, each of which takes from every document the chunks that wait for no other."""
    documents = [_Document(text, translator, settings) for text in texts]
    while due := [(document, attempt) for document in documents for attempt in document.take_due()]:
        requests = [document.request(attempt.chunk) for document, attempt in due]
        distinct = [request for request in dict.fromkeys(requests) if not _LEFT_AS_IT_IS.fullmatch(request.text)]
        replies = dict(zip(distinct, translator.translate(distinct), strict=True))
        for (document, attempt), request in zip(due, requests, strict=True):
            document.receive(attempt, request, replies.get(request))
    return [document.result() for document in documents]


class _Document:
    def __init__(self, text: str, translator: Translator, settings: TranslateSettings) -> None:
        self.text, self.settings = text, settings
        self.capacity, self.token_starts = translator.capacity, translator.token_starts
        spans = chunking.sentence_spans(text, settings.source_lang, self.token_starts)
        self.tokens = sum(span.tokens for span in spans)
        self.bucket = bisect_left(settings.bucket_limits, self.tokens)
        budget = min(settings.source_budgets[self.bucket], self.capacity.source_tokens)
        chunks = chunking.pack(text, spans, budget, self.token_starts, several=self.capacity.packs_sentences)
        self.waiting = deque(_Attempt(chunk, 0) for chunk in chunks)
        self.done: dict[tuple[int, int], str] = {}
        self.context, self.chunks, self.retries = "", 0, 0
        self.reason = None if chunks else "empty_source"

    def take_due(self) -> list[_Attempt]:
        count = 0 if self.reason else 1 if self.capacity.context_tokens else len(self.waiting)
        return [self.waiting.popleft() for _ in range(min(count, len(self.waiting)))]

    def request(self, chunk: Chunk) -> Request:
        settings, tokens = self.settings, sum(span.tokens for span in chunk)
        limit = min(settings.target_budgets[self.bucket], math.ceil(settings.alpha * tokens + settings.beta))
        return Request("\n".join(self.text[start:end] for start, end in chunking.lines_of(chunk)), self.context, limit)

    def receive(self, attempt: _Attempt, request: Request, reply: Reply | None) -> None:
        """No reply means that the chunk stays as it is."""
        if reply and (fault := reply.fault or fault_of(request.text, reply.text, self.settings.min_length_ratio)):
            may_retry = attempt.halvings < self.settings.halvings
            halves = chunking.halves(self.text, attempt.chunk, self.token_starts) if may_retry else []
            self.waiting.extendleft(_Attempt(half, attempt.halvings + 1) for half in reversed(halves))
            self.retries += bool(halves)
            self.reason = self.reason or (None if halves else fault)
            return
        lines = chunking.paragraphs(reply.text if reply else request.text)
        self.done.update(zip(chunking.lines_of(attempt.chunk), lines, strict=True))
        self.chunks += 1
        if most := self.capacity.context_tokens:
            whole = "\n".join(lines)
            self.context = whole[min(self.token_starts(whole)[-most:], default=0) :].lstrip()

    def result(self) -> Translation:
        text = None if self.reason else chunking.assemble(self.text, self.done)
        return Translation(text, self.reason, BUCKETS[self.bucket], self.tokens, self.chunks, self.retries)
