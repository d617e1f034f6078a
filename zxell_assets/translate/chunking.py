"""Cutting a document into chunks that a translator can take, and putting their translations back in their places."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import sentencex

type TokenStarts = Callable[[str], list[int]]

_BREAKS = r"\n\r\v\f\x1c-\x1e\x85\u2028\u2029"
_LINE = re.compile(rf"\S(?:[^{_BREAKS}]*\S)?")
# The splitter keeps a quotation whole, however many sentences it has, so it is not shown any.
_QUOTES = str.maketrans(dict.fromkeys('"“”„«»', " "))
_LAST_SPACE = re.compile(r"\s(?=\S*$)")


class Span(NamedTuple):
    """A stretch of one paragraph, without white space at either end."""

    start: int
    end: int
    paragraph: int
    tokens: int


type Chunk = list[Span]


def paragraphs(text: str) -> list[str]:
    return _LINE.findall(text)


def sentence_ranges(paragraph: str, lang: str) -> list[tuple[int, int]]:
    cuts, end = [0], 0
    for sentence in sentencex.segment(lang, paragraph.translate(_QUOTES))[:-1]:
        end += len(sentence)
        tail = end - (len(sentence) - len(sentence.rstrip()))
        # An opening quotation mark belongs to the next sentence.
        space = _LAST_SPACE.search(paragraph, tail, end)
        cuts.append(space.end() if space else end)
    return list(_trimmed(paragraph, [*cuts, len(paragraph)]))


def sentences(text: str, lang: str) -> list[str]:
    return [line[start:end] for line in paragraphs(text) for start, end in sentence_ranges(line, lang)]


def sentence_spans(text: str, lang: str, token_starts: TokenStarts) -> list[Span]:
    return [
        Span(line.start() + start, line.start() + end, number, len(token_starts(line[0][start:end])))
        for number, line in enumerate(_LINE.finditer(text))
        for start, end in sentence_ranges(line[0], lang)
    ]


def pack(text: str, spans: list[Span], budget: int, token_starts: TokenStarts, *, several: bool) -> list[Chunk]:
    """Greedily, after splitting each sentence that is over the budget."""
    chunks: list[Chunk] = []
    room = 0
    for sentence in spans:
        for span in [sentence] if sentence.tokens <= budget else _split(text, sentence, budget, token_starts):
            if not (several and chunks and span.tokens <= room):
                chunks.append([])
                room = budget
            chunks[-1].append(span)
            room -= span.tokens
    return chunks


def halves(text: str, chunk: Chunk, token_starts: TokenStarts) -> list[Chunk]:
    """Between sentences, else at a comma or a space near the middle. Empty for a single word."""
    if len(chunk) > 1:
        return [chunk[: len(chunk) // 2], chunk[len(chunk) // 2 :]]
    span = chunk[0]
    own = text[span.start : span.end]
    for mark, reach in ((r"[.!?,;:–—]\S?\s|[、，；]", 0.3), (r"\s", 0.5), (r"[\u0e00-\u0eff\u3040-\u9fff]", 0.4)):
        cuts = [found.end() for found in re.finditer(mark, own) if abs(found.end() / len(own) - 0.5) <= reach]
        if cuts:
            middle = min(cuts, key=lambda cut: abs(cut - len(own) / 2))
            return [[half] for half in _spans_at(text, span, [0, middle, len(own)], token_starts)]
    return []


def lines_of(chunk: Chunk) -> list[tuple[int, int]]:
    """The start and end of what the chunk has of each paragraph."""
    starts = {span.paragraph: span.start for span in reversed(chunk)}
    return [(starts[paragraph], end) for paragraph, end in {span.paragraph: span.end for span in chunk}.items()]


def assemble(text: str, translations: dict[tuple[int, int], str]) -> str:
    """The text with each range replaced. All that lies between ranges is white space, and stays as it is."""
    pieces, done = [], 0
    for (start, end), translation in sorted(translations.items()):
        pieces += [text[done:start], translation]
        # Japanese has no space between sentences, but its translation may need one.
        if text[end : end + 1].strip() and translation[-1].isascii() and translation != text[start:end]:
            pieces.append(" ")
        done = end
    return "".join([*pieces, text[done:]])


def _split(text: str, span: Span, budget: int, token_starts: TokenStarts) -> list[Span]:
    """Into parts of about equal tokens, between words where there are any."""
    own = text[span.start : span.end]
    starts, cuts, at = token_starts(own), [0], 0
    while (left := len(starts) - at) > budget:
        reach = at + -(-left // -(-left // budget))
        nearby = range(reach, (at + reach) // 2, -1)
        at = next((place for place in nearby if own[max(0, starts[place] - 1) : starts[place] + 1].count(" ")), reach)
        cuts.append(starts[at])
    return _spans_at(text, span, [*cuts, len(own)], token_starts)


def _spans_at(text: str, span: Span, cuts: list[int], token_starts: TokenStarts) -> list[Span]:
    ranges = _trimmed(text, [span.start + cut for cut in cuts])
    return [Span(start, end, span.paragraph, len(token_starts(text[start:end]))) for start, end in ranges]


def _trimmed(text: str, cuts: list[int]) -> Iterator[tuple[int, int]]:
    for start, end in pairwise(cuts):
        piece = text[start:end]
        if piece.strip():
            yield end - len(piece.lstrip()), start + len(piece.rstrip())
