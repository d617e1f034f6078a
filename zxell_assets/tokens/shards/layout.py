"""Which article goes where. It depends on the text alone, never on files, ids or workers."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from zxell_assets.corpus.splits.boundaries import REJECTED, TRAIN
from zxell_assets.store.articles import Articles, Rows
from zxell_model.errors import BadInput
from zxell_model.shard_format import FIRST_LANGUAGES, MAX_LANGUAGES

if TYPE_CHECKING:  # `zxell trace` has no time to import numba.
    from zxell_assets.kernels.columns import Bytes
    from zxell_assets.kernels.hashing import Hashes


def shard_numbers(hashes: Hashes, splits: Bytes, train_shards: int) -> Rows:
    """Places in `ShardSettings.names`. Within a shard, articles lie in the order of their hash, which shuffles them."""
    share = ((hashes >> np.uint64(32)) * np.uint64(train_shards) >> np.uint64(32)).astype(np.int64)
    return np.where(splits == TRAIN, share, train_shards + splits.astype(np.int64) - 1)


def rows_of_shard(articles: Articles, number: int, train_shards: int) -> Rows:
    hashes, splits = articles["text_hash"], articles["split"]
    rows = np.flatnonzero((splits != REJECTED) & (shard_numbers(hashes, splits, train_shards) == number))
    return rows[np.argsort(hashes[rows])]


def language_order(present: Iterable[str]) -> list[str]:
    languages = [*FIRST_LANGUAGES, *sorted(set(present) - set(FIRST_LANGUAGES))]
    if len(languages) > MAX_LANGUAGES:
        raise BadInput(f"There are {len(languages)} languages; shards hold {MAX_LANGUAGES}. [[exclude]] the smallest.")
    return languages
