"""Shards are written in a folder of the store, and appear in data/shards once their checks have passed.

They appear as hard links. A shard is only ever replaced by a new file, so whoever links to it keeps it as it was.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from zxell_assets.project.folder import Project
from zxell_assets.store.manifests import read_manifest
from zxell_assets.store.parts import Stored, store_of
from zxell_model.files import link
from zxell_model.shard_format import INDEX_FILE, ShardIndex, write_index

_OUR_FILE = re.compile(r"tokenizer\.(model|json)|((train|val|test)_\d{3,})\.(bin|bin\.json|langs\.u8|sources\.u16)")


def working_folder(project: Project) -> Path:
    return store_of(project).folder / "shards"


def publish(project: Project, index: ShardIndex, files: Sequence[Stored]) -> list[Stored]:
    """Makes data/shards this set, and returns its files there."""
    if due := [stored for stored in files if not store_of(project).intact(_shown(stored))]:
        # Between the first link and the last the folder is a mixture, which no index may list.
        (project.shards_dir / INDEX_FILE).unlink(missing_ok=True)
        _show(project, due)
    write_index(project.shards_dir, index)
    keep_only(project.shards_dir, files)
    return list(map(_shown, files))


def show_unless_replacing(project: Project, files: Sequence[Stored]) -> list[str]:
    """Puts back what the certified set has lost. Where there is no such set, there is nothing to protect."""
    store = store_of(project)
    is_protected = (project.shards_dir / INDEX_FILE).exists()
    due = lost_files(project, files) if is_protected else [each for each in files if not store.intact(_shown(each))]
    _show(project, due)
    return [Path(stored.path).name for stored in due]


def lost_files(project: Project, files: Sequence[Stored]) -> list[Stored]:
    """Those of `files` that belong to the certified set, and are missing or damaged in data/shards."""
    store = store_of(project)
    last = read_manifest(store, "shard_index", last_passed=True)
    certified = {(stored.path, stored.sha256) for stored in last.files.get("shards", [])} if last else set()
    return [each for each in files if _shown(each)[:2] in certified and not store.intact(_shown(each))]


def keep_only(folder: Path, files: Sequence[Stored]) -> None:
    """zxell would never read the shards of another set, but a script that globs the folder would."""
    names = {Path(stored.path).name for stored in files}
    for path in folder.iterdir():
        if _OUR_FILE.fullmatch(path.name) and path.name not in names:
            path.unlink()


def _shown(stored: Stored) -> Stored:
    return stored._replace(path=f"shards/{Path(stored.path).name}")


def _show(project: Project, files: Sequence[Stored]) -> None:
    store = store_of(project)
    for stored in files:
        link(store.path_of(stored), store.path_of(_shown(stored)))
    # Linking changes a file's times, which would have it hashed again.
    store.trust([*files, *map(_shown, files)])
