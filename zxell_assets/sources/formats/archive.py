"""A zip or tar archive, read as a folder would be. One member at a time lies in a temporary file."""

import io
import posixpath
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from zxell_assets.sources import streams
from zxell_assets.sources.choosing import Role, chosen_among, format_for, unknown_format
from zxell_assets.sources.formats import FORMATS, companions_of, read_instead
from zxell_assets.sources.limits import EXPANSION, EXPANSION_ALLOWANCE
from zxell_assets.sources.reading import Item, Origin, Reading


def read(reading: Reading) -> Iterator[Item]:
    try:
        with TemporaryDirectory(prefix="zxell-") as folder:
            yield from _read(reading, Path(folder))
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise reading.refusal(f"it is truncated or corrupt ({error})") from None
    except RuntimeError as error:  # What zipfile raises for a password, or a compression that it lacks.
        raise reading.refusal(f"it cannot be unpacked ({error})") from None


def _read(reading: Reading, scratch: Path) -> Iterator[Item]:
    """What a file is depends on the others, so a first pass lists them, and keeps those that are read with another."""
    source, sizes, beside = reading.settings, dict[str, int](), dict[str, Path]()
    for name, size, content in _members(reading):
        sizes[name] = size
        if name.endswith(_COMPANIONS):
            _copy(content, beside.setdefault(name, scratch / f"companion-{len(beside)}"))
    if (total := sum(sizes.values())) > EXPANSION_ALLOWANCE + EXPANSION * reading.origin.size:
        raise reading.refusal(f"it expands more than {EXPANSION} times, which no real text does")
    roles, done = chosen_among(sizes, "", source), 0
    formats = {name: format_for(name, role, source) for name, role in roles.items() if role != Role.IGNORED}
    companions = {name: companions_of(name, format) for name, format in formats.items() if format}
    for name in {other for others in companions.values() for other in others} & formats.keys():
        del formats[name]
    if not formats:
        raise reading.refusal("there are no data files in it")
    for name, size, content in _members(reading):
        if name in formats:
            if (format := formats[name]) == "archive":
                raise reading.refusal(f"it holds another archive, {name[1:]}")
            if format is None:
                raise unknown_format(reading.origin.name + name)
            copies = {
                beside[other]: scratch / posixpath.basename(other).replace(posixpath.basename(name), "member")
                for other in beside.keys() & companions[name]
            }
            for kept, copy in copies.items():
                shutil.copyfile(kept, copy)
            _copy(content, scratch / "member")
            origin = Origin(
                reading.origin.name + name, str(scratch / "member"), format, size, None, roles[name] == Role.STRAY
            )
            yield from read_instead(reading, origin, done / max(total, 1), size / max(total, 1))
            for copy in copies.values():
                copy.unlink(missing_ok=True)
        done += size


_COMPANIONS = tuple(other.format("") for format in FORMATS.values() for other in format.companions)


def _copy(content: IO[bytes], path: Path) -> None:
    with path.open("wb") as file:
        shutil.copyfileobj(content, file, streams.BLOCK_BYTES)


def _members(reading: Reading) -> Iterator[tuple[str, int, IO[bytes]]]:
    """Regular files alone. Their names, which start with a slash, are never used as paths."""
    if reading.origin.name.lower().endswith(".zip"):
        with zipfile.ZipFile(reading.origin.path) as archive:
            for entry in (entry for entry in archive.infolist() if not entry.is_dir()):
                with archive.open(entry) as content:
                    yield _named(entry.filename), entry.file_size, content
        return
    stream = io.BufferedReader(streams.Stream(streams.raw_blocks(Reading(reading.origin, reading.settings))))
    # `stream` keeps no list of the members. The type stubs lack it.
    options: dict[str, Any] = {"tarinfo": _WholeHeader, "stream": True, "errors": "backslashreplace"}
    with tarfile.open(fileobj=stream, mode="r|", **options) as tar:
        for member in tar:
            if member.isfile() and (member_content := tar.extractfile(member)):
                yield _named(member.name), member.size, member_content
    # A compressed file's checksum comes after the archive's end.
    while stream.read(streams.BLOCK_BYTES):
        pass


class _WholeHeader(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> _WholeHeader:
        """`tarfile` takes a damaged or missing header for the end, and the files after it would be lost unseen."""
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(str(error)) from None


def _named(name: str) -> str:
    return posixpath.normpath("/" + name.lstrip("/"))
