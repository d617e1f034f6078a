"""Which article goes where. In a compact set that depends on the text alone, never on files, ids or workers."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from zxell_assets.corpus.splits.boundaries import TRAIN
from zxell_assets.store.articles import Rows
from zxell_model.errors import BadInput
from zxell_model.shard_format import FIRST_LANGUAGES, MAX_LANGUAGES

if TYPE_CHECKING:  # `zxell trace` has no time to import numba.
    from zxell_assets.kernels.columns import Bytes
    from zxell_assets.kernels.hashing import Hashes


HELD_OUT = -1
# An update rewrites the last tail, so this bounds its cost. A corpus that doubles then has 35 tails.
_FULL_TAIL_SHARE = 0.02
# Each is a file to open, hash and copy. Beyond this, one rewrite of everything is the smaller nuisance.
_MOST_TAILS = 64
# Where most shards must be written anyway, compacting costs little more.
_REWRITTEN_SHARE = 0.5


class Layout(NamedTuple):
    """Train shards from `shards.train` on are tails: they hold what came after the last compaction."""

    hashes: Hashes
    """Of the articles' texts, sorted. Within a shard they lie in this order, which shuffles them."""
    shards: Rows
    """For each, the number of its train shard, or HELD_OUT."""
    tokens: Rows


def home_shards(hashes: Hashes, train_shards: int) -> Rows:
    return ((hashes >> np.uint64(32)) * np.uint64(train_shards) >> np.uint64(32)).astype(np.int64)


def compact_layout(hashes: Hashes, splits: Bytes, tokens: Rows, train_shards: int) -> Layout:
    return Layout(hashes, np.where(splits == TRAIN, home_shards(hashes, train_shards), HELD_OUT), tokens)


def updated_layout(earlier: Layout, compact: Layout, train_shards: int) -> Layout | None:
    """Articles stay where they are, and those that are new to train join the tail. None where compacting is better."""
    is_train, was_train = compact.shards != HELD_OUT, earlier.shards != HELD_OUT
    if not (is_train.any() and was_train.any()):
        return None
    places = np.minimum(np.searchsorted(earlier.hashes, compact.hashes), len(earlier.hashes) - 1)
    stays = is_train & was_train[places] & (earlier.hashes[places] == compact.hashes)
    shards = np.where(stays, earlier.shards[places], HELD_OUT)
    last, total = max(train_shards - 1, int(shards.max())), compact.tokens[is_train].sum()
    has_room = last >= train_shards and compact.tokens[shards == last].sum() < _FULL_TAIL_SHARE * total
    is_new, tail = is_train & ~stays, last + (not has_room)
    shards[is_new] = tail
    has_left = was_train.copy()
    has_left[places[stays]] = False
    rewritten = np.isin(shards, earlier.shards[has_left]) | ((shards == tail) & is_new.any())
    if compact.tokens[rewritten].sum() > _REWRITTEN_SHARE * total or shards.max() >= train_shards + _MOST_TAILS:
        return None
    return compact._replace(shards=shards)


def language_order(present: Iterable[str], earlier: Sequence[str] = FIRST_LANGUAGES) -> list[str]:
    """A language keeps its number, so that a new one rewrites no shard."""
    languages = [*earlier, *sorted(set(present) - set(earlier))]
    if len(languages) > MAX_LANGUAGES:
        raise BadInput(f"There are {len(languages)} languages; shards hold {MAX_LANGUAGES}. [[exclude]] the smallest.")
    return languages
