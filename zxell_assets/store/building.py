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
) -> Build:
    """`hold_lock=False` is for work that takes hours and writes only to a folder of its own."""
    recipe, store = lineage(project)[asset], store_of(project)
    throughout, briefly = (store.locked(), nullcontext) if hold_lock else (at_work(store), store.locked)
    with throughout:
        with briefly():
            upstream = certified_upstream(project, asset)
            state, _, manifest = standing(project, asset, upstream)
            if state == "built" and manifest and still_current(manifest):
                catalog.publish(project)
                return Build(manifest, rebuilt=False)
        fingerprint = recipe.fingerprint(project)
        outcome = build(project, upstream)
        inputs = {} if recipe.frozen else {name: upstream[name].content for name in recipe.upstream}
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
            write_manifest(store, manifest)
            catalog.publish(project)
        return Build(manifest, rebuilt=True)
