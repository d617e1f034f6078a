"""The sets that runs began with. Each has a folder in the store: its members and certificates stay for as long as a
run names it, and its shards for as long as such a run is unfinished."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow.parquet as pq

from zxell_assets.project.folder import Project
from zxell_assets.store.articles import Articles
from zxell_assets.store.certificates import Chain, latest_attempts
from zxell_assets.store.garbage import set_folder
from zxell_assets.store.manifests import Manifest
from zxell_assets.store.parts import store_of
from zxell_assets.store.sealed import read_sealed, write_sealed
from zxell_assets.tokens.shards.withdrawal import members_of, why_withdrawn
from zxell_model.errors import Blocked
from zxell_model.files import link, replacing
from zxell_model.runs import RunState, read_run, runs_in
from zxell_model.shard_format import INDEX_FILE, read_index

_MEMBERS, _CERTIFICATES = "members.parquet", "certificates.json"


def keep_published_set(project: Project, chain: Chain) -> Path:
    """Returns a shard folder that no update touches. The caller holds the store's lock."""
    store, index = store_of(project), read_index(project.shards_dir)
    folder = set_folder(store, index.fingerprint)
    with replacing(folder / _MEMBERS) as scratch:
        # Stores up to format 2 have no such table, but they still have the ledgers.
        if members := chain["shard_index"].files.get("members"):
            scratch.write_bytes(store.read(members[0]))
        else:
            with scratch.open("wb") as sink:
                pq.write_table(members_of(Articles(store, chain)), sink)
    write_sealed(folder / _CERTIFICATES, chain)
    names = (name for shard in index.shards for name in (shard.tokens_file, shard.langs_file, shard.sources_file))
    files = [project.shards_dir / name for name in (*names, index.tokenizer_file, INDEX_FILE)]
    # The index is the last, and only a folder with one counts.
    for file in filter(Path.exists, files):
        link(file, folder / "shards" / file.name)
    return folder / "shards"


def keep_sets_of_unfinished_runs(project: Project) -> None:
    """For a run that began elsewhere than in `s_baseline_checkpoint`, before an update replaces its shards."""
    store = store_of(project)
    wanted = {
        run.data_fingerprint for run in runs_in(project.runs_dir) if not run.finished and not shards_of(project, run)
    }
    if wanted:
        with store.locked(), suppress(Blocked):
            if read_index(project.shards_dir).fingerprint in wanted and "shard_index" in (
                chain := latest_attempts(project)
            ):
                keep_published_set(project, chain)


def shards_of(project: Project, run: RunState) -> Path | None:
    folder = set_folder(store_of(project), run.data_fingerprint) / "shards"
    return folder if (folder / INDEX_FILE).exists() else None


def members_path(project: Project, fingerprint: str) -> Path:
    return set_folder(store_of(project), fingerprint) / _MEMBERS


def certificates_of(project: Project, run: RunState) -> Chain | None:
    body = read_sealed(set_folder(store_of(project), run.data_fingerprint) / _CERTIFICATES)
    return body and {asset: Manifest.model_validate(manifest) for asset, manifest in body.items()}


def why_its_set_is_withdrawn(project: Project, run: RunState, *, train_only: bool = False) -> str | None:
    members = members_path(project, run.data_fingerprint)
    return why_withdrawn(project, members, train_only=train_only) if members.exists() else None


def withdrawn_runs(project: Project) -> Iterator[tuple[RunState, str]]:
    """Those that have trained on a set that is now withdrawn, or descend from one that has, each with a notice."""
    causes: dict[str, str | None] = {}
    for run in runs_in(project.runs_dir):
        for each in _with_ancestors(run) if run.step else ():
            if each.data_fingerprint not in causes:
                causes[each.data_fingerprint] = why_its_set_is_withdrawn(project, each, train_only=True)
            if why := causes[each.data_fingerprint]:
                who = "was trained" if each is run else f"descends from {each.folder.name}, which was trained"
                yield run, f"{run.folder.name} {who} on a set that is withdrawn: {why}."
                break


def _with_ancestors(run: RunState) -> Iterator[RunState]:
    each: RunState | None = run
    seen = set()
    while each and each.folder not in seen:
        yield each
        seen.add(each.folder)
        parent = each.settings.get("init_from")
        each = read_run(each.folder.parent / str(parent)) if parent else None
