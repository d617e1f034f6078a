"""What nothing refers to. Only names that the store itself gives out are ever taken for garbage."""

import math
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from zxell_assets.store.manifests import Manifest, stored_manifests
from zxell_assets.store.parts import Store, Stored, every_file
from zxell_assets.store.sealed import read_sealed
from zxell_model.errors import Blocked
from zxell_model.files import UNFINISHED_SUFFIX
from zxell_model.runs import STATE_FILE, runs_in

_PART = re.compile(r"store/[^/]+/[0-9a-f]{32}\.[^/]+")
# The report and its plots are written without the store's lock, so a young file there may still be in use.
_ABANDONED_AFTER_SECONDS = 3600
# File systems keep coarser times than the clock does.
_CLOCK_SLACK_SECONDS = 2
_LITTLE_GARBAGE_BYTES, _LITTLE_GARBAGE_SHARE = 5_000_000, 0.05
# Each leaves one layout of the shards behind.
_MOST_UPDATES = 5


class Garbage(NamedTuple):
    path: Path
    kind: str
    size: int


def is_part(path: str) -> bool:
    """Named after its content, unlike a shard or a checkpoint. `path` is relative to data/."""
    return bool(_PART.fullmatch(path)) and not path.startswith("store/tasks/")


def task_records(store: Store) -> Iterator[tuple[Path, list[Stored] | None]]:
    """Each record with the files of its task, or with None where it is damaged."""
    for path in sorted(store.folder.glob("tasks/*.json")):
        body = read_sealed(path)
        yield path, None if body is None else [Stored(*stored) for _, group in body for stored in group]


@contextmanager
def at_work(store: Store) -> Iterator[None]:
    """For a build that runs without the store's lock: nothing that is written from now on counts as garbage."""
    marker = store.folder / "at_work" / f"{time.time_ns()}-{secrets.token_hex(4)}.lock"
    with store.locked():
        marker.parent.mkdir(exist_ok=True)
        held = FileLock(marker).acquire()
    try:
        with held:
            yield
    finally:
        marker.unlink(missing_ok=True)


def find_garbage(store: Store) -> list[Garbage]:
    """The caller holds the store's lock. Task records come first, as they must go before their files."""
    kept, busy_since, found = _referred_to(store), _busy_since(store), []
    for path in sorted(store.folder.glob("*/*")):
        name = path.relative_to(store.data).as_posix()
        if _is_cheap(name) and name not in kept and not path.parent.name.startswith("scratch-") and path.is_file():
            found.append((path, f"{path.parent.name} parts"))
    found += [(path, "scratch folders") for path in sorted(store.folder.glob("scratch-*"))]
    found += [(path, "sets that no run needs") for path in _unneeded_sets(store)]
    found += [(path, "unfinished files") for path in _unfinished(store)]
    garbage = []
    for path, kind in found:
        with suppress(FileNotFoundError):
            if path.lstat().st_mtime < busy_since:
                garbage.append(Garbage(path, kind, _size(path)))
    going = {path for path, *_ in garbage}
    records = [
        Garbage(record, "task records", _size(record))
        for record, files in task_records(store)
        if files is None or any(path in going or not path.exists() for path in map(store.path_of, files))
    ]
    return records + garbage


def remove_garbage(store: Store, shown: list[Garbage]) -> list[Garbage]:
    """Of what was shown, that which is still garbage: a run may have come in between."""
    allowed = {garbage.path for garbage in shown}
    with store.locked():
        removed = [garbage for garbage in find_garbage(store) if garbage.path in allowed]
        for path, *_ in removed:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
        store.recheck({"removed": [Stored(path.relative_to(store.data).as_posix(), "", 0) for path, *_ in removed]})
    return removed


def set_folder(store: Store, fingerprint: str) -> Path:
    return store.folder / "sets" / fingerprint[:32]


def tidy(store: Store) -> None:
    """Every update leaves ledgers behind. A little garbage stays, since going back to earlier settings reuses it."""
    with suppress(Blocked):
        with store.locked():
            found, needed = find_garbage(store), sum(stored.size for stored in _referred_to(store).values())
        is_much = sum(garbage.size for garbage in found) > max(_LITTLE_GARBAGE_BYTES, _LITTLE_GARBAGE_SHARE * needed)
        if is_much or sum(garbage.path.parent.name == "layout" for garbage in found) >= _MOST_UPDATES:
            remove_garbage(store, found)


def _unneeded_sets(store: Store) -> Iterator[Path]:
    runs = runs_in(store.data / "runs")
    # A run whose record is damaged may yet be restored from a copy.
    if len(runs) < len(list(store.data.glob(f"runs/[!.]*/{STATE_FILE}"))):
        return
    for folder in sorted(store.folder.glob("sets/*/")):
        own = [run for run in runs if set_folder(store, run.data_fingerprint) == folder]
        if not own:
            yield folder
        elif all(run.finished for run in own) and (folder / "shards").exists():
            yield folder / "shards"


def _is_cheap(path: str) -> bool:
    """A run makes it again in minutes. Translations take hours, so they stay whether or not anything names them."""
    return is_part(path) and not path.startswith("store/translat")


def _referred_to(store: Store) -> dict[str, Stored]:
    kept: dict[str, Stored] = {}
    for path in stored_manifests(store):
        if (body := read_sealed(path)) is None:
            raise Blocked(f"{path} is damaged, so what it refers to is unknown. Run `zxell verify`, then `zxell run`.")
        kept |= {stored.path: stored for stored in every_file(Manifest.model_validate(body).files)}
    return kept


def _busy_since(store: Store) -> float:
    """When the oldest build that is `at_work` began. The system releases the marker of one that was killed."""
    for marker in sorted(store.folder.glob("at_work/*.lock")):
        try:
            with FileLock(marker, blocking=False):
                marker.unlink(missing_ok=True)
        except Timeout:
            return int(marker.name.partition("-")[0]) / 1e9 - _CLOCK_SLACK_SECONDS
    return math.inf


def _unfinished(store: Store) -> Iterator[Path]:
    long_ago = time.time() - _ABANDONED_AFTER_SECONDS
    for folder in (store.data, store.data / "shards", store.folder, *sorted(store.folder.glob("*/"))):
        for path in () if folder.name.startswith("scratch-") else sorted(folder.glob(f".*{UNFINISHED_SUFFIX}")):
            with suppress(FileNotFoundError):
                if folder not in (store.data, store.folder / "plots") or path.lstat().st_mtime < long_ago:
                    yield path


def _size(path: Path) -> int:
    """A file that has another name frees nothing."""
    stats = [file.lstat() for file in (path.rglob("*") if path.is_dir() else [path])]
    return sum(stat.st_size for stat in stats if stat.st_nlink == 1)
