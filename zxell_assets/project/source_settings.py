"""One `[[sources]]` table of zxell.toml."""

import codecs
import re
from pathlib import PurePath
from typing import Literal, Self, get_args
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

Column = Literal["id", "channel", "lang", "pub_date", "title", "description", "content", "url", "path"]
Kind = Literal["news", "web", "prose", "markup", "code", "verbatim"]
KINDS: tuple[Kind, ...] = get_args(Kind)
"""A kind is stored as its place here, so new ones go last."""
COLLECTED: tuple[Kind, ...] = ("news", "web")
"""Text that a program took from pages, with whatever stood around it. People wrote the other kinds as they are."""
DOCUMENTS: tuple[Kind, ...] = ("prose", "markup", "code", "verbatim")


DATABASE_URL = r"(?i)\s*(mysql|mariadb|postgres\w*|sqlite|duckdb)[\w+]*://"


class SourceSettings(BaseModel):
    # A url may hold a password, so validation errors do not repeat their input.
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, hide_input_in_errors=True)

    name: str | None = Field(default=None, min_length=1)
    """What reports, `[[keep]]` and `train.source_weights` call it. By default, the name of its file or folder."""
    kind: Kind | None = None
    """What counts as junk in it: news, web, prose, markup, code or verbatim. By default it is inferred, once."""
    path: str | None = Field(default=None, min_length=1)
    """A file, folder or glob: relative to the project folder, or at a place such as s3://bucket/news."""

    url: str | None = Field(default=None, repr=False)
    """A live database, such as "mysql://reader:${DB_PASSWORD}@localhost/news". ${NAME} is an environment variable."""

    query: str | None = None
    """The SELECT that gives the articles of a database. End it with ORDER BY id, so that new rows come last."""

    where: str | None = Field(default=None, min_length=1)
    """A SQL condition on the source's own columns or ours, such as "score >= 3". Other rows are not read."""
    table: str | None = None
    """The table of articles in a dump or a database file. By default, the one that has a text column."""

    format: str | None = None
    """The format of the files, where their names do not tell it."""

    exclude: tuple[str, ...] = ()
    """Files and folders to leave out, as patterns such as "*.pdf" or "drafts"."""

    columns: dict[Column, str | tuple[str, ...]] = {}
    """Our column names mapped to the source's, such as { content = "story" }. An empty name ignores that column.
    `content` takes a list too, such as ["question", "answer"], and joins them with line breaks."""

    lang: str | None = None
    """The language of articles that name none. By default it is detected."""

    channel: str | None = None
    """The channel of articles that name none. By default it is the host of the link."""

    encoding: str = "utf-8"
    """The encoding of text files, such as "cp1252", "cp932" or "utf-16"."""

    delimiter: str | None = Field(default=None, min_length=1, max_length=1)
    """The separator of a CSV file. By default, whichever of comma, semicolon, tab and bar the header uses."""

    escapes: bool | None = None
    """Whether a TSV file writes \\n for a line break, as PostgreSQL and MySQL do. By default, where it plainly does."""
    day_first: bool | None = None
    """Whether 01/02/2024 is the first of February. Needed only where no date in the file settles it."""

    timezone: str = "UTC"
    """The time zone of dates that name none, such as "Europe/Berlin"."""

    @property
    def usual_name(self) -> str:
        """Of the last part of its path that is no pattern, without endings. A url has a password, so it gives none."""
        parts = [part for part in PurePath(self.path or "database").parts if not re.search(r"[*?\[]", part)]
        return (parts[-1].strip("./").partition(".")[0] if parts else "") or "source"

    @field_validator("columns")
    @classmethod
    def _only_text_is_joined(cls, columns: dict[Column, str | tuple[str, ...]]) -> dict[Column, str | tuple[str, ...]]:
        if several := [ours for ours, theirs in columns.items() if ours != "content" and not isinstance(theirs, str)]:
            raise ValueError(f"only `content` can be made of several columns, not `{several[0]}`")
        return columns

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
        if self.path and re.match(rf"{DATABASE_URL}|.*://[^/]*@|.*://.*\?\w[\w-]*=", self.path):
            raise ValueError("`path` names files and holds no login. For a database, use `url` and `query`")
        if self.url is not None and self.query is None:
            raise ValueError('a source with `url` needs a `query`, such as "SELECT * FROM articles ORDER BY id"')
        if self.query is not None and self.table is not None:
            raise ValueError("a source takes `query` or `table`, not both")
        return self
