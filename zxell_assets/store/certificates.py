"""The gate. Stages get at upstream data only through `certified`, however the run was launched."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from zxell_assets.project.folder import Project
from zxell_assets.project.graph import ancestors, lineage
from zxell_assets.store.manifests import Manifest, last_made_with, read_manifest
from zxell_assets.store.parts import every_file, store_of
from zxell_model.errors import Blocked

type State = Literal["built", "missing", "stale", "blocked"]
type Chain = dict[str, Manifest]
"""Certificates by asset."""


UP_TO_DATE = "up to date"


class Standing(NamedTuple):
    state: State
    why: str
    manifest: Manifest | None


def standing(project: Project, asset: str, upstream: Chain) -> Standing:
    """Whether the asset's manifest still certifies it, given certificates for all that it is made from."""
    recipe = lineage(project)[asset]
    manifest = read_manifest(store_of(project), asset)
    if manifest is None:
        return Standing("missing", "it has not been built", None)
    if manifest.recipe != recipe.fingerprint(project):
        return Standing("stale", "its settings, or zxell's rules for it, have changed since it was checked", manifest)
    for name in () if recipe.frozen else recipe.upstream:
        if name not in upstream or manifest.inputs.get(name) != upstream[name].content:
            return Standing("stale", f"{name} has changed since it was built", manifest)
    if manifest.failures:
        return Standing("blocked", why_blocked(manifest), manifest)
    for stored in every_file(manifest.files):
        if not store_of(project).intact(stored):
            return Standing("stale", f"data/{stored.path} is missing, or was changed after its check", manifest)
    return Standing("built", UP_TO_DATE, manifest)


def why_blocked(manifest: Manifest) -> str:
    return f"its check {manifest.failures[0].name} failed: {manifest.failures[0].message}"


def certified(project: Project, asset: str) -> Chain:
    """Certificates for the asset and all that it is made from, or a refusal."""
    return _certify(project, [*ancestors(project, asset), asset])


def certified_upstream(project: Project, asset: str) -> Chain:
    return _certify(project, ancestors(project, asset))


def _certify(project: Project, assets: Iterable[str]) -> Chain:
    chain: Chain = {}
    for asset in assets:
        state, why, manifest = standing(project, asset, chain)
        if state != "built" or manifest is None:
            advice = "" if state == "blocked" else f". Run: zxell run --until {asset}"
            raise Blocked(f"{asset} has no certificate, so nothing may read it: {why}{advice}")
        chain[asset] = manifest
    return chain


def latest_attempts(project: Project, until: str | None = None) -> Chain:
    """Manifests that belong together, whether or not their checks passed. For showing data, never for building on."""
    chain: Chain = {}
    for asset in [*ancestors(project, until), until] if until else lineage(project):
        manifest = read_manifest(store_of(project), asset)
        if (
            manifest
            and all(name in chain and chain[name].content == content for name, content in manifest.inputs.items())
            and all(map(store_of(project).intact, every_file(manifest.files)))
        ):
            chain[asset] = manifest
    return chain


def baseline(project: Project) -> Manifest | None:
    """The certificate of `cleaned_articles` that its next build is compared with."""
    store, asset = store_of(project), "cleaned_articles"
    one_off = project.overrides and last_made_with(store, asset, lineage(project)[asset].fingerprint(project))
    return one_off or read_manifest(store, asset, last_passed=True)
