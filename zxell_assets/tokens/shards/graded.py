"""Reading the translations of some grades, part by part."""

from collections.abc import Iterator

import numpy as np

from zxell_assets.kernels.hashing import Hashes
from zxell_assets.project.translate_settings import STRICTNESS
from zxell_assets.store.articles import Rows, TextPart
from zxell_assets.store.manifests import Manifest
from zxell_assets.store.parts import Store


def graded_parts(
    store: Store, filtered: Manifest, least: int, most: int = len(STRICTNESS), *, at_random: bool = False
) -> Iterator[tuple[TextPart, Rows, Hashes]]:
    """Each part that has any, and their rows and hashes, in the order of the hashes."""
    table, first = store.read_table(filtered.files["grades"][0], ["text_hash", "grade"]), 0
    if at_random:
        table = table.set_column(1, "grade", [np.random.RandomState(0).permutation(table["grade"].to_numpy())])
    for text in filtered.files["text"]:
        hashes, grades = (column.to_numpy() for column in table.slice(first, text.rows).columns)
        rows, first = np.flatnonzero((least <= grades) & (grades <= most)), first + text.rows
        if len(rows):
            rows = rows[np.argsort(hashes[rows])]
            yield TextPart(text, filtered.files["edits"][0]), rows, hashes[rows]
