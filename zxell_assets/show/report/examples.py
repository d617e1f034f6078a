"""Evidence for each reason: the original with the span that went, and a copy beside the article that stayed."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from zxell_assets.store.articles import Articles, Rows, format_day
from zxell_assets.store.reasons import REPAIR_MEANINGS, Reason, meaning_of
from zxell_assets.store.removed import removed_in

_EXAMPLES = 3
_SHOWN, _AROUND = 400, 150
# Enough of a span's ends to find them in the original.
_ANCHOR_WORDS = 6
# Repairs need no second opinion, and the report must not list what was masked.
_NOT_SHOWN = REPAIR_MEANINGS.keys() - {"hidden_text"}


class Example(NamedTuple):
    label: str
    before: str
    marked: str
    after: str
    stayed: tuple[str, str] | None = None
    """The label and text of the article that it gave way to."""


class Group(NamedTuple):
    name: str
    meaning: str
    total: int
    examples: list[Example]


def examples_of(articles: Articles, is_masked: bool) -> list[Group]:
    """Where personal data is masked, spans are shown in no original."""
    return [*_set_aside(articles), *_cut_out(articles, is_masked)]


def _set_aside(articles: Articles) -> Iterator[Group]:
    reasons, junk, names = articles["reason"], articles.column("junk"), articles.reason_names
    originals = articles["original"] if articles.has("original") else np.full(len(reasons), -1)
    groups = {code: np.flatnonzero(reasons == code) for code in np.flatnonzero(np.bincount(reasons)).tolist() if code}
    chosen = {code: _few(articles, rows) for code, rows in groups.items()}
    rows = [each for few in chosen.values() for row in few for each in (row, int(originals[row])) if each >= 0]
    texts = dict(zip(rows, articles.texts(rows), strict=True))
    for code, few in chosen.items():
        examples = []
        for row in few:
            span, other = junk[row].as_py() if code < Reason.empty else None, int(originals[row])
            parts = _marked_in(texts[row], span) if span else (_shortened(texts[row]), "", "")
            stayed = (_label(articles, other), _shortened(texts[other])) if other >= 0 else None
            examples.append(Example(_label(articles, row), *parts, stayed))
        yield Group(names[code], meaning_of(names[code]), len(groups[code]), examples)


def _cut_out(articles: Articles, is_masked: bool) -> Iterator[Group]:
    files, counts, spans = articles.chain["cleaned_articles"].files, Counter[str](), dict[str, list[tuple[int, str]]]()
    for part in range(len(files["edits"])):
        table = removed_in(articles, files, part, with_text=False)
        found = {row["values"]: row["counts"] for row in table["reason"].value_counts().to_pylist()}
        counts.update(found)
        # From one part for each reason, since showing an original means reading all of its part.
        if wanted := [name for name in found if name not in spans and name not in _NOT_SHOWN]:
            table = removed_in(articles, files, part).drop_null()
            for name in wanted:
                own = table.filter(pc.equal(table["reason"], name)).slice(0, _EXAMPLES).to_pylist()
                spans[name] = [(span["row"], span["text"]) for span in own]
    contents = {} if is_masked else articles.contents([row for few in spans.values() for row, _ in few])
    for name, few in spans.items():
        examples = [Example(_label(articles, row), *_marked_in(contents.get(row, ""), span)) for row, span in few]
        yield Group(f"{name}, cut out", meaning_of(name), counts[name], examples)


def _marked_in(text: str, span: str) -> tuple[str, str, str]:
    """What stands before the span, the span, and what follows. Repairs may have changed its whitespace."""
    words = span.split()
    opening, ending = (
        re.compile(r"\s+".join(map(re.escape, end))) for end in (words[:_ANCHOR_WORDS], words[-_ANCHOR_WORDS:])
    )
    if not (words and (first := opening.search(text))):
        return "", _shortened(span), ""
    start = first.start()
    last = ending.search(text, max(start, start + len(span) - len(" ".join(words[-_ANCHOR_WORDS:])) - _ANCHOR_WORDS))
    end = last.end() if last else start + len(span)
    before = "…" * (start > _AROUND) + text[max(0, start - _AROUND) : start]
    return before, _shortened(text[start:end]), _shortened(text[end:], _AROUND)


def _shortened(text: str, length: int = _SHOWN) -> str:
    return text[:length] + "…" * (len(text) > length)


def _label(articles: Articles, row: int) -> str:
    labels = (each.names[each.codes[row]] for each in (articles.langs, articles.channels))
    return " · ".join(
        [_shortened(articles.ids[row].as_py(), 100), *labels, format_day(articles.dates[row]) or "no date"]
    )


def _few(articles: Articles, rows: Rows) -> list[int]:
    """From different channels where there are several."""
    _, firsts = np.unique(articles.channels.codes[rows], return_index=True)
    return list(dict.fromkeys([*rows[np.sort(firsts)[:_EXAMPLES]].tolist(), *rows[:_EXAMPLES].tolist()]))[:_EXAMPLES]
