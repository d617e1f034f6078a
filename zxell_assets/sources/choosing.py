"""Which of a folder's files are its text. That depends on the folder: data, documentation or source code."""

import fnmatch
import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from enum import Enum, auto
from itertools import takewhile

from zxell_assets.project.source_settings import SourceSettings
from zxell_assets.sources.file_types import CODE, CONFIGURATION, MARKUP, ending_of
from zxell_assets.sources.formats import FILE_FORMATS, format_of
from zxell_assets.sources.reading import refusal
from zxell_model.errors import BadInput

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
NOT_DATA_FOLDERS = ("__pycache__", "__MACOSX", "_temporary", "lost+found")
# Other people's code. Unlike the folders above, these are listed as ignored, since they do hold text.
INSTALLED_FOLDERS = ("node_modules", "site-packages")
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


def roles_of(
    paths: Sequence[str], top: str, source: SourceSettings, size_of: Callable[[str], int] | None = None
) -> Callable[[str], Role]:
    """`top` is the source's folder."""
    wants_code = source.kind == "code"
    saved_datasets = {path.rpartition(os.sep)[0] for path in paths if path.endswith("dataset_info.json")}

    def among_data(path: str) -> Role:
        if wants_code and ending_of(path) in CODE | CONFIGURATION:
            return Role.TEXT
        # `datasets` keeps its bookkeeping, and the results of `map`, beside the rows.
        if path.rpartition(os.sep)[0] in saved_datasets and re.fullmatch(r"state\.json|cache-.*\.arrow", _name(path)):
            return Role.IGNORED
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
    if _is_source_code(code, [path for path in others if format_of(path)], top, size_of or _size):
        return among_code
    is_documentation = 2 * sum(ending_of(path) in MARKUP for path in others) > len(others)
    return among_documents if is_documentation else among_data


def _is_source_code(code: list[str], readable: list[str], top: str, size_of: Callable[[str], int]) -> bool:
    """Code outweighs all else, in files and in bytes, and no table lies at the top, where a collector would put it."""
    if len(code) <= len(readable):
        return False
    at_top = (path for path in readable if path.rpartition(os.sep)[0] == top)
    return all(format_of(path) in ("text", *_SETTINGS_OR_DATA) for path in at_top) and sum(map(size_of, code)) > sum(
        map(size_of, readable)
    )


def _size(path: str) -> int:
    # A file that cannot be read is refused by name once it is chosen.
    with suppress(OSError):
        return os.stat(path).st_size  # noqa: PTH116 (a Path costs more than the call)
    return 0


def _name(path: str) -> str:
    return path.rpartition(os.sep)[2]


def _is_no_data(path: str) -> bool:
    return bool(NOT_DATA.fullmatch(_name(path)))


def format_for(path: str, role: Role, source: SourceSettings) -> str | None:
    """`format` in the settings is that of an archive's members."""
    by_name = format_of(_name(path))
    return by_name if by_name == "archive" else source.format or ("text" if role == Role.TEXT else by_name)


def unknown_format(name: str) -> BadInput:
    return refusal(
        name,
        "its name does not tell its format",
        f'format = one of {", ".join(FILE_FORMATS)}; or exclude = ["{_name(name)}"]',
    )


def chosen_among(sizes: Mapping[str, int], top: str, source: SourceSettings) -> dict[str, Role]:
    """For files that are not in a folder here, by their paths, which all lie below `top`."""
    is_excluded = exclusion_of(source.exclude)
    paths = [
        path
        for path in sorted(sizes)
        if not is_excluded(path[len(top) :])
        if not any(
            part.startswith(".") or part in (*NOT_DATA_FOLDERS, *INSTALLED_FOLDERS)
            for part in path[len(top) :].split("/")
        )
    ]
    inner_top = common_folder(paths)
    role_of = roles_of(paths, inner_top, source, sizes.__getitem__)
    return {path: role_of(path) for path in paths}


def exclusion_of(exclude: Sequence[str]) -> Callable[[str], object]:
    """Takes a path that starts with a slash."""
    patterns = [fnmatch.translate(f"*/{pattern.strip('/')}{below}") for pattern in exclude for below in ("", "/*")]
    return re.compile("|".join(patterns) or "(?!)").match


def common_folder(paths: list[str]) -> str:
    """Unlike `commonpath`, it leaves the two slashes of an address."""
    levels = zip(*(path.split("/")[:-1] for path in paths), strict=False)
    return "/".join(names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels))
