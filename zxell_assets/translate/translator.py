"""What a translator is asked, what it answers, and what it says of itself."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol


class Capacity(NamedTuple):
    source_tokens: int
    """Of one chunk."""
    context_tokens: int
    packs_sentences: bool
    """False for a model that drops text when it is given more than one sentence."""
    batch_bytes: int
    """Documents are handed over together until they have this much text."""
    concurrency: int = 1


class Request(NamedTuple):
    text: str
    context: str
    """The end of the previous chunk's translation."""
    limit: int
    """The most tokens to generate."""


class Reply(NamedTuple):
    text: str
    fault: str | None = None
    """Why the translator itself knows that the text is not whole."""


class Translator(Protocol):
    capacity: Capacity

    def token_starts(self, text: str) -> list[int]:
        """The offset of each token's first character."""

    def translate(self, requests: Sequence[Request]) -> list[Reply]: ...

    def close(self) -> None:
        """Gives up what other threads are waiting for."""
