"""Building one asset: check the certificates upstream, skip what is up to date, and record the verdict."""

from collections.abc import Callable
from contextlib import nullcontext
from datetime import UTC, datetime
from typing import NamedTuple

from zxell_assets.project.fingerprints import digest
from zxell_assets.project.folder import Project
from zxell_assets.project.graph import lineage
from zxell_assets.store import catalog
from zxell_assets.store.certificates import Chain, certified_upstream, standing
from zxell_assets.store.garbage import at_work
from zxell_assets.store.manifests import Manifest, Outcome, write_manifest
from zxell_assets.store.parts import every_file, store_of
from zxell_model.errors import BadInput


class Build(NamedTuple):
    manifest: Manifest
    rebuilt: bool


def materialize(
    project: Project,
    asset: str,
    build: Callable[[Project, Chain], Outcome],
    *,
    still_current: Callable[[Manifest], bool] = lambda manifest: True,
    hold_lock: bool = True,
    upstream: Chain | None = None,
) -> Build:
    """`hold_lock=False` is for work that takes hours and writes only to a folder of its own.

    `upstream` is for a build that has checked its inputs in another way. Its result is stale from the start.
    """
    recipe, store = lineage(project)[asset], store_of(project)
    throughout, briefly = (store.locked(), nullcontext) if hold_lock else (at_work(store), store.locked)
    with throughout:
        with briefly():
            upstream = certified_upstream(project, asset) if upstream is None else upstream
            state, _, manifest = standing(project, asset, upstream)
            if state == "built" and manifest and still_current(manifest):
                catalog.publish(project)
                return Build(manifest, rebuilt=False)
        fingerprint = recipe.fingerprint(project)
        outcome = build(project, upstream)
        inputs = {} if recipe.frozen else {name: upstream[name].content if upstream else "" for name in recipe.upstream}
        manifest = Manifest(
            asset=asset,
            built=datetime.now(UTC),
            recipe=fingerprint,
            inputs=inputs,
            content=digest(inputs, [stored.sha256 for stored in every_file(outcome.files)]),
            files=outcome.files,
            facts=outcome.facts,
            checks=outcome.checks,
        )
        with briefly():
            # Reads back what this process wrote, and notes its times for the quick checks to come.
            for stored in () if manifest.failures else every_file(manifest.files):
                if not store.intact(stored):
                    raise store.damaged(stored)
            is_one_off = recipe.is_baseline and _is_one_off(project, asset)
            write_manifest(store, manifest, is_frozen=recipe.frozen, is_one_off=is_one_off)
            catalog.publish(project)
        return Build(manifest, rebuilt=True)


def _is_one_off(project: Project, asset: str) -> bool:
    """Whether `--set` has changed the asset's settings."""
    try:
        written = Project.open(project.folder) if project.overrides else project
        return lineage(written)[asset].fingerprint(written) != lineage(project)[asset].fingerprint(project)
    except BadInput:
        return True
