"""Hashing all that is stored. A run trusts a file's times, which a failing disk leaves as they were."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from zxell_assets.project.folder import Project
from zxell_assets.project.graph import lineage
from zxell_assets.store.garbage import is_part, task_records
from zxell_assets.store.manifests import Manifest, read_manifest, stored_manifests, write_manifest
from zxell_assets.store.parts import Store, Stored, every_file, store_of
from zxell_assets.store.sealed import read_sealed
from zxell_model.errors import Blocked
from zxell_model.runs import STATE_FILE, TRAINED_ON_FILE, read_run
from zxell_model.shard_format import INDEX_FILE, tokenizer_in

_THREADS = 4


class Damage(NamedTuple):
    path: str
    """Relative to data/."""
    problem: str
    asset: str | None
    """What to rebuild. None where nothing needs the file, which has then been removed."""
    run: str | None = None
    """The training run that the file belongs to. A run is never overwritten, so a person must move it away."""


class Verdict(NamedTuple):
    files: int
    size: int
    damage: list[Damage]


def verify_store(project: Project) -> Verdict:
    """Withdraws the trust in each damaged file, so that the next run builds it again."""
    store = store_of(project)
    with store.locked():
        damage, owners = _check_records(store), _owners(project)
        run_of, unreadable = _run_files(project)
        owners = {stored: asset for stored, asset in owners.items() if stored.path not in run_of}
        files = [*owners, *run_of.values()]
        size = sum(stored.size for stored in files)
        store.recheck({"all": files})
        with project.progress("Hashing", size) as advance, ThreadPoolExecutor(_THREADS) as threads:
            for stored, problem in zip(files, threads.map(partial(_problem, store), files), strict=True):
                advance(stored.size)
                if problem and stored in owners:
                    damage.append(Damage(stored.path, problem, owners[stored]))
                    if owners[stored] is None:
                        store.path_of(stored).unlink(missing_ok=True)
                # A run that is training may have moved on to its next checkpoint.
                elif problem and stored.path in _run_files(project)[0]:
                    damage.append(Damage(stored.path, problem, None, stored.path.rpartition("/")[0]))
    return Verdict(len(files), size, damage + unreadable)


def _run_files(project: Project) -> tuple[dict[str, Stored], list[Damage]]:
    """What each run's own record vouches for, by path, and the runs whose record is of no use."""
    files, unreadable = {}, []
    for folder in sorted(project.runs_dir.glob("*/")):
        run = folder.relative_to(project.data).as_posix()
        try:
            state = read_run(folder)
        except Blocked:
            unreadable.append(Damage(f"{run}/{STATE_FILE}", "changed, or has lost its checkpoint", None, run))
            continue
        if state is None or state.checkpoint_sha256 is None:
            continue
        for name, sha256 in (
            (state.checkpoint_file, state.checkpoint_sha256),
            (tokenizer_in(folder).name, state.tokenizer_sha256),
            (TRAINED_ON_FILE, state.trained_on_sha256),
        ):
            if sha256:
                size = (folder / name).stat().st_size if (folder / name).exists() else 0
                files[f"{run}/{name}"] = Stored(f"{run}/{name}", sha256, size)
    return files, unreadable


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
    store, owners = store_of(project), dict[str, tuple[Stored, str | None]]()
    manifests = {path.stem: Manifest.model_validate(read_sealed(path)) for path in stored_manifests(store)}
    graph, outdated = lineage(project), set[str]()
    for asset in (name for name in dict.fromkeys([*graph, *manifests]) if name in manifests and "." not in name):
        manifest = manifests[asset]
        if any(
            name in outdated or name not in manifests or manifests[name].content != was
            for name, was in manifest.inputs.items()
        ):
            outdated.add(asset)
        for stored in every_file(manifest.files):
            # A rebuild replaces such files under the names that they had, and a withdrawal edits some.
            is_replaced = asset in outdated and not (is_part(stored.path) or stored.path.startswith("store/shards/"))
            if not is_replaced or (stored.path.startswith("shards/") and (project.shards_dir / INDEX_FILE).exists()):
                owners.setdefault(stored.path, (stored, asset))
    if catalog := read_sealed(store.folder / "catalog.json"):
        owners[catalog["file"][0]] = Stored(*catalog["file"]), "raw_articles"
    spare = [stored for manifest in manifests.values() for stored in every_file(manifest.files)]
    for stored in spare + [stored for _, files in task_records(store) for stored in files or ()]:
        if is_part(stored.path) and store.path_of(stored).exists():
            owners.setdefault(stored.path, (stored, None))
    return dict(owners.values())
