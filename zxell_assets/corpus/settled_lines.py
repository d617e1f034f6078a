"""Certified articles keep their text, where an update would only move a few lines into or out of boilerplate.

A handful of changed articles reaches every shard, and has all of them written and copied again.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from zxell_assets.corpus.boilerplate import Lines
from zxell_assets.kernels.columns import distinct, ranges
from zxell_assets.kernels.hashing import Hashes
from zxell_assets.store.articles import Selection, is_among
from zxell_assets.store.parts import Files, Store

# Of the articles. Each keeps a line or two that it had anyway, which is about a ten-thousandth of the text.
_MOST_WAITING_SHARE = 0.0025


class Settled(NamedTuple):
    lines: Lines
    waiting: int
    """Articles whose text a build from nothing would change."""


def record_of(store: Store, keys: Hashes, may_be_cut: Selection, lines: Lines) -> Files:
    """`keys` stand for each article's channel and whole text."""
    cuts = pa.table({"article": keys[lines.rows], "line": lines.numbers}).group_by(["article", "line"]).aggregate([])
    return {
        "settled_articles": [store.put_arrays("settled", pa.table({"article": distinct(keys[may_be_cut])}))],
        "settled_lines": [store.put_table("settled", cuts.sort_by([("article", "ascending"), ("line", "ascending")]))],
    }


def settled_since(store: Store, earlier: Files, keys: Hashes, may_be_cut: Selection, found: Lines) -> Settled:
    """`earlier` has the record of a build with the same rules. Once many articles wait, all of them change."""
    stored = [*earlier["settled_articles"], *earlier["settled_lines"]]
    if not all(map(store.intact, stored)):
        return Settled(found, 0)
    known, cuts = map(store.read_table, stored)
    is_old = may_be_cut & is_among(keys, known["article"].to_numpy())
    old, cut = np.flatnonzero(is_old), cuts["article"].to_numpy()
    firsts, ends = (np.searchsorted(cut, keys[old], side) for side in ("left", "right"))
    before = np.repeat(old, ends - firsts) << 32 | cuts["line"].to_numpy()[ranges(firsts, ends - firsts)]
    now = found.rows << 32 | found.numbers
    waiting = len(distinct(np.setxor1d(before, now[is_old[found.rows]], assume_unique=True) >> 32))
    if waiting > _MOST_WAITING_SHARE * may_be_cut.sum():
        return Settled(found, 0)
    lines = np.sort(np.concatenate([before, now[~is_old[found.rows]]]))
    return Settled(Lines(lines >> 32, lines.astype(np.int32)), waiting)
