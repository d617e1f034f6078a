"""What a format's reader is given, and what it yields."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from zxell_assets.project.source_settings import SourceSettings
from zxell_model.errors import BadInput

if TYPE_CHECKING:
    import pyarrow as pa

FIELDS = ("id", "channel", "lang", "pub_date", "title", "description", "content", "url")


class Origin(NamedTuple):
    """A file or a database server. `path` is a plain string because a source may have a million."""

    name: str
    path: str
    format: str
    size: int
    stamp: str | None


class Span(NamedTuple):
    """A part of a file, in the format's own unit, such as bytes or row groups."""

    start: int
    stop: int
    size: int


class Record(NamedTuple):
    """One row as Python values, in the order of FIELDS."""

    row: int
    values: Sequence[Any]


def text_record(row: int, content: bytes) -> Record:
    return Record(row, (None, None, None, None, None, None, content, None))


class Block(NamedTuple):
    """Consecutive rows as Arrow columns of any type, under the names in FIELDS."""

    first_row: int
    columns: pa.Table


class BadRow(NamedTuple):
    row: int
    reason: str
    raw: object


type Item = Record | Block | BadRow


@dataclass
class Reading:
    """One pass over a file, or a span of it."""

    origin: Origin
    settings: SourceSettings
    span: Span | None = None
    sampling: bool = False
    """Only the first rows will be taken, and their positions do not matter."""
    share_read: float = 0.0
    """Kept current by the reader, so that the whole can be estimated from a sample."""
    mapping: dict[str, str] = field(default_factory=dict)
    """Our column names and the source's, as the reader understood them."""
    day_first: bool | None = None
    """The order of day and month, once a date in the file has shown it."""

    def refusal(self, cause: str, setting: str | None = None) -> BadInput:
        return refusal(self.origin.name, cause, setting)


def refusal(name: str, cause: str, setting: str | None = None) -> BadInput:
    """An error that names the file, the cause, and the setting that mends it; by default, leaving the file out."""
    if setting is None:
        leave_out = f'exclude = ["{name.rpartition("/")[2]}"]'
        return BadInput(f"{name}: {cause}. Replace it, or leave it out under [[sources]] in zxell.toml: {leave_out}")
    return BadInput(f"{name}: {cause}. Set this under its [[sources]] in zxell.toml: {setting}")
