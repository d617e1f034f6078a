"""What a format's reader is given, and what it yields."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple

from zxell_assets.project.source_settings import SourceSettings
from zxell_model.errors import BadInput

if TYPE_CHECKING:
    import pyarrow as pa

FIELDS = ("id", "channel", "lang", "pub_date", "title", "description", "content", "url", "path")


class Origin(NamedTuple):
    """A file or a database server. `path` is a plain string because a source may have a million."""

    name: str
    path: str
    format: str
    size: int
    stamp: str | None
    is_stray: bool = False
    """A table among documents, which may as well be a figure's data or a site's settings."""


class Span(NamedTuple):
    """A part of a file, in the format's own unit, such as bytes or row groups."""

    start: int
    stop: int
    size: int


class Record(NamedTuple):
    """One row as Python values, in the order of FIELDS."""

    row: int
    values: Sequence[Any]
    own: Any = None
    """The source's own columns by name, as far as `Reading.wants` them."""


def named_record(row: int, **values: Any) -> Record:
    return Record(row, [values.get(name) for name in FIELDS])


class Block(NamedTuple):
    """Consecutive rows as Arrow columns of any type, under the names in FIELDS."""

    first_row: int
    columns: pa.Table


class BadRow(NamedTuple):
    row: int
    reason: str
    raw: object


WHOLE_FILE = 0
"""The row of a stray file that holds no articles."""


class Member(NamedTuple):
    """The items that follow are of this file, which is in an archive or was fetched."""

    reading: Reading


type Item = Record | Block | BadRow | Member


@dataclass
class Reading:
    """One pass over a file, or a span of it."""

    origin: Origin
    settings: SourceSettings
    span: Span | None = None
    sampling: bool = False
    """Only the first rows will be taken, and their positions do not matter."""
    whole_rows: bool = False
    """Every column is wanted as it is, and none need hold an article."""
    own_names: list[str] = field(default_factory=list)
    """The wanted columns that the file has, though a row may lack them."""
    share_read: float = 0.0
    """Kept current by the reader, so that the whole can be estimated from a sample."""
    mapping: dict[str, str] = field(default_factory=dict)
    """Our column names and the source's, as the reader understood them."""
    day_first: bool | None = None
    """The order of day and month, once a date in the file has shown it."""

    def wants(self, name: str) -> bool:
        """A column that `where` does not even spell cannot be one that it means."""
        where = self.settings.where
        return self.whole_rows or bool(where and name.rpartition(".")[2].casefold() in where.casefold())

    def refusal(self, cause: str, setting: str | None = None) -> BadInput:
        return refusal(self.origin.name, cause, setting)


def refusal(name: str, cause: str, setting: str | None = None) -> BadInput:
    """An error that names the file, the cause, and the setting that mends it; by default, leaving the file out."""
    if setting is None:
        leave_out = f'exclude = ["{name.rpartition("/")[2]}"]'
        return BadInput(f"{name}: {cause}. Replace it, or leave it out under [[sources]] in zxell.toml: {leave_out}")
    return BadInput(f"{name}: {cause}. Set this under its [[sources]] in zxell.toml: {setting}")


def without_advice(key: str, error: BadInput) -> BadInput:
    """A `refusal` of a file that `key` names, for which the keys of [[sources]] are no help."""
    cause = str(error).partition(". Set this under")[0].partition(". Replace it, or leave")[0]
    return BadInput(f"{key}: {cause}.")


def require(reading: Reading, what: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise BadInput(f'{reading.origin.name}: {what} needs more libraries: pip install "zxell[formats]"')
