"""The one interface of every repair and detector, ours or a user's."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from zxell_assets.project.source_settings import KINDS, Kind
from zxell_assets.store.reasons import Reason

if TYPE_CHECKING:
    import re

    import pyarrow as pa

    from zxell_assets.steps.batch import Batch

type Span = tuple[int, int]
"""Of the text's UTF-8 bytes."""


class Finding(NamedTuple):
    """With a span, that is cut out. Without one, the article is set aside.

    A reason among `SUSPECTS` is junk. That counts towards the gate, and is cut out only if what remains is sound.
    """

    row: int
    reason: Reason | str
    span: Span | None = None
    replacement: str = ""

    @property
    def name(self) -> str:
        return self.reason.name if isinstance(self.reason, Reason) else self.reason


class Rewrite(NamedTuple):
    """Edits that are too many to list, such as those of whitespace: the texts as they are now."""

    reason: str
    texts: pa.Array | Mapping[int, str]
    """All of them, or some by their row."""
    shown: Sequence[tuple[int, str, str]] = ()
    """What went that people may want to see: row, reason and text. The rest of the difference is counted."""


type Run = Callable[[Batch], Iterable[Finding | Rewrite]]


class Step(NamedTuple):
    run: Run
    kinds: tuple[Kind, ...]


def step(*kinds: Kind) -> Callable[[Run], Step]:
    """Makes a step of a function, for texts of these kinds or else of every kind."""
    if unknown := [kind for kind in kinds if kind not in KINDS]:
        raise ValueError(f"write @step() or name kinds among {', '.join(KINDS)}, not {unknown[0]!r}")
    return lambda run: Step(run, kinds or KINDS)


def findings_of(
    row: int, reason: Reason | str, matches: Iterable[re.Match[str]], replacement: str = ""
) -> Iterable[Finding]:
    """One for each match in the text of this row, in order. Matches count characters, and spans bytes."""
    characters = size = 0
    for match in matches:
        start = size + len(match.string[characters : match.start()].encode())
        characters, size = match.end(), start + len(match[0].encode())
        yield Finding(row, reason, (start, size), replacement)
