"""One `[[sources]]` table of zxell.toml."""

import codecs
from typing import Literal, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

Column = Literal["id", "channel", "lang", "pub_date", "title", "description", "content", "url"]


class SourceSettings(BaseModel):
    # A url may hold a password, so validation errors do not repeat their input.
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, hide_input_in_errors=True)

    path: str | None = Field(default=None, min_length=1)
    """A file, folder or glob, relative to the project folder."""

    url: str | None = Field(default=None, repr=False)
    """A live database, such as "mysql://reader:${DB_PASSWORD}@localhost/news". ${NAME} is an environment variable."""

    query: str | None = None
    """The SELECT that gives the articles of a database. End it with ORDER BY id, so that new rows come last."""

    table: str | None = None
    """The table of articles in a dump or a database file. By default, the one that has a text column."""

    format: str | None = None
    """The format of the files, where their names do not tell it."""

    exclude: tuple[str, ...] = ()
    """Files and folders to leave out, as patterns such as "*.pdf" or "drafts"."""

    columns: dict[Column, str] = {}
    """Our column names mapped to the source's, such as { content = "story" }. An empty name ignores that column."""

    lang: str | None = None
    """The language of articles that name none. By default it is detected."""

    channel: str | None = None
    """The channel of articles that name none. By default it is the host of the link."""

    encoding: str = "utf-8"
    """The encoding of text files, such as "cp1252", "cp932" or "utf-16"."""

    delimiter: str | None = Field(default=None, min_length=1, max_length=1)
    """The separator of a CSV file. By default, whichever of comma, semicolon, tab and bar the header uses."""

    day_first: bool | None = None
    """Whether 01/02/2024 is the first of February. Needed only where no date in the file settles it."""

    timezone: str = "UTC"
    """The time zone of dates that name none, such as "Europe/Berlin"."""

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except LookupError:
            raise ValueError(f'"{name}" is not an encoding; try "cp1252", "cp932" or "utf-16"') from None
        return codecs.lookup(name).name.removesuffix("-sig")

    @field_validator("timezone")
    @classmethod
    def _known_timezone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except KeyError, ValueError, OSError:
            raise ValueError(f'"{name}" is not a time zone; write one like "Europe/Berlin"') from None
        return name

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if (self.path is None) == (self.url is None):
            raise ValueError("a source needs either `path`, or `url` and `query`")
        if self.url is not None and self.query is None:
            raise ValueError('a source with `url` needs a `query`, such as "SELECT * FROM articles ORDER BY id"')
        if self.query is not None and self.table is not None:
            raise ValueError("a source takes `query` or `table`, not both")
        return self
