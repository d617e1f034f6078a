"""Perplexity by language, on windows spread evenly over a whole split."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import torch

from zxell_model.corpus import Corpus, Shard, Tokens
from zxell_model.errors import Blocked
from zxell_model.hardware import Hardware
from zxell_model.loader import TokenStream
from zxell_model.loss import token_losses
from zxell_model.model import Decoder
from zxell_model.shard_format import TOKEN, Split


@dataclass(frozen=True)
class LanguageSample:
    windows: Tokens
    """(count, length + 1), from this language's articles alone."""
    split_tokens: int
    """The language's tokens in the whole split: its weight in "all"."""


def sample_split(corpus: Corpus, split: Split, context: int, windows: int) -> dict[str, LanguageSample]:
    """Up to `windows` windows for each language that the split has. They are the same on every call."""
    articles: dict[int, list[Tokens]] = defaultdict(list)
    for shard in corpus.of_split(split):
        for language, article in _labelled_articles(shard, corpus.index.eos_id):
            articles[language].append(article)
    eos = np.array([corpus.index.eos_id], TOKEN)
    return {
        corpus.index.languages[language]: _spread(TokenStream([eos, *articles[language]]), context, windows)
        for language in sorted(articles)
    }


def _labelled_articles(shard: Shard, eos_id: int) -> list[tuple[int, Tokens]]:
    if shard.languages is None:
        raise Blocked(f"{shard.record.tokens_file} has no language file, so it cannot be evaluated by language.")
    articles = np.split(shard.tokens, np.flatnonzero(shard.tokens == eos_id) + 1)[:-1]
    if len(articles) != len(shard.languages):
        raise Blocked(
            f"{shard.record.tokens_file} has {len(articles):,} articles that end in id {eos_id}, but "
            f"{shard.record.langs_file} labels {len(shard.languages):,}. Build the shards again."
        )
    return list(zip(shard.languages.tolist(), articles, strict=True))


def _spread(stream: TokenStream, context: int, windows: int) -> LanguageSample:
    """A window from the middle of each of `windows` equal stretches, so that every token is as likely to be read."""
    targets = len(stream) - 1
    length = min(context, targets)
    count = min(windows, targets // length)
    starts = [((2 * stretch + 1) * targets // count - length) // 2 for stretch in range(count)]
    return LanguageSample(np.stack([stream.read(start, length + 1) for start in starts]), targets)


def perplexities(model: Decoder, samples: dict[str, LanguageSample], hardware: Hardware) -> dict[str, float]:
    """For "all" and each language. "all" weighs a language's loss by its tokens in the split, not in the sample."""
    losses = {language: _mean_loss(model, sample.windows, hardware) for language, sample in samples.items()}
    overall = np.average(list(losses.values()), weights=[sample.split_tokens for sample in samples.values()])
    return {name: round(float(np.exp(loss)), 3) for name, loss in {"all": overall, **losses}.items()}


@torch.no_grad()
def _mean_loss(model: Decoder, windows: Tokens, hardware: Hardware) -> float:
    losses = []
    for inputs, targets in hardware.micro_batches(windows):
        with hardware.autocast():
            hidden = model(inputs)
        losses.append(token_losses(hidden, model.head, targets, hardware.dtype))
    return torch.cat(losses).mean().item()
