"""From an article's raw fields to the one text that is measured, tokenized and trained on."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zxell_assets.kernels.columns import Bytes, in_one_piece, utf8_of
from zxell_assets.steps.repairs.characters import COMPOSABLE, SYNTAX, nfc, tidy
from zxell_assets.steps.repairs.headings import NEAR_START, heading_of
from zxell_assets.steps.repairs.markup import decode_entities, strip_tags
from zxell_assets.steps.repairs.rescue import rescue
from zxell_assets.store.repairs import Repair

_TEXT = pa.large_string()


class Cleaned(NamedTuple):
    text: pa.Array  # large_string without nulls; "" where nothing is left
    repairs: Bytes  # `Repair` flags


def clean_articles(table: pa.Table, *, rescue_dumps: bool, composed_languages: Collection[str]) -> Cleaned:
    """Cleans a table of lang, title, description and content, row for row."""
    bodies, repairs = _clean_field(table["content"], rescue_dumps)
    data, offsets = utf8_of(bodies)
    has_body = np.diff(offsets) > 0
    repairs[~has_body] |= Repair.NO_BODY.value
    is_composed = pc.is_in(table["lang"].cast(_TEXT), pa.array(list(composed_languages), _TEXT))
    rows = np.flatnonzero(is_composed.to_numpy() | ~has_body)
    if not len(rows):
        return Cleaned(bodies, repairs)

    titles, descriptions = (_clean_field(table[name].take(rows), rescue_dumps) for name in ("title", "description"))
    repairs[rows] |= titles.repairs | descriptions.repairs
    headings = [""] * len(table)
    repeats = []
    view, ends = data.data, offsets.tolist()
    for row, title, description in zip(
        rows.tolist(), titles.text.to_pylist(), descriptions.text.to_pylist(), strict=True
    ):
        # Only the body's opening is decoded. A character takes at most four bytes, and the last may be cut.
        reach = ends[row] + 4 * (max(len(title), len(description)) + NEAR_START)
        opening = str(view[ends[row] : min(reach, ends[row + 1])], "utf-8", "ignore")
        heading, has_repeat = heading_of(title, description, opening)
        headings[row] = f"{heading}\n" if heading and opening else heading
        if has_repeat:
            repeats.append(row)
    repairs[repeats] |= Repair.REPEATED_HEADING.value
    return Cleaned(pc.binary_join_element_wise(pa.array(headings, _TEXT), bodies, pa.scalar("", _TEXT)), repairs)


def _clean_field(column: pa.ChunkedArray, rescue_dumps: bool) -> Cleaned:
    raw = in_one_piece(column.cast(_TEXT))
    texts, seen = tidy(raw.fill_null("") if raw.null_count else raw)
    repairs = np.zeros(len(texts), np.uint8)
    rows = np.flatnonzero(seen)
    changed: dict[int, str] = {}
    for row, before in zip(rows.tolist(), texts.take(rows).to_pylist(), strict=True):
        after = before
        if seen[row] & SYNTAX:
            after, repairs[row] = _repair(before, rescue_dumps)
        if repairs[row] or (seen[row] & COMPOSABLE and nfc(before) != before):
            changed[row] = after
    if not changed:
        return Cleaned(texts, repairs)
    # Repairs leave whitespace behind, and NFC comes last since a dropped character may have kept two others apart.
    tidied, _ = tidy(pa.array(changed.values(), _TEXT))
    mask = np.zeros(len(texts), np.bool_)
    mask[list(changed)] = True
    final = pa.array([nfc(text) for text in tidied.to_pylist()], _TEXT)
    return Cleaned(pc.replace_with_mask(texts, pa.array(mask), final), repairs)


def _repair(text: str, rescue_dumps: bool) -> tuple[str, int]:
    repairs = 0
    if (rescued := rescue(text)) is not None:
        if not rescue_dumps or rescued == text:
            return text, repairs  # The gate must see the dump as it came.
        text, repairs = rescued, Repair.RESCUED_DUMP.value
    if (stripped := strip_tags(text)) != text:
        repairs |= Repair.MARKUP.value
    if (decoded := decode_entities(stripped)) != stripped:
        repairs |= Repair.ENTITIES.value
        # A feed may have escaped the dump along with everything else.
        if rescue_dumps and (rescued := rescue(decoded)) not in (None, decoded):
            return rescued or "", repairs | Repair.RESCUED_DUMP.value
    return decoded, repairs
