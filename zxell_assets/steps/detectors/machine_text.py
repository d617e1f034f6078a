"""Serialised data, script, style, markup, logs and encoded blobs, whole or inside an article. Quoted code stays."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from zxell_assets.kernels.columns import kernel
from zxell_assets.project.source_settings import COLLECTED
from zxell_assets.steps.batch import Batch
from zxell_assets.steps.scan.chunks import (
    BLOB,
    CODE,
    ENDS_SENTENCE,
    IS_UNSPACED,
    LINK,
    STARTS_LINE,
    STARTS_UPPER,
    SYNTAX,
    WORD,
    Chunks,
)
from zxell_assets.steps.scan.signals import chunks_of, machine_score
from zxell_assets.steps.step import Finding, Span, step
from zxell_assets.store.reasons import Reason

_JUNK_SCORE = 100
# A structure's values may be whole paragraphs, so syntax this far from junk still belongs to it.
_SYNTAX_REACH = 1000
_CODE_REACH = 60
_LONGEST_CODE_LINE = 160
_LONGEST_INTRODUCED_QUOTE = 2500
_LONGEST_BARE_QUOTE = 1000
# An article about code still has a quarter of prose.
_MOST_QUOTED = 0.75
# Beyond a headline's length, even a table of results has this much in words.
_LEAST_WORD_SHARE, _HEADLINE_BYTES = 0.05, 100
_FEWEST_STREWN, _BYTES_PER_STREWN = 6, 500
_FEWEST_SYNTAX_IN_PROSE = 3
# In words. "Read more at" and the like are shorter.
_SHORTEST_SENTENCE = 6
# Only preformatted text has kept any indentation.
_INDENTED = re.compile(rb"\n[ \t]")

_MARKUP = re.compile(rb"</?[a-zA-Z][\w:-]*[ >/]|\[/\w+\]|&#?\w+;|\\[nu]")
_DATA = re.compile(rb"""["']\s?(:|=>)\s?\S""")
_TALK_OF_CODE = re.compile(
    r"\b(code|snippet|script|skript|f[uo]n[ck]tion(?! ?\w*\()|"
    r"compiler|programm(er|ing|ier\w*)|developers?|python|syntax)\b|コード|関数",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.!?。][\"”’»“」]?(\s|$)|。")


@step(*COLLECTED)
def detect(batch: Batch) -> Iterator[Finding]:
    signals = batch.signals
    lacks_words = signals["word_bytes"] < _LEAST_WORD_SHARE * (signals["size"] - _HEADLINE_BYTES)
    mostly_machine = (2 * signals["machine_bytes"] > signals["size"]) | lacks_words
    for row, text in batch.where((signals["machine_peak"] >= _JUNK_SCORE) | (signals["syntax"] > 1) | mostly_machine):
        chunks = chunks_of(text)
        if _is_sentence_with_a_link(chunks, signals[row]):
            continue
        loose_syntax = chunks["kind"] == SYNTAX
        found, quoted, stretches = [], 0, _stretches(chunks)
        for (first, last), sentences in zip(stretches.tolist(), _widen(chunks, stretches), strict=True):
            stretch, span = chunks[first : last + 1], (int(chunks[first]["start"]), int(chunks[last]["end"]))
            loose_syntax[first : last + 1] = False
            is_laid_out = _is_table(text[slice(*span)], stretch) or (
                batch.kind == "web" and _INDENTED.search(text, *span)
            )
            if is_laid_out or _is_quotation(text, span, stretch):
                quoted += span[1] - span[0]
                continue
            found.append(Finding(row, _reason(text[slice(*span)], stretch, batch.limits.max_arrows), sentences))
        yield from found
        is_all_quoted = quoted > _MOST_QUOTED * len(text)
        if (
            _is_strewn(loose_syntax.sum(), len(text))
            or is_all_quoted
            or (mostly_machine[row] and not (found or quoted))
        ):
            yield Finding(row, _reason(text, chunks, batch.limits.max_arrows))


@step("prose")
def in_prose(batch: Batch) -> Iterator[Finding]:
    """Books have tables, formulas and references, which news has not. Only a mass of syntax is junk there."""
    for row, text in batch.where(batch.signals["syntax"] >= _FEWEST_SYNTAX_IN_PROSE):
        chunks = chunks_of(text)
        for first, last in _stretches(chunks).tolist():
            stretch, span = chunks[first : last + 1], (int(chunks[first]["start"]), int(chunks[last]["end"]))
            is_much = span[1] - span[0] > min(_LONGEST_INTRODUCED_QUOTE, len(text) / 2)
            if is_much and (stretch["kind"] == SYNTAX).sum() >= _FEWEST_SYNTAX_IN_PROSE:
                yield Finding(row, _reason(text[slice(*span)], stretch, batch.limits.max_arrows), span)


def _is_sentence_with_a_link(chunks: Chunks, signal: np.void) -> bool:
    others = chunks["kind"][chunks["kind"] >= LINK]
    return len(others) == 1 and others[0] == LINK and signal["sentences"] and signal["words"] >= _SHORTEST_SENTENCE


def _is_table(text: bytes, chunks: Chunks) -> bool:
    """As extractors of a page's text write one: a short cell on each line, after a bar."""
    lines = text.split(b"\n")[1:]
    is_cell = [line.startswith(b"|") and line.count(b"|") == 1 and len(line) <= _LONGEST_CODE_LINE for line in lines]
    return 2 * sum(is_cell) > len(lines) and not (chunks["kind"] == SYNTAX).any()


def _is_strewn(pieces_of_syntax: int, size: int) -> bool:
    """Several to a page, or one to a line. A single one is never a pattern."""
    several_to_a_page = pieces_of_syntax >= max(_FEWEST_STREWN, size / _BYTES_PER_STREWN)
    return several_to_a_page or (pieces_of_syntax > 1 and pieces_of_syntax * _HEADLINE_BYTES > size)


def _reason(junk: bytes, chunks: Chunks, max_arrows: int) -> Reason:
    if junk.count(b"=>") > max_arrows and len(re.findall(rb"""(["'\]]|:\w{1,40}) ?=>""", junk)) > max_arrows:
        return Reason.structure_dump
    blobs = chunks[chunks["kind"] == BLOB]
    if 2 * (blobs["end"] - blobs["start"] + 1).sum() > len(junk):
        return Reason.encoded_blob
    is_markup = len(_MARKUP.findall(junk)) > max(len(_DATA.findall(junk)), (chunks["kind"] >= CODE).sum() / 4)
    return Reason.markup_residue if is_markup else Reason.machine_text


def _is_quotation(text: bytes, span: Span, chunks: Chunks) -> bool:
    """People quote code in short lines, and little of it, and mostly say so first."""
    code, before, after = text[slice(*span)], text[max(0, span[0] - 400) : span[0]], text[span[1] : span[1] + 40]
    lines = code.split(b"\n")
    blobs = chunks[chunks["kind"] == BLOB]
    if max(map(len, lines)) > _LONGEST_CODE_LINE or 3 * (blobs["end"] - blobs["start"]).sum() > len(code):
        return False
    if span[0] == 0:
        return False
    # The stretch starts at the first syntax, which may be some lines of imports or keywords into the listing.
    for line in reversed(before.decode(errors="ignore").split("\n")):
        if line.rstrip().endswith((":", "：")) and (line.count(" ") >= 3 or not line.isascii()):
            return len(code) <= _LONGEST_INTRODUCED_QUOTE
        if _SENTENCE_END.search(line):
            break
    in_a_sentence = re.search(rb"[^\s.!?\x82] ?$", before) and re.match(rb" ?[a-z,\xe3]|$", after)
    if len(lines) == 1 and not before.endswith(b"\n"):
        return bool(in_a_sentence and (after or code.endswith(b".")))
    return len(code) <= _LONGEST_BARE_QUOTE and bool(_TALK_OF_CODE.search(before.decode(errors="ignore")))


def _widen(chunks: Chunks, stretches: NDArray[np.int64]) -> list[Span]:
    """To whole sentences, so that no scrap of the junk or half of a sentence stays behind."""
    marks = chunks["marks"]
    opens_line, after_stop = marks[1:] & STARTS_LINE > 0, marks[:-1] & ENDS_SENTENCE > 0
    resumes = (after_stop | (chunks["kind"][:-1] >= CODE)) & (marks[1:] & (STARTS_UPPER | IS_UNSPACED) > 0)
    firsts = np.flatnonzero(np.append(True, opens_line | after_stop))
    lasts = np.flatnonzero(np.append(opens_line | resumes, True))
    starts = chunks["start"][firsts[np.searchsorted(firsts, stretches[:, 0], side="right") - 1]]
    ends = chunks["end"][lasts[np.searchsorted(lasts, stretches[:, 1])]]
    return list(zip(starts.tolist(), ends.tolist(), strict=True))


@kernel
def _stretches(chunks: Chunks) -> NDArray[np.int64]:
    """The first and last chunk of each stretch of machine text."""
    is_junk = np.zeros(len(chunks), np.bool_)
    score = peak = first = marked = line_first = line_syntax = 0
    for at in range(len(chunks)):
        kind = chunks[at].kind
        if score == 0:
            first = marked = at
            peak = 0
        score = max(0, score + machine_score(kind, chunks[at].end - chunks[at].start))
        if score >= _JUNK_SCORE and score >= peak and kind >= LINK:
            is_junk[marked : at + 1], marked = True, at
        peak = max(peak, score)
        score *= peak - score < _JUNK_SCORE
        # A line that opens and closes with syntax is a record, however much prose its values hold.
        if chunks[at].marks & STARTS_LINE:
            line_first, line_syntax = at, 0
        line_syntax += kind == SYNTAX
        ends_line = at + 1 == len(chunks) or chunks[at + 1].marks & STARTS_LINE
        if ends_line and line_syntax >= 2 and chunks[line_first].kind >= CODE and (kind >= CODE or line_syntax > 2):
            is_junk[line_first : at + 1] = True
    for way in (1, -1):
        near, words = -1, 0
        for at in range(0 if way == 1 else len(chunks) - 1, len(chunks) if way == 1 else -1, way):
            kind = chunks[at].kind
            reach = _SYNTAX_REACH if kind == SYNTAX else _CODE_REACH
            # A line of prose of its own ends the reach: it is the article's, not a value's.
            if is_junk[at] or (near >= 0 and kind >= LINK and words <= reach):
                if near >= 0 and words <= reach:
                    is_junk[min(near, at) : max(near, at) + 1] = True
                near, words = at, 0
            elif kind == WORD:
                words += chunks[at].end - chunks[at].start
            if at + 1 < len(chunks) and chunks[at].marks & ENDS_SENTENCE and chunks[at + 1].marks & STARTS_LINE:
                near = near if is_junk[at] or words == 0 else -1
    edges = np.zeros((len(chunks), 2), np.int64)
    count = 0
    for at in range(len(chunks)):
        if is_junk[at]:
            if at == 0 or not is_junk[at - 1]:
                first, count = at, count + 1
            edges[count - 1, 0], edges[count - 1, 1] = first, at
    return edges[:count]
