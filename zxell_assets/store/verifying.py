"""Hashing all that is stored. A run trusts a file's times, which a failing disk leaves as they were."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from zxell_assets.project import Project
from zxell_assets.store.garbage import is_part, task_records
from zxell_assets.store.lineage import lineage
from zxell_assets.store.manifests import Manifest, read_manifest, stored_manifests, write_manifest
from zxell_assets.store.parts import Store, Stored, every_file
from zxell_assets.store.sealed import read_sealed
from zxell_model.shard_format import INDEX_FILE


class Damage(NamedTuple):
    path: str
    """Relative to data/."""
    problem: str
    asset: str | None
    """What to rebuild. None where nothing needs the file, which has then been removed."""


class Verdict(NamedTuple):
    files: int
    size: int
    damage: list[Damage]


def verify_store(project: Project) -> Verdict:
    """Withdraws the trust in each damaged file, so that the next run builds it again."""
    store = project.store
    with store.locked():
        damage, owners = _check_records(store), _owners(project)
        store.recheck({"all": list(owners)})
        with (
            project.progress("Hashing", sum(stored.size for stored in owners)) as advance,
            ThreadPoolExecutor(project.settings.compute.workers or 2) as threads,
        ):
            for stored, problem in zip(owners, threads.map(lambda file: _problem(store, file), owners), strict=True):
                advance(stored.size)
                if problem:
                    damage.append(Damage(stored.path, problem, owners[stored]))
                    if owners[stored] is None:
                        store.path_of(stored).unlink(missing_ok=True)
    return Verdict(len(owners), sum(stored.size for stored in owners), damage)


def _problem(store: Store, stored: Stored) -> str | None:
    try:
        if store.intact(stored):
            return None
    except OSError as error:
        return f"unreadable ({error.strerror})"
    return "changed" if store.path_of(stored).exists() else "missing"


def _check_records(store: Store) -> list[Damage]:
    """A damaged record counts as none already, so removing it loses nothing."""
    records = [
        path for folder in (".", "manifests", "tasks", "plots") for path in store.folder.glob(f"{folder}/*.json")
    ]
    damage = []
    for path in (path for path in records if read_sealed(path) is None):
        is_certificate = path.parent.name == "manifests" and "." not in path.stem
        damage.append(Damage(path.relative_to(store.data).as_posix(), "changed", path.stem if is_certificate else None))
        path.unlink()
        if path.stem.endswith(".passed") and (latest := read_manifest(store, path.stem.removesuffix(".passed"))):
            write_manifest(store, latest)
    return damage


def _owners(project: Project) -> dict[Stored, str | None]:
    """Every stored file, with the first asset that needs it."""
    store, owners = project.store, dict[str, tuple[Stored, str | None]]()
    manifests = {path.stem: Manifest.model_validate(read_sealed(path)) for path in stored_manifests(store)}
    graph = lineage(project)
    for asset in (name for name in dict.fromkeys([*graph, *manifests]) if name in manifests and "." not in name):
        manifest = manifests[asset]
        outdated = any(name not in manifests or manifests[name].content != was for name, was in manifest.inputs.items())
        # A rebuild removes the index, and then replaces the shards under the names that they had.
        replaced = outdated and not (project.shards_dir / INDEX_FILE).exists()
        for stored in every_file(manifest.files):
            if not (replaced and stored.path.startswith("shards/")):
                owners.setdefault(stored.path, (stored, asset))
    if catalog := read_sealed(store.folder / "catalog.json"):
        owners[catalog["file"][0]] = Stored(*catalog["file"]), "raw_articles"
    spare = [stored for manifest in manifests.values() for stored in every_file(manifest.files)]
    for stored in spare + [stored for _, files in task_records(store) for stored in files or ()]:
        if is_part(stored.path) and store.path_of(stored).exists():
            owners.setdefault(stored.path, (stored, None))
    return dict(owners.values())
