"""What a vocabulary's size buys: characters per token, and the tokens that the corpus would come to."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from zxell_assets.corpus.splits.boundaries import REJECTED, TRAIN
from zxell_assets.project.folder import Project
from zxell_assets.store.articles import Articles, Rows
from zxell_assets.store.certificates import certified
from zxell_assets.store.parts import store_of
from zxell_assets.tokens.tokenizer.training import balanced_sample, count_sample, train_model
from zxell_model.errors import BadInput
from zxell_model.tokenizing import Tokenizer, open_tokenizer

_MEASURED_BYTES = 1_000_000
_LONGEST_MEASURED = 50_000


class Language(NamedTuple):
    name: str
    articles: int
    size: int
    """UTF-8 bytes in all three splits."""
    sample: list[str]


class Measure(NamedTuple):
    tokenizer: str
    vocab_size: int
    lang: str
    characters_per_token: float
    projected_tokens: int


def compare_tokenizers(
    project: Project, sizes: Sequence[int], brought: Mapping[str, Tokenizer], *, skip_unfit: bool
) -> list[Measure]:
    """Trains each size as the asset `tokenizer` would, and keeps none. `skip_unfit` drops sizes that cannot be."""
    with store_of(project).locked():
        articles = Articles(store_of(project), certified(project, "split_boundaries"))
        budget = project.settings.tokenizer.sample_megabytes * 1e6
        learnt_from = balanced_sample(articles, articles["split"] == TRAIN, budget)
        languages = _languages(articles, learnt_from)
        words = count_sample(project, articles, learnt_from)
    processors = {}
    for size in sizes:
        with project.progress(f"Training {size:,} pieces", 0):
            try:
                processors[f"{size:,} pieces"] = open_tokenizer(train_model(words, size))
            except BadInput:
                if not skip_unfit or (size == sizes[-1] and not processors and not brought):
                    raise
    return [
        row for name, processor in {**processors, **brought}.items() for row in _measure(name, processor, languages)
    ]


def _languages(articles: Articles, learnt_from: Rows) -> list[Language]:
    """A tokenizer flatters the text that it has learnt from, so the samples are of other articles wherever possible."""
    kept, sizes, hashes = articles["split"] != REJECTED, articles["bytes"], articles["text_hash"]
    members, samples = {}, {}
    for code in np.unique(articles.langs.codes[kept]).tolist():
        members[code] = np.flatnonzero(kept & (articles.langs.codes == code))
        unseen = np.setdiff1d(members[code], learnt_from)
        rows = unseen if len(unseen) else members[code]
        rows = rows[np.argsort(hashes[rows])]
        measured = np.cumsum(np.minimum(sizes[rows], _LONGEST_MEASURED))
        samples[code] = rows[: np.searchsorted(measured, _MEASURED_BYTES) + 1].tolist()
    texts = (text[:_LONGEST_MEASURED] for text in articles.texts([row for rows in samples.values() for row in rows]))
    return [
        Language(articles.langs.names[code], len(rows), int(sizes[rows].sum()), [next(texts) for _ in samples[code]])
        for code, rows in members.items()
    ]


def _measure(name: str, processor: Tokenizer, languages: list[Language]) -> Iterator[Measure]:
    characters = tokens = 0.0
    for language in languages:
        scale = language.size / sum(len(text.encode()) for text in language.sample)
        own_characters = scale * sum(map(len, language.sample))
        own_tokens = max(1, scale * sum(len(ids) for ids in processor.encode(language.sample)))
        ratio = round(own_characters / own_tokens, 2)
        # Each article ends in an EOS.
        yield Measure(name, processor.get_piece_size(), language.name, ratio, round(own_tokens) + language.articles)
        characters, tokens = characters + own_characters, tokens + own_tokens
    total = round(tokens) + sum(language.articles for language in languages)
    yield Measure(name, processor.get_piece_size(), "all", round(characters / tokens, 2), total)
