"""The articles inside shards: where they lie, what identifies them, and which of them a model has not seen."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from zxell_model.corpus import Corpus, Shard, Tokens
from zxell_model.errors import Blocked
from zxell_model.shard_format import TOKEN, UNLABELLED, Split, article_ends

Hashes = NDArray[np.uint64]
"""Of articles' tokens, sorted."""
NO_HASHES: Hashes = np.empty(0, np.uint64)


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
        edges, tokens = article_edges(shard, corpus.index.eos_id).tolist(), shard.tokens.data
        each = (xxh3_64_intdigest(tokens[edges[at] : edges[at + 1]]) for at in range(len(edges) - 1))
        hashes.append(np.fromiter(each, np.uint64))
    return np.unique(np.concatenate(hashes))


def is_among(tokens: Tokens, hashes: Hashes) -> bool:
    wanted = np.uint64(xxh3_64_intdigest(np.ascontiguousarray(tokens, TOKEN).data))
    place = hashes.searchsorted(wanted)
    return bool(place < len(hashes) and hashes[place] == wanted)


def by_language(articles: list[Article], languages: list[str]) -> dict[str, list[Article]]:
    """In the order of `languages`, without those that have no article."""
    groups: dict[str, list[Article]] = {language: [] for language in [*languages, UNLABELLED]}
    for article in articles:
        groups[article.language].append(article)
    return {language: group for language, group in groups.items() if group}
