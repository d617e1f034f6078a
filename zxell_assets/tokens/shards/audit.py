"""The token-level rules, by language and split, on the bytes that training would read."""

import hashlib
import math
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from zxell_assets.corpus.gate.lengths import FEWEST_ARTICLES, length_gap
from zxell_assets.project.settings import GateSettings
from zxell_assets.project.wording import counted, excerpt, percent
from zxell_assets.store.manifests import Check
from zxell_assets.tokens.shards.reading import ShardFile
from zxell_model.shard_format import SPLITS, TOKEN, SourceLabel

LONG_ARTICLE = 2000
_USUAL_VOCABULARY = 48_000
# The quick compressor is never this much worse than zlib, so only articles that come near the limit need zlib.
_QUICK_MARGIN = 0.2
_PLOTTED = 60


class ShardAudit(NamedTuple):
    name: str
    sha256: str
    highest_id: int
    languages: list[str]
    labels: NDArray[np.uint8]
    lengths: NDArray[np.int32]
    repetitive: NDArray[np.bool_]
    is_news: NDArray[np.bool_]
    ratios: list[tuple[str, float]]
    """Language and zlib ratio of a sample of the articles."""

    @property
    def split(self) -> str:
        return next((split for split in SPLITS if split in self.name), "train")


type Describe = Callable[[ShardAudit, int], str]
"""Tells a person which article is at a place in a shard."""


def ratio_limit(gate: GateSettings, vocab_size: int) -> float:
    """A small vocabulary leaves the high bits of every token unused, and any text then compresses that much more."""
    return gate.min_token_zlib_ratio * min(1, math.log(vocab_size) / math.log(_USUAL_VOCABULARY))


def token_ratio(tokens: NDArray[np.uint16]) -> float:
    """Of the low 16 bits, so that one limit serves for ids of any width."""
    return len(zlib.compress(tokens.astype(TOKEN, copy=False).data)) / (TOKEN.itemsize * len(tokens))


def quick_token_ratio(tokens: NDArray[np.uint16]) -> float:
    return len(isal_zlib.compress(tokens.astype(TOKEN, copy=False).view(np.uint8).data, 1)) / (
        TOKEN.itemsize * len(tokens)
    )


def audit_shard(
    path: Path, eos: int, languages: list[str], sources: list[SourceLabel], dtype: np.dtype[Any], limit: float
) -> ShardAudit:
    shard = ShardFile.open(path, eos, languages, dtype)
    lengths, repetitive = shard.lengths, np.zeros(len(shard.ends), np.bool_)
    is_news = shard.is_news(sources)
    for number in np.flatnonzero(is_news & (lengths > LONG_ARTICLE)).tolist():
        tokens = shard.article(number)
        if quick_token_ratio(tokens) < limit + _QUICK_MARGIN:
            repetitive[number] = token_ratio(tokens) < limit
    sample = range(0, len(lengths), len(lengths) // _PLOTTED + 1)
    return ShardAudit(
        name=path.stem,
        sha256=hashlib.sha256(shard.tokens.data).hexdigest(),
        highest_id=int(shard.tokens.max(initial=0)),
        languages=shard.languages,
        labels=shard.labels,
        lengths=lengths.astype(np.int32),
        repetitive=repetitive,
        is_news=is_news,
        ratios=[(shard.languages[shard.labels[n]], token_ratio(shard.article(n)[:20_000])) for n in sample],
    )


class Group(NamedTuple):
    """The articles of one language in one split."""

    split: str
    lang: str
    members: list[tuple[ShardAudit, NDArray[np.int64]]]
    lengths: NDArray[np.int32]
    repetitive: NDArray[np.bool_]
    is_news: NDArray[np.bool_]

    @property
    def length_gap(self) -> float:
        return length_gap(self.lengths[self.is_news])

    @property
    def repetitive_share(self) -> float:
        return float(self.lengths[self.repetitive].sum() / self.lengths.sum())

    def longest(self, describe: Describe, among: NDArray[np.bool_]) -> Iterator[str]:
        firsts = np.cumsum([0, *(len(numbers) for _, numbers in self.members)])
        weights = self.lengths * among
        for place in np.argsort(-weights, kind="stable")[: min(3, np.count_nonzero(weights))]:
            member = np.searchsorted(firsts, place, side="right") - 1
            shard, numbers = self.members[member]
            number = int(numbers[place - firsts[member]])
            where = f"{shard.name} at {int(shard.lengths[:number].sum())}"
            yield f"  {where} ({self.lengths[place]:,} tokens): {describe(shard, number)}"


def group_articles(audits: list[ShardAudit]) -> list[Group]:
    members: dict[tuple[str, str], list[tuple[ShardAudit, NDArray[np.int64]]]] = {}
    for shard in audits:
        for code in np.flatnonzero(np.bincount(shard.labels)):
            key = (shard.split, shard.languages[code])
            members.setdefault(key, []).append((shard, np.flatnonzero(shard.labels == code)))
    return [
        Group(
            *key,
            own,
            np.concatenate([shard.lengths[numbers] for shard, numbers in own]),
            np.concatenate([shard.repetitive[numbers] for shard, numbers in own]),
            np.concatenate([shard.is_news[numbers] for shard, numbers in own]),
        )
        for key, own in sorted(members.items(), key=lambda item: (SPLITS.index(item[0][0]), item[0][1]))
    ]


def summary(groups: list[Group]) -> list[dict[str, object]]:
    return [
        {
            "split": group.split,
            "lang": group.lang,
            "articles": len(group.lengths),
            "tokens": int(group.lengths.sum()),
            "median_tokens": int(np.median(group.lengths)),
            "length_gap": round(group.length_gap, 2),
            "repetitive_percent": round(100 * group.repetitive_share, 2),
        }
        for group in groups
    ]


def check_tokens(groups: list[Group], gate: GateSettings, limit: float, describe: Describe, advice: str) -> list[Check]:
    repetitive, stretched = [], []
    for group in groups:
        name = f"{excerpt(group.lang)} in {group.split}"
        if group.repetitive_share > gate.max_suspect_share:
            repetitive += [
                f"{name}: {percent(group.repetitive_share)} of the tokens are in "
                f"{counted(group.repetitive.sum(), 'long article')} with a zlib ratio under {limit:.2f}; "
                f"the limit is {percent(gate.max_suspect_share)}.",
                *group.longest(describe, group.repetitive),
            ]
        # The mean of a small val split swings by chance.
        if group.is_news.sum() >= 5 * FEWEST_ARTICLES and (gap := group.length_gap) > gate.max_length_gap:
            stretched += [
                f"{name}: the mean length is {gap:.1f} times the median; "
                f"gate.max_length_gap is {gate.max_length_gap:g}.",
                *group.longest(describe, group.is_news),
            ]
    worst = max((group.repetitive_share for group in groups), default=0)
    widest = max((group.length_gap for group in groups), default=1)
    verdicts = {
        "token_zlib_ratio": (
            repetitive,
            f"At most {percent(worst)} of any language's tokens in a split are repetitive.",
        ),
        "token_length_gap": (stretched, f"The mean length is at most {widest:.2f} times the median."),
    }
    return [
        Check(name=name, passed=not lines, message="\n".join([*lines, advice]) if lines else verdict)
        for name, (lines, verdict) in verdicts.items()
    ]
