"""Training batches: every window of the train split once an epoch, in an order that the seed decides."""

import numpy as np

from zxell_model.corpus import Corpus, Tokens
from zxell_model.errors import BadInput
from zxell_model.settings import TrainSettings
from zxell_model.shard_format import TOKEN


class TokenStream:
    """Several arrays read as if they were one, without joining them in memory."""

    def __init__(self, parts: list[Tokens]) -> None:
        self._parts = parts
        self._starts = np.cumsum([0, *map(len, parts)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def read(self, start: int, length: int) -> Tokens:
        window, filled = np.empty(length, TOKEN), 0
        part = int(np.searchsorted(self._starts, start, side="right")) - 1
        while filled < length:
            piece = self._parts[part][start + filled - self._starts[part] :][: length - filled]
            window[filled : filled + len(piece)] = piece
            filled += len(piece)
            part += 1
        return window


class Loader:
    """A batch depends on its step alone, so a resumed run needs no loader state."""

    def __init__(self, corpus: Corpus, settings: TrainSettings) -> None:
        self._stream = TokenStream([shard.tokens for shard in corpus.of_split("train")])
        self._settings = settings
        self._context = settings.shape.context
        if len(self._stream) <= self._context:
            raise BadInput(
                f"The train split has {len(self._stream):,} tokens, and preset {settings.preset} needs at least "
                f"{self._context + 1:,} for one sequence. Add text."
            )
        self.windows_per_epoch = (len(self._stream) - 1) // self._context
        self._epoch, self._order = -1, np.arange(0)

    def batch(self, step: int) -> Tokens:
        """The rows of a step, counted from 1. Each has context + 1 tokens: the last is only a target."""
        size = self._settings.batch_size
        return np.stack([self._window(position) for position in range((step - 1) * size, step * size)])

    def _window(self, position: int) -> Tokens:
        epoch, place = divmod(position, self.windows_per_epoch)
        if epoch != self._epoch:
            # NumPy promises RandomState's sequence for all later releases, and not Generator's.
            self._order = np.random.RandomState([self._settings.seed, epoch]).permutation(self.windows_per_epoch)
            self._epoch = epoch
        return self._stream.read(int(self._order[place]) * self._context, self._context + 1)
