"""Training batches: every window of the train split once an epoch, in an order that the seed decides."""

from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from zxell_model.articles import article_edges
from zxell_model.corpus import Corpus, Tokens
from zxell_model.errors import BadInput
from zxell_model.settings import TrainSettings

Spans = NDArray[np.intp]
"""Rows of an array's number, an offset in it and a length."""


class TokenStream:
    """Several arrays, or spans of them, read as if they were one, without joining them in memory."""

    def __init__(self, parts: list[Tokens], spans: Spans | None = None) -> None:
        whole = [(number, 0, len(part)) for number, part in enumerate(parts)]
        self._parts = parts
        self._spans = np.array(whole, np.intp).reshape(-1, 3) if spans is None else spans
        self._starts = np.concatenate([[0], self._spans[:, 2].cumsum()])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def read(self, start: int, length: int) -> Tokens:
        window, filled = np.empty(length, self._parts[0].dtype), 0
        span = int(np.searchsorted(self._starts, start, side="right")) - 1
        while filled < length:
            part, offset, size = self._spans[span]
            piece = self._parts[part][offset : offset + size][start + filled - self._starts[span] :][: length - filled]
            window[filled : filled + len(piece)] = piece
            filled += len(piece)
            span += 1
        return window


class _Epochs:
    """A stream's windows without end: all of them in one order, then all of them in another."""

    def __init__(self, stream: TokenStream, context: int, seed: list[int]) -> None:
        self._stream, self._context, self._seed = stream, context, seed
        self.windows = max(0, (len(stream) - 1) // context)
        self._shuffled = (-1, np.arange(0))

    def window(self, position: int) -> Tokens:
        epoch, place = divmod(position, self.windows)
        shuffled = self._shuffled  # Read once, since the prefetching thread may replace it.
        if shuffled[0] != epoch:
            # NumPy promises RandomState's sequence for all later releases, and not Generator's.
            shuffled = self._shuffled = epoch, np.random.RandomState([*self._seed, epoch]).permutation(self.windows)
        return self._stream.read(int(shuffled[1][place]) * self._context, self._context + 1)


class Loader:
    """A batch depends on its step alone, so a resumed run needs no loader state."""

    def __init__(self, corpus: Corpus, settings: TrainSettings) -> None:
        self._settings, context = settings, settings.shape.context
        if settings.language_weights or settings.source_weights:
            streams = _weighted_streams(corpus, settings.language_weights, settings.source_weights)
            seeds = [[settings.seed, number] for number in range(len(streams))]
        else:
            streams, seeds = [(TokenStream([shard.tokens for shard in corpus.of_split("train")]), 1)], [[settings.seed]]
        self._sources: list[tuple[_Epochs, Fraction]] = []
        for (stream, weight), seed in zip(streams, seeds, strict=True):
            epochs = _Epochs(stream, context, seed)
            if epochs.windows:
                self._sources.append((epochs, Fraction(weight) * epochs.windows))
        if not self._sources:
            raise BadInput(
                f"The train split has {max((len(stream) for stream, _ in streams), default=0):,} tokens to read, and "
                f"preset {settings.preset} needs at least {context + 1:,} for one sequence. Add text."
            )
        self.windows_per_epoch = sum(epochs.windows for epochs, _ in self._sources)

    def batch(self, step: int) -> Tokens:
        """The rows of a step, counted from 1. Each has context + 1 tokens: the last is only a target."""
        return self.rows_from(step, self._settings.batch_size)

    def rows_from(self, step: int, count: int) -> Tokens:
        first = (step - 1) * self._settings.batch_size
        return self.rows_at(range(first, first + count))

    def rows_at(self, positions: Iterable[int]) -> Tokens:
        return np.stack([self._window(position) for position in positions])

    def batches_from(self, step: int) -> Generator[Tokens]:
        """Each is read from disk while the one before it trains."""
        with ThreadPoolExecutor(1) as reader:
            coming = reader.submit(self.batch, step)
            while True:
                step += 1
                ready, coming = coming, reader.submit(self.batch, step)
                yield ready.result()

    def _window(self, position: int) -> Tokens:
        """Each source takes its share of the positions, evenly spaced, and leaves the others to those after it."""
        remaining = sum(weight for _, weight in self._sources)
        for epochs, weight in self._sources:
            taken = position * weight // remaining
            if (position + 1) * weight // remaining > taken:
                return epochs.window(taken)
            position, remaining = position - taken, remaining - weight
        raise AssertionError("The last source takes every position that is left.")


def _weighted_streams(
    corpus: Corpus, weights: dict[str, float], source_weights: dict[str, float]
) -> list[tuple[TokenStream, float]]:
    shards, present = corpus.of_split("train"), corpus.index.tokens_by_language("train")
    if unknown := sorted(weights.keys() - present.keys()):
        raise BadInput(f"train.language_weights names {', '.join(unknown)}, but train has only {', '.join(present)}.")
    by_source = _weights_by_source(corpus, source_weights)
    spans, labels = [], []
    for number, shard in enumerate(shards):
        if shard.languages is None:
            raise BadInput(f"train.language_weights needs {shard.record.langs_file}, which these shards lack.")
        edges = article_edges(shard, corpus.index.eos_id)
        spans.append(np.column_stack([np.full(len(edges) - 1, number), edges[:-1], np.diff(edges)]))
        labels.append(shard.languages)
    parts, all_spans, all_labels = [shard.tokens for shard in shards], np.concatenate(spans), np.concatenate(labels)
    return [
        (
            TokenStream(parts, all_spans[(all_labels == label) & (by_source == factor)]),
            weights.get(language, 1) * factor,
        )
        for label, language in enumerate(corpus.index.languages)
        for factor in np.unique(by_source).tolist()
        if weights.get(language, 1) * factor
    ]


def _weights_by_source(corpus: Corpus, weights: dict[str, float]) -> NDArray[np.float64]:
    """Of each train article."""
    shards, labels = corpus.of_split("train"), corpus.index.sources
    if not weights:
        return np.ones(sum(shard.record.docs for shard in shards))
    if not labels or any(shard.sources is None for shard in shards):
        raise BadInput("train.source_weights needs shards of several sources, and these name none.")
    names = list(dict.fromkeys(label.name for label in labels))
    if unknown := sorted(weights.keys() - names):
        raise BadInput(f"train.source_weights names {', '.join(unknown)}, but the shards have only {', '.join(names)}.")
    factors = np.array([weights.get(label.name, 1) for label in labels], np.float64)
    return np.concatenate([factors[shard.sources] for shard in shards])
