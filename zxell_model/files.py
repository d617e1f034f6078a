"""Writing files so that a crash leaves the old content or the new, never a mixture."""

import hashlib
import os
import secrets
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

UNFINISHED_SUFFIX = ".unfinished"


@contextmanager
def replacing(path: Path, *, wait: bool = True) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block ends without an error.

    `wait=False` lets the disk catch up in the background. It is for files that are verified and can be made again.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{secrets.token_hex(4)}{UNFINISHED_SUFFIX}")
    try:
        yield scratch
        if wait:
            _flush(scratch)
        scratch.replace(path)
        if not wait:
            threading.Thread(target=_flush_quietly, args=(path,)).start()
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def new_folder(target: Path) -> Iterator[Path]:
    """Yield a scratch folder that becomes `target` once the block ends without an error. `target` must be empty."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(UNFINISHED_SUFFIX, f".{target.name}.", target.parent) as private:
        # Inside it, so as to get the usual permissions.
        (scratch := Path(private, "folder")).mkdir()
        yield scratch
        scratch.replace(target)


def _flush(path: Path) -> None:
    with path.open("rb") as written:
        os.fsync(written.fileno())


def _flush_quietly(path: Path) -> None:
    with suppress(OSError):
        _flush(path)


def write_atomically(path: Path, content: bytes | memoryview, *, wait: bool = True) -> None:
    with replacing(path, wait=wait) as scratch:
        scratch.write_bytes(content)


def link(source: Path, target: Path) -> None:
    """A second name for the file, or a copy where the file system has no such thing."""
    with replacing(target, wait=False) as scratch:
        try:
            scratch.hardlink_to(source)
        except OSError:
            shutil.copyfile(source, scratch)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "zxell"
