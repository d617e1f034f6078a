"""The repairs of one field, in their order."""

import numpy as np
import pyarrow as pa

from zxell_assets.steps.batch import Batch
from zxell_assets.steps.repairs import characters, markup, pages, rescue
from zxell_assets.steps.runner import Runner

FIELD_REPAIRS = (
    characters.collapse_whitespace,
    characters.drop_invisible,
    pages.parse_pages,
    rescue.rescue_dumps,
    markup.remove_tags,
    markup.spell_out_entities,
    rescue.rescue_escaped_dumps,
    characters.close_gaps,
    characters.compose,
)


def repaired_field(batch: Batch, name: str, rows: np.ndarray) -> Batch:
    """Of the title or the description, for some rows. They are booked where they join the text."""
    field = Batch(pa.table({"content": batch.articles[name].take(rows)}), batch.kind, batch.clean)
    Runner(field).run(FIELD_REPAIRS)
    return field
