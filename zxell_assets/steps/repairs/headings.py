"""Which of an article's title and description go in front of its body."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zxell_assets.kernels.columns import utf8_of
from zxell_assets.steps.batch import Batch
from zxell_assets.steps.repairs.fields import repaired_field
from zxell_assets.steps.step import Rewrite, step
from zxell_assets.store.repairs import Repair

SHORTEST_MATCH = 10
# How far into the text, in characters, a repeated part may begin.
NEAR_START = 80

_ELLIPSIS = re.compile(r"\s?(?:[…‥⋯]+\.*|\.{3,}|・{3,}|[\[(（](?:…+|\.{3})[\])）])\Z")


@step()
def put_headings_first(batch: Batch) -> Iterator[Rewrite]:
    """In the languages that ask for it, and where there is no body."""
    bodies, as_text = batch.texts, pa.large_string()
    data, offsets = utf8_of(bodies)
    has_body = np.diff(offsets) > 0
    batch.repairs[~has_body] |= Repair.NO_BODY.value
    composed = () if batch.kind in ("code", "verbatim") else batch.clean.composed_languages
    is_composed = pc.is_in(batch.articles["lang"].cast(as_text), pa.array(composed, as_text))
    if not len(rows := np.flatnonzero(is_composed.to_numpy() | ~has_body)):
        return
    titles, descriptions = (repaired_field(batch, name, rows) for name in ("title", "description"))
    batch.repairs[rows] |= titles.repairs | descriptions.repairs
    headings, repeats = [""] * len(batch), []
    view, ends = data.data, offsets.tolist()
    for row, title, description in zip(rows.tolist(), titles.texts.tolist(), descriptions.texts.tolist(), strict=True):
        # Only the body's opening is decoded. A character takes at most four bytes, and the last may be cut.
        reach = ends[row] + 4 * (max(len(title), len(description)) + NEAR_START)
        opening = str(view[ends[row] : min(reach, ends[row + 1])], "utf-8", "ignore")
        heading, has_repeat = heading_of(title, description, opening)
        headings[row] = f"{heading}\n" if heading and opening else heading
        if has_repeat:
            repeats.append(row)
    batch.repairs[repeats] |= Repair.REPEATED_HEADING.value
    yield Rewrite("heading", pc.binary_join_element_wise(pa.array(headings, as_text), bodies, pa.scalar("", as_text)))


def heading_of(title: str, description: str, opening: str) -> tuple[str, bool]:
    """The lines to put before a body that begins with `opening`, and whether a part was left out as a repeat."""
    lines: list[str] = []
    has_repeat = False
    for part in (description, title):
        if _stands_near_start(part, opening):
            has_repeat = True
        elif part:
            lines.insert(0, part)
            opening = f"{part}\n{opening}"
    return "\n".join(lines), has_repeat


def _stands_near_start(part: str, text: str) -> bool:
    if ellipsis := _ELLIPSIS.search(part, max(0, len(part) - 12)):
        part = part[: ellipsis.start()]
    return len(part) >= SHORTEST_MATCH and _unspaced(part) in _unspaced(text[: len(part) + NEAR_START])


def _unspaced(text: str) -> str:
    """A feed's summary has a space, or nothing, where the body has a line break."""
    return text.replace("\n", "").replace(" ", "")
