"""Recovers the article from a page tree that a collector stored as a printed Ruby hash."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from zxell_assets.project.source_settings import COLLECTED
from zxell_assets.steps.batch import Batch
from zxell_assets.steps.repairs.characters import SYNTAX
from zxell_assets.steps.repairs.markup import HIDDEN, separator_of
from zxell_assets.steps.repairs.ruby import Node, parse
from zxell_assets.steps.step import Rewrite, step
from zxell_assets.store.repairs import Repair

_CUT_IN_FIRST_KEY = r'(?:"|[":](?:t|ty|typ|type"?\s?=?))\Z'
_HASH = re.compile(rf'\{{\s*+(?:(?:"[\w-]++"|:\w++)\s*+=>|\w++:\s|{_CUT_IN_FIRST_KEY})')
_NODE_START = re.compile(rf'\{{\s*+(?:(?:"type"|:type)\s*+=>|{_CUT_IN_FIRST_KEY})')
# A collector that drops the outermost brackets leaves their keys, commas and closers around the hashes.
_OUTER_KEY = r'(?:"[\w-]{1,40}+"\s?=>\s?)?'
_LEAD_IN = re.compile(rf"{_OUTER_KEY}\[*+\Z")
_NEXT_HASH = re.compile(rf'[\s,]*+{_OUTER_KEY}(?=\[?\{{\s*+(?:[":}}]|\w++:|\w*+\Z))')
_LOOSE_ENDS = re.compile(r'[\]}]*+(?:,(?:\s?"[\w-]*+"?\s?=?>?\Z)?)?')
_IMAGE_ENTRY = re.compile(r'fileurl"?\s?(?:=>|:)|_\d++x\d++_\d++"?\s?(?:=>|:)')
_WRITTEN_KINDS = frozenset({"text", "html", "paragraph", "heading", "header", "quote", "blockquote", "list"})


@step(*COLLECTED, "prose")
def rescue_dumps(batch: Batch) -> Iterator[Rewrite]:
    dumps = _dumps_in(batch, batch.seen & SYNTAX > 0)
    rescued = {row: dump for row, dump in dumps.items() if batch.clean.rescue_dumps and dump.rescued != dump.text}
    # The gate must see any other dump as it came.
    batch.seen[list(dumps.keys() - rescued.keys())] &= ~np.uint8(SYNTAX)
    yield _rewrite(batch, rescued)


@step(*COLLECTED, "prose")
def rescue_escaped_dumps(batch: Batch) -> Iterator[Rewrite]:
    """A feed may have escaped the dump along with everything else."""
    dumps = _dumps_in(batch, (batch.repairs & Repair.ENTITIES.value > 0) & batch.clean.rescue_dumps)
    yield _rewrite(batch, {row: dump for row, dump in dumps.items() if dump.rescued != dump.text})


class _Dump(NamedTuple):
    text: str
    rescued: str


def _dumps_in(batch: Batch, among: NDArray[np.bool_]) -> dict[int, _Dump]:
    return {row: _Dump(text, rescued) for row, text in batch.strings(among) if (rescued := rescue(text)) is not None}


def _rewrite(batch: Batch, dumps: dict[int, _Dump]) -> Rewrite:
    batch.repairs[list(dumps)] |= Repair.RESCUED_DUMP.value
    shown = [(row, "page_tree", dump.text) for row, dump in dumps.items()]
    return Rewrite("page_tree", {row: dump.rescued for row, dump in dumps.items()}, shown)


def rescue(text: str) -> str | None:
    """The text with each dump replaced by the paragraphs inside it; None where it holds no dump.

    A dump that cannot be read to its end comes back unchanged.
    """
    if "{" not in text:
        return None
    pieces: list[str] = []
    copied = position = 0
    is_broken = False
    last_arrow = text.rfind("=>")
    while found := _HASH.search(text, position):
        start = found.start()
        roots, nodes, position, is_whole = _read_run(text, start)
        if not _is_page(text[start:position], nodes, is_cut=not is_whole and position == len(text)):
            is_broken |= not is_whole and "=>" in text[start:position]
            continue
        if is_broken or (not is_whole and last_arrow >= position):
            return text  # Half a rescue would hide the rest from the gate.
        pieces += _without_lead_in(text[copied:start].rstrip()), _text_of(roots)
        loose_ends = _LOOSE_ENDS.match(text, position)
        copied = position = loose_ends.end() if loose_ends else position
    return "\n".join([*pieces, text[copied:]]) if pieces else None


def _without_lead_in(prose: str) -> str:
    return prose[:-64] + _LEAD_IN.sub("", prose[-64:])


def _read_run(text: str, position: int) -> tuple[list[Node], list[Node], int, bool]:
    """Reads hashes for as long as one follows another: their roots, all their nodes, the end, and if it is whole."""
    roots: list[Node] = []
    nodes: list[Node] = []
    while True:
        parsed = parse(text, position)
        roots.append(parsed.nodes[0])
        nodes += parsed.nodes
        gap = _NEXT_HASH.match(text, parsed.end)
        if not gap or not parsed.is_whole:
            return roots, nodes, parsed.end, parsed.is_whole
        position = gap.end()


def _is_page(source: str, nodes: list[Node], *, is_cut: bool) -> bool:
    """Tells a page tree from code that an article quotes, and from structures whose text we would not find."""
    if any(node.kind == "html" and node.tag for node in nodes):
        return True
    has_arrows = "=>" in source  # Without them, a lone text node could as well be quoted JavaScript.
    if has_arrows and any(node.kind == "text" and node.children for node in nodes):
        return True
    if any(node.kind not in ("text", "html") and _holds_string(node) for node in nodes):
        return False
    if _IMAGE_ENTRY.search(source) or (source.count("=>") >= 3 and any(node.kind == "image" for node in nodes)):
        return True
    return is_cut and nodes[0].kind in ("", "text", "html", "image") and bool(_NODE_START.match(source))


def _holds_string(node: Node) -> bool:
    return not node.is_array and any(isinstance(child, str) for child in node.children)


def _text_of(roots: list[Node]) -> str:
    pieces: list[str] = []
    previous = None
    for root in roots:
        text = _text_inside(root)
        if root.kind != "text" and not root.tag:
            text = f"\n{text}\n"
        elif previous == root.kind == "text" and pieces[-1][-1:].strip() and text[:1].strip():
            pieces.append("\n")  # Outside any element, text nodes that would run together are paragraphs.
        pieces.append(text)
        previous = root.kind
    return "".join(pieces)


def _text_inside(root: Node) -> str:
    pieces: list[str] = []
    # A stack, since nesting has no limit. With each item: whether the node around it holds written text.
    pending: list[tuple[Node | str, bool]] = [(root, False)]
    while pending:
        node, is_written = pending.pop()
        if isinstance(node, str):
            if is_written:
                pieces.append(node)
        elif node.tag not in HIDDEN and node.key != "attribs":
            if node.is_array:
                separator, is_written = "", is_written and node.key in ("", "content")
            else:
                separator, is_written = _separator_around(node), not node.kind or node.kind in _WRITTEN_KINDS
            pieces.append(separator)
            pending.append((separator, True))
            pending += [(child, is_written) for child in reversed(node.children)]
    return "".join(pieces)


def _separator_around(node: Node) -> str:
    if node.tag:
        return separator_of(node.tag)
    if node.kind in ("text", "link", ""):
        return ""
    return "\n" if node.kind in _WRITTEN_KINDS else " "
