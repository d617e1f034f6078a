"""Finding the files of a source, with nothing but directory listings and stat calls."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path
from stat import S_ISDIR, S_ISREG
from typing import NamedTuple

from zxell_assets.project.source_settings import SourceSettings
from zxell_assets.sources.choosing import (
    INSTALLED_FOLDERS,
    NOT_DATA_FOLDERS,
    Role,
    exclusion_of,
    format_for,
    roles_of,
    unknown_format,
)
from zxell_assets.sources.file_types import CODE, ending_of
from zxell_assets.sources.formats import FORMATS, format_of
from zxell_assets.sources.reading import Origin, refusal

PROJECT_OUTPUT = ("store", "shards", "runs", "dagster", "alerts", "alerts.log", "zxell.duckdb", "report.html")
ARCHIVE = re.compile(r"(?i)\.(7z|rar)$")
WORKBOOK = re.compile(r"(?i)\.(xlsx?|ods)$")


class Listing(NamedTuple):
    files: list[Origin]
    ignored: list[str]


def list_files(source: SourceSettings, pattern: str, project_folder: Path) -> Listing:
    """The data files at `pattern` in the order of their names, and the names of those that are plainly not data."""
    project = project_folder.resolve()
    target = Path(os.path.normpath(project / Path(pattern).expanduser()))
    mode = _mode_of(target, pattern)
    if S_ISREG(mode):
        return _unless_empty(Listing([_origin(str(target), source, project, _role_alone(target, source))], []), pattern)
    if S_ISDIR(mode):
        roots = [str(target)]
    elif any(character in pattern for character in "*?["):
        # root_dir keeps brackets in the project's own path from being read as a pattern.
        matches = glob.iglob(str(Path(pattern).expanduser()), root_dir=project, recursive=True)  # noqa: PTH207
        roots = [os.path.normpath(project / match) for match in matches]
    else:
        raise refusal(pattern, f"there is no such file or folder (looked for {target})", 'path = "where it is now"')

    installed: list[str] = []
    found = sorted(set(_walk(roots, project, source.exclude, str(target), installed)))
    companions = {other for path in found for other in _companions(path, _format(path, source))}
    # A glob such as *.log names its files as data, whatever that ending usually means.
    asked_for = target.suffix if source.format and "*" in target.name else ""
    role_of = roles_of(found, str(target) if S_ISDIR(mode) else os.path.commonpath([target, *roots]), source)
    files, ignored = [], [f"{_name(path, project)}{os.sep}" for path in installed]
    for path in found:
        role = Role.DATA if asked_for and path.endswith(asked_for) else role_of(path)
        if role == Role.IGNORED:
            ignored.append(_name(path, project))
        elif path not in companions:
            files.append(_origin(path, source, project, role))
    return _unless_empty(Listing(files, ignored), pattern)


def _role_alone(file: Path, source: SourceSettings) -> Role:
    return Role.TEXT if ending_of(file.name) in CODE and not source.format else Role.DATA


def _mode_of(target: Path, pattern: str) -> int:
    """Zero where nothing is there. `Path.exists` would say the same of what may not be looked at."""
    try:
        return target.stat().st_mode
    except FileNotFoundError, NotADirectoryError:
        return 0
    except OSError as error:
        raise refusal(pattern, f"cannot be read ({error.strerror})", 'path = "a place that you may read"') from None


def _unless_empty(listing: Listing, pattern: str) -> Listing:
    if not any(origin.size for origin in listing.files):
        cause = "it is empty" if listing.files else "there are no data files here"
        raise refusal(pattern, cause, 'path = "a file, folder or glob that has articles"')
    return listing


def _walk(roots: list[str], project: Path, exclude: tuple[str, ...], top: str, installed: list[str]) -> Iterator[str]:
    """Folders of installed packages go to `installed`."""
    output = tuple(f"{(project / 'data' / name).resolve()}{os.sep}" for name in PROJECT_OUTPUT)
    is_excluded = exclusion_of(exclude)
    # Patterns apply below the source's folder: "drafts" must not match a folder that the whole source lies in.
    outside = len(os.path.commonpath([top, *roots]))
    visited = set()
    pending = [(root, os.path.realpath(root), Path(root).is_dir()) for root in sorted(roots, reverse=True)]
    while pending:
        path, real, is_folder = pending.pop()
        if real in visited or f"{real}{os.sep}".startswith(output) or is_excluded(path[outside:]):
            continue
        visited.add(real)
        if not is_folder:
            yield path
            continue
        try:
            entries = sorted(os.scandir(path), key=lambda entry: entry.name, reverse=True)
        except OSError as error:
            raise refusal(_name(path, project), f"cannot be read ({error.strerror})") from None
        for entry in entries:
            if entry.name in INSTALLED_FOLDERS:
                installed.append(entry.path)
            elif not entry.name.startswith(".") and entry.name not in NOT_DATA_FOLDERS:
                behind = os.path.realpath(entry) if entry.is_symlink() else f"{real}{os.sep}{entry.name}"
                pending.append((entry.path, behind, entry.is_dir()))


def _name(path: str, project: Path) -> str:
    # A file name need not be valid UTF-8, but the `source` column must.
    return os.fsencode(path.removeprefix(f"{project}{os.sep}")).decode(errors="backslashreplace")


def _format(path: str, source: SourceSettings) -> str | None:
    return source.format or format_of(path.rpartition(os.sep)[2])


def _companions(path: str, format: str | None) -> list[str]:
    folder, _, name = path.rpartition(os.sep)
    return [f"{folder}{os.sep}{other.format(name)}" for other in FORMATS[format].companions] if format else []


def _origin(path: str, source: SourceSettings, project: Path, role: Role) -> Origin:
    name = _name(path, project)
    format = format_for(path, role, source)
    if ARCHIVE.search(name):
        raise refusal(name, "only zip and tar archives are read, so this one must be unpacked first")
    if WORKBOOK.search(name):
        raise refusal(name, "a workbook must be saved as CSV first")
    if format is None:
        raise unknown_format(name)
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path costs more than the call)
    except OSError as error:
        raise refusal(name, f"cannot be read ({error.strerror})") from None
    if not S_ISREG(status.st_mode):
        raise refusal(name, "it is not a regular file")
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
    for other in map(Path, _companions(path, format)):
        # Merely reading a database can leave an empty log beside it, or change the log's ctime.
        if other.is_file() and (beside := other.stat()).st_size:
            stamp += f" {beside.st_size} {beside.st_mtime_ns} {beside.st_ino}"
    # A DuckDB query may read other files, whose changes only reading shows.
    is_live = format == "duckdb" and source.query
    return Origin(name, path, format, status.st_size, None if is_live else stamp, is_stray=role == Role.STRAY)
