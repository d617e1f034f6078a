"""The text that a browser would show of an HTML page."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from selectolax.lexbor import LexborHTMLParser, LexborNode

from zxell_assets.project.source_settings import COLLECTED
from zxell_assets.sources.evidence import PAGE_START
from zxell_assets.steps.batch import Batch
from zxell_assets.steps.repairs.characters import LAID_OUT, SYNTAX, tidy, without_invisible
from zxell_assets.steps.repairs.markup import HIDDEN, separator_of, with_powers_raised
from zxell_assets.steps.step import Rewrite, step
from zxell_assets.store.repairs import Repair

# Fragments that only a tree can make sense of. Both are for RE2.
_HIDING = (
    r"(?i)<(div|p|span|section|aside|ul|ol|li|table|form)(\s[^<>]*)?(\shidden(\s*/?>|=|\s+[\w-]+=)|display:\s*none)"
)
_PREFORMATTED = r"(?is)<pre[\s>].*</pre>"
_HIDING_STYLE = re.compile(r"(?i)display\s*:\s*none|visibility\s*:\s*hidden")


@step(*COLLECTED, "prose")
def parse_pages(batch: Batch) -> Iterator[Rewrite]:
    """Stray tags in plain text are left to `markup`, since a parser would swallow `<desk@example.org>`."""
    rows, keeps_layout = np.flatnonzero(batch.seen & SYNTAX), batch.kind != "news"
    # As they came, since preformatted text has lost its shape by now.
    originals = batch.articles["content"].take(rows)
    is_page = pc.match_substring_regex(originals, PAGE_START)
    for needs_a_tree in (_HIDING, _PREFORMATTED) if keeps_layout else (_HIDING,):
        is_page = pc.or_(is_page, pc.match_substring_regex(originals, needs_a_tree))
    rows, texts, shown = rows[np.asarray(is_page)], {}, []
    for row, page in zip(rows.tolist(), originals.filter(is_page).to_pylist(), strict=True):
        texts[row], hidden, preformatted = text_of_page(page, keeps_layout)
        batch.preformatted |= {row: preformatted} if preformatted else {}
        shown += [(row, "hidden_text", part) for part in hidden if part.strip()]
    # What looks like a tag or an entity now is what the page showed.
    batch.seen[rows] = LAID_OUT
    batch.repairs[rows] |= Repair.MARKUP.value
    yield Rewrite("tags", texts, shown)


def text_of_page(page: str, keeps_layout: bool) -> tuple[str, list[str], list[str]]:
    """And the texts that it hides, and those that keep their shape."""
    flowing: list[list[str]] = [[]]
    preformatted, hidden = [], []
    # A stack, since nesting has no limit.
    pending: list[LexborNode | str | None] = [LexborHTMLParser(with_powers_raised(page.lstrip("\ufeff"))).root]
    while pending:
        node = pending.pop()
        if node is None or isinstance(node, str):
            flowing[-1].append(node or "")
        elif node.is_text_node:
            flowing[-1].append((node.text_content or "").replace("\n", " ").replace("\r", " "))
        elif not node.is_element_node:
            hidden.append(node.comment_content or "" if node.is_comment_node else "")
        elif _is_hidden(node):
            hidden.append(node.text())
        elif node.tag == "pre":
            for line_break in node.css("br"):
                line_break.replace_with("\n")
            if keeps_layout:
                preformatted.append(without_invisible(node.text()).rstrip().lstrip("\n"))
                flowing.append([])
            else:
                flowing[-1].append(f"\n{node.text()}\n")
        else:
            flowing[-1].append(separator := separator_of(node.tag or ""))
            pending += [separator, *reversed(list(node.iter(include_text=True)))]
    tidied = tidy(pa.array(map("".join, flowing), pa.large_string()))[0].to_pylist()
    blocks = (block for pair in zip(tidied, [*preformatted, ""], strict=True) for block in pair)
    return "\n".join(filter(None, blocks)), hidden, preformatted


def _is_hidden(node: LexborNode) -> bool:
    if node.tag in HIDDEN:
        return True
    attributes = node.attributes
    # A page that hides all of itself is waiting for a script to show it, and a folded section for a search.
    if not attributes or node.tag in ("html", "body"):
        return False
    return attributes.get("hidden", "until-found") != "until-found" or bool(
        _HIDING_STYLE.search(attributes.get("style") or "")
    )
