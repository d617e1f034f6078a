"""Which of a folder's files are its text. That depends on the folder: data, documentation or source code."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import Enum, auto

from zxell_assets.project.source_settings import SourceSettings
from zxell_assets.sources.file_types import CODE, CONFIGURATION, MARKUP, ending_of
from zxell_assets.sources.formats import format_of

NOT_DATA = re.compile(
    r"""(?ix)
    ( (readme|licen[cs]e|copying) ([._-]([a-z]{2}|mit|apache|data))?
      | (?-i: CHANGELOG|CHANGES|NOTICE|AUTHORS|CITATION|SOURCES|CONTRIBUTING|MANIFEST|Makefile )
    ) (\.(md|txt|rst|html|cff))?
    | (sha\d+|md5|check)sums? (\.txt)? | requirements\.txt | thumbs\.db | dataset_(infos?|dict)\.json
    | _success | _(common_)?metadata | ~\$.* | .*~ | .*\.\w+[.-](wal|shm|journal)
    | .*\.(toml|ya?ml|ini|cfg|lock|log|py|pyc|ipynb|sh|css|js|opml|crc|md5|sha\d+|sig|asc|model|vocab
        |png|jpe?g|gif|svg|webp|ico|mp3|mp4|tmp|part|crdownload|unfinished)
    """
)
_README = re.compile(r"(?i)readme\.(md|rst|txt)")
# Projects keep their settings in these, and people their articles.
_SETTINGS_OR_DATA = ("json", "feed")


class Role(Enum):
    DATA = auto()
    """Read in the format that its name tells, and refused if it tells none."""
    TEXT = auto()
    STRAY = auto()
    """Read if it holds articles."""
    IGNORED = auto()


def roles_of(paths: Sequence[str], top: str, source: SourceSettings) -> Callable[[str], Role]:
    """`top` is the source's folder."""
    wants_code = source.kind == "code"

    def among_data(path: str) -> Role:
        if wants_code and ending_of(path) in CODE | CONFIGURATION:
            return Role.TEXT
        is_script = ending_of(path) in CODE and not source.format
        is_unknown = wants_code and not (source.format or format_of(path))
        return Role.IGNORED if _is_no_data(path) or is_script or is_unknown else Role.DATA

    def among_code(path: str) -> Role:
        if ending_of(path) in CODE | {".sql"} or _README.fullmatch(_name(path)):
            return Role.TEXT
        return (
            among_data(path) if format_of(path) in ("text", None) and (wants_code or format_of(path)) else Role.IGNORED
        )

    def among_documents(path: str) -> Role:
        # The README at the top is about the collection. One further down is its folder's page.
        if _README.fullmatch(_name(path)) and path.rpartition(os.sep)[0] != top:
            return Role.TEXT
        role = among_data(path)
        if role != Role.DATA or format_of(path) == "text":
            return role
        return Role.STRAY if format_of(path) else Role.IGNORED

    if source.format:
        return among_data
    code = [path for path in paths if ending_of(path) in CODE]
    others = [path for path in paths if ending_of(path) not in CODE and not _is_no_data(path)]
    if _is_source_code(code, [path for path in others if format_of(path)], top):
        return among_code
    is_documentation = 2 * sum(ending_of(path) in MARKUP for path in others) > len(others)
    return among_documents if is_documentation else among_data


def _is_source_code(code: list[str], readable: list[str], top: str) -> bool:
    """Code outweighs all else, in files and in bytes, and no table lies at the top, where a collector would put it."""
    if len(code) <= len(readable):
        return False
    at_top = (path for path in readable if path.rpartition(os.sep)[0] == top)
    return all(format_of(path) in ("text", *_SETTINGS_OR_DATA) for path in at_top) and _size(code) > _size(readable)


def _size(paths: list[str]) -> int:
    total = 0
    for path in paths:
        # A file that cannot be read is refused by name once it is chosen.
        with suppress(OSError):
            total += os.stat(path).st_size  # noqa: PTH116 (a Path costs more than the call)
    return total


def _name(path: str) -> str:
    return path.rpartition(os.sep)[2]


def _is_no_data(path: str) -> bool:
    return bool(NOT_DATA.fullmatch(_name(path)))
