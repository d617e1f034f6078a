"""Choosing articles from shards: at random, the longest, or the most repetitive."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from zxell_assets.project.wording import listed
from zxell_assets.show.folders import ShardFolder
from zxell_assets.tokens.shards.audit import quick_token_ratio, token_ratio
from zxell_assets.tokens.shards.reading import ShardFile
from zxell_model.errors import BadInput

type Order = Literal["random", "longest", "repetitive"]
type Numbers = NDArray[np.int64]

# Compressing takes a second for 50M tokens, so beyond this many only the likeliest articles are compressed.
COMPRESSED_TOKENS = 6_000_000
_WINDOWS, _WINDOW = 3, 16
_EXACTLY_RANKED = 30


class Pick(NamedTuple):
    shard: ShardFile
    number: int

    @property
    def tokens(self) -> NDArray[np.uint16]:
        return self.shard.article(self.number)

    @property
    def offset(self) -> int:
        return self.shard.start_of(self.number)

    @property
    def lang(self) -> str:
        return self.shard.languages[int(self.shard.labels[self.number])]


def pick_articles(
    folder: ShardFolder, names: list[str], order: Order, count: int, lang: str | None = None, seed: int | None = None
) -> list[Pick]:
    if order == "random":
        picks = _random(folder, names, count, lang, np.random.default_rng(seed))
    elif order == "longest":
        picks = [
            Pick(shard, number)
            for shard, numbers in _candidates(folder, names, lang)
            for number in numbers[np.argsort(-shard.lengths[numbers], kind="stable")[:count]].tolist()
        ]
        picks.sort(key=lambda pick: -len(pick.tokens))
    else:
        budget = COMPRESSED_TOKENS / sum(folder.file(name).stat().st_size / 2 + 1 for name in names)
        picks = [
            Pick(shard, number)
            for shard, numbers in _candidates(folder, names, lang)
            for number in _shortlist(shard, numbers, budget * len(shard.tokens), count).tolist()
        ]
        picks = sorted(picks, key=lambda pick: quick_token_ratio(pick.tokens))[: count + _EXACTLY_RANKED]
        picks.sort(key=lambda pick: token_ratio(pick.tokens))
    if not picks:
        langs = sorted({shard.languages[code] for shard in map(folder.shard, names) for code in set(shard.labels)})
        raise BadInput(f"No article in {listed(names)} is labelled {lang}. They have: {listed(langs, 20) or 'none'}.")
    return picks[:count]


def _candidates(folder: ShardFolder, names: list[str], lang: str | None) -> Iterator[tuple[ShardFile, Numbers]]:
    for shard in map(folder.shard, names):
        codes = [code for code, name in enumerate(shard.languages) if lang is None or name.lower() == lang.lower()]
        yield shard, np.flatnonzero(np.isin(shard.labels, codes))


def _random(
    folder: ShardFolder, names: list[str], count: int, lang: str | None, rng: np.random.Generator
) -> list[Pick]:
    """Shards are drawn first, by their size, so that only those are read."""
    sizes = np.array([folder.file(name).stat().st_size + 1 for name in names])
    shares = dict(zip(names, rng.multinomial(count, sizes / sizes.sum()).tolist(), strict=True))
    picks: list[Pick] = []
    spare: list[Pick] = []
    for name in sorted(names, key=lambda name: -shares[name]):
        if not shares[name] and len(picks) + len(spare) >= count:
            break
        shard, numbers = next(_candidates(folder, [name], lang))
        drawn = [Pick(shard, number) for number in rng.permutation(numbers)[:count].tolist()]
        picks += drawn[: shares[name]]
        spare += drawn[shares[name] :]
    return picks + spare


def _shortlist(shard: ShardFile, numbers: Numbers, budget: float, fewest: int) -> Numbers:
    """Half of the budget for the longest articles, and half for those whose sampled tokens repeat most."""
    lengths = shard.lengths[numbers]
    if lengths.sum() <= budget or len(shard.tokens) < _WINDOW:
        return numbers
    starts = (shard.ends[numbers] - lengths)[:, None] + lengths[:, None] * np.arange(1, _WINDOWS + 1) // (_WINDOWS + 1)
    windows = sliding_window_view(shard.tokens, _WINDOW)
    samples = np.sort(windows[np.minimum(starts, len(windows) - 1)].reshape(len(numbers), -1))
    distinct = np.count_nonzero(samples[:, 1:] != samples[:, :-1], axis=1)
    # The windows of a short article overlap.
    distinct[lengths < (_WINDOWS + 1) * _WINDOW] = _WINDOWS * _WINDOW
    orders = np.argsort(-lengths), np.argsort(distinct)
    chosen = [order[: np.searchsorted(np.cumsum(lengths[order]), budget / 2) + fewest] for order in orders]
    return numbers[np.union1d(*chosen)]
