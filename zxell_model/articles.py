"""The articles inside shards: where they lie, what identifies them, and which of them a model has not seen."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from zxell_model.corpus import Corpus, Shard, Tokens
from zxell_model.errors import Blocked
from zxell_model.likeness import likeness_keys
from zxell_model.shard_format import TOKEN, UNLABELLED, Split, article_ends

Hashes = NDArray[np.uint64]
"""Of articles' tokens, sorted."""
NO_HASHES: Hashes = np.empty(0, np.uint64)
_TOKENS_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Article:
    language: str
    shard: str
    position: int
    """In the shard, counted from 0."""
    tokens: Tokens
    """With the closing EOS."""
    source: str = ""
    """Empty where the shards name none."""


def article_edges(shard: Shard, eos_id: int) -> NDArray[np.intp]:
    """Article i is `shard.tokens[edges[i] : edges[i + 1]]`."""
    edges = np.append(0, article_ends(shard.tokens, eos_id))
    if shard.languages is not None and len(edges) - 1 != len(shard.languages):
        raise Blocked(
            f"{shard.record.tokens_file} has {len(edges) - 1:,} articles that end in id {eos_id}, but "
            f"{shard.record.langs_file} labels {len(shard.languages):,}. Build the shards again."
        )
    return edges


def articles_of(corpus: Corpus, split: Split) -> list[Article]:
    articles = []
    for shard in corpus.of_split(split):
        edges = article_edges(shard, corpus.index.eos_id).tolist()
        if shard.languages is None:
            languages = [UNLABELLED] * (len(edges) - 1)
        else:
            languages = [corpus.index.languages[label] for label in shard.languages.tolist()]
        names = (
            [""] * len(languages) if shard.sources is None else [corpus.index.sources[n].name for n in shard.sources]
        )
        articles += [
            Article(language, shard.record.name, at, shard.tokens[edges[at] : edges[at + 1]], names[at])
            for at, language in enumerate(languages)
        ]
    return articles


def train_hashes(corpus: Corpus) -> Hashes:
    hashes = [NO_HASHES]
    for shard in corpus.of_split("train"):
        # The low halves of 32-bit ids tell articles apart as well.
        edges, narrow = article_edges(shard, corpus.index.eos_id), shard.tokens.astype(TOKEN, copy=False)
        tokens = narrow.data
        each = (xxh3_64_intdigest(tokens[start:end]) for start, end in pairwise(edges.tolist()))
        hashes.append(np.fromiter(each, np.uint64))
        cuts = np.unique(np.append(np.searchsorted(edges, range(0, edges[-1], _TOKENS_AT_ONCE)), len(edges) - 1))
        for first, last in pairwise(cuts):
            hashes.append(likeness_keys(narrow[edges[first] : edges[last]], edges[first : last + 1] - edges[first]))
    return np.unique(np.concatenate(hashes))


def is_among(tokens: Tokens, hashes: Hashes, *, or_corrected: bool = False) -> bool:
    tokens = np.ascontiguousarray(tokens).astype(TOKEN, copy=False)
    wanted = np.array([xxh3_64_intdigest(tokens.data)], np.uint64)
    if or_corrected:
        wanted = np.append(wanted, likeness_keys(tokens, np.array([0, len(tokens)])))
    return bool(len(hashes) and (hashes[np.minimum(hashes.searchsorted(wanted), len(hashes) - 1)] == wanted).any())


def by_language(articles: list[Article], languages: list[str]) -> dict[str, list[Article]]:
    """In the order of `languages`, without those that have no article."""
    groups: dict[str, list[Article]] = {language: [] for language in [*languages, UNLABELLED]}
    for article in articles:
        groups[article.language].append(article)
    return {language: group for language, group in groups.items() if group}
