"""Reading what steps took out of the articles."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zxell_assets.store.articles import Articles
from zxell_assets.store.parts import Files
from zxell_assets.store.reasons import BOILERPLATE


def removed_in(articles: Articles, files: Files, part: int, *, with_text: bool = True) -> pa.Table:
    """Row, reason, bytes and text, from the `files` of cleaned_articles. Rows count through all parts."""
    lines = articles.store.read_table(files["edits"][part])
    columns = {"reason": pa.repeat(BOILERPLATE, len(lines)), "bytes": pc.binary_length(lines["text"]).cast(pa.int64())}
    tables = [pa.table({"row": lines["row"].cast(pa.int64()), **columns, "text": lines["text"]})]
    # Stores up to format 2 have no record of anything else.
    if "removed" in files:
        tables.insert(
            0, articles.store.read_table(files["removed"][part], None if with_text else ["row", "reason", "bytes"])
        )
    table = pa.concat_tables(tables, promote_options="permissive")
    return table.set_column(0, "row", pc.add(table["row"], int(articles.firsts[part])))


def removed_from(articles: Articles, files: Files, row: int) -> Iterator[dict[str, Any]]:
    part, _ = next(articles.by_part(np.array([row])))
    table = removed_in(articles, files, part)
    yield from table.filter(pc.equal(table["row"], row)).to_pylist()
