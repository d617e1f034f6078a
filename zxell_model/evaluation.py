"""Perplexity by language: on windows spread over a split while training, and on all of it afterwards."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch

from zxell_model.articles import NO_HASHES, Article, Hashes, articles_of, by_language, is_among
from zxell_model.checkpoint import load_model
from zxell_model.corpus import Corpus, Tokens
from zxell_model.errors import BadInput
from zxell_model.hardware import Hardware, hardware_to_run, reuse_freed_memory
from zxell_model.loader import TokenStream
from zxell_model.loss import token_losses
from zxell_model.model import Decoder
from zxell_model.runs import RunState, load_tokenizer, trained_on
from zxell_model.scores import Score, SplitScores, total_of
from zxell_model.shard_format import Split, token_type
from zxell_model.tokenizing import Tokenizer, encode, open_tokenizer

Advance = Callable[[float], None]

# Bounds the copies of a large split that are in memory at once.
WINDOWS_AT_ONCE = 256
# Every normaliser but the identity changes this.
_UNNORMALISED = "Ａ  b\nc"


@dataclass(frozen=True)
class LanguageSample:
    windows: Tokens
    """(count, length + 1), from this language's articles alone."""
    split_tokens: int
    """The language's tokens in the whole split: its weight in "all"."""


def sample_split(
    corpus: Corpus, split: Split, context: int, windows: int, seen: Hashes = NO_HASHES
) -> dict[str, LanguageSample]:
    """Up to `windows` windows for each language that the split has. They are the same on every call."""
    unseen = [article for article in articles_of(corpus, split) if not is_among(article.tokens, seen)]
    return {
        language: _spread(_joined(articles, corpus.index.eos_id), context, windows)
        for language, articles in by_language(unseen, corpus.index.languages).items()
    }


def _joined(articles: list[Article], eos_id: int) -> TokenStream:
    return TokenStream([np.array([eos_id], articles[0].tokens.dtype), *(article.tokens for article in articles)])


def _spread(stream: TokenStream, context: int, windows: int) -> LanguageSample:
    """A window from the middle of each of `windows` equal stretches, so that every token is as likely to be read."""
    targets = len(stream) - 1
    length = min(context, targets)
    count = min(windows, targets // length)
    starts = [((2 * stretch + 1) * targets // count - length) // 2 for stretch in range(count)]
    return LanguageSample(np.stack([stream.read(start, length + 1) for start in starts]), targets)


def perplexities(model: Decoder, samples: dict[str, LanguageSample], hardware: Hardware) -> dict[str, float]:
    """For "all" and each language. "all" weighs a language's loss by its tokens in the split, not in the sample."""
    losses = {language: mean_loss(model, sample.windows, hardware) for language, sample in samples.items()}
    overall = np.average(list(losses.values()), weights=[sample.split_tokens for sample in samples.values()])
    return {name: round(float(np.exp(loss)), 3) for name, loss in {"all": overall, **losses}.items()}


@torch.no_grad()
def mean_loss(model: Decoder, windows: Tokens, hardware: Hardware) -> float:
    losses, head = [], model.head.to(hardware.dtype)
    with hardware.autocast():
        for inputs, targets in hardware.micro_batches(windows):
            hidden = model(inputs)
            with hardware.autocast(enabled=False):
                losses.append(token_losses(hidden, head, targets, hardware.dtype))
    return torch.cat(losses).mean().item()


def evaluate(
    run: RunState,
    corpus: Corpus,
    split: Split = "test",
    device: str = "auto",
    rivals: tuple[RunState, ...] = (),
    advance: Advance = lambda tokens: None,
    share: float = 1,
) -> SplitScores:
    """Score every token of the split once, leaving out the articles that the run, or any of `rivals`, trained on.

    `advance` is told how many more tokens have been scored. `share` takes a sample of each language's articles.
    """
    reuse_freed_memory()
    articles = _in_tokens_of(run, corpus, articles_of(corpus, split))
    kept = np.ones(len(articles), bool)
    for each in [run, *(rival for rival in rivals if rival is not run)]:
        seen, same = trained_on(each), each.tokenizer_sha256 == run.tokenizer_sha256
        theirs = articles if same else _in_tokens_of(each, corpus, articles_of(corpus, split))
        corrected = each.may_know_held_out_text(corpus.index)
        kept &= np.array([not is_among(article.tokens, seen, or_corrected=corrected) for article in theirs], bool)
    groups = by_language([articles[number] for number in np.flatnonzero(kept)], corpus.index.languages)
    groups = {language: group[:: round(1 / share)] for language, group in groups.items()}
    hardware, tokenizer = hardware_to_run(run.shape, device), load_tokenizer(run)
    model = load_model(run, hardware.device)
    languages: dict[str, list[Score]] = {}
    sources: dict[str, list[Score]] = {}
    for language, group in groups.items():
        for source in sorted({article.source for article in group}):
            score = _score(model, [each for each in group if each.source == source], tokenizer, hardware, advance)
            languages.setdefault(language, []).append(score)
            sources.setdefault(source, []).append(score)
    return SplitScores(
        split=split,
        languages={language: total_of(scores) for language, scores in languages.items()},
        sources={source: total_of(scores) for source, scores in sorted(sources.items()) if source},
        left_out=int((~kept).sum()),
    )


def _in_tokens_of(run: RunState, corpus: Corpus, articles: list[Article]) -> list[Article]:
    """Shards that were rebuilt with another tokenizer are decoded, and encoded with the run's."""
    if run.tokenizer_sha256 == corpus.index.tokenizer_sha256:
        return articles
    theirs, ours = open_tokenizer(corpus.tokenizer), load_tokenizer(run)
    if theirs.decode(theirs.encode(_UNNORMALISED)) != _UNNORMALISED:
        raise BadInput(
            f"{run.folder.name} has another tokenizer than these shards, whose tokenizer does not give the text back "
            "as it was. Evaluate it on shards built with its own tokenizer."
        )
    texts = theirs.decode([article.tokens[:-1].tolist() for article in articles]) if articles else []
    return [
        replace(article, tokens=np.array([*encode(ours, text), ours.eos_id()], token_type(run.vocab_size)))
        for article, text in zip(articles, texts, strict=True)
    ]


def _score(
    model: Decoder, articles: list[Article], tokenizer: Tokenizer, hardware: Hardware, advance: Advance
) -> Score:
    stream, context = _joined(articles, int(articles[0].tokens[-1])), model.shape.context
    whole, rest = divmod(len(stream) - 1, context)
    nats = []
    for first in range(0, whole, WINDOWS_AT_ONCE):
        numbers = range(first, min(whole, first + WINDOWS_AT_ONCE))
        windows = np.stack([stream.read(number * context, context + 1) for number in numbers])
        nats.append(mean_loss(model, windows, hardware) * len(numbers) * context)
        advance(len(numbers) * context)
    if rest:
        nats.append(mean_loss(model, stream.read(whole * context, rest + 1)[None], hardware) * rest)
    size = sum(len(tokenizer.decode(article.tokens[:-1].tolist()).encode()) for article in articles)
    return Score(articles=len(articles), tokens=len(stream) - 1, bytes=size, nats=math.fsum(nats))
