"""What is built, stale or blocked, and why."""

from zxell_assets.project.folder import Project
from zxell_assets.project.graph import lineage
from zxell_assets.project.wording import listed
from zxell_assets.sources.watching import present_stamp
from zxell_assets.store.certificates import Chain, Standing, standing
from zxell_assets.store.parts import store_of
from zxell_model.errors import BadInput


def standings(project: Project) -> dict[str, Standing]:
    found: dict[str, Standing] = {}
    chain: Chain = {}
    for asset, recipe in lineage(project).items():
        own = standing(project, asset, chain)
        waiting = [name for name in recipe.upstream if found[name].state != "built"]
        if blocked := [name for name in waiting if found[name].state == "blocked"]:
            own = own._replace(state="blocked", why=f"{blocked[0]} is blocked")
        elif waiting and own.manifest:
            own = own._replace(state="stale", why=f"{waiting[0]} is {found[waiting[0]].state}")
        elif own.manifest and own.state in ("built", "blocked") and (why := _outdated(project, own)):
            own = own._replace(state="stale", why=why)
        if own.state == "built" and own.manifest:
            chain[asset] = own.manifest
        found[asset] = own
    return found


def _outdated(project: Project, own: Standing) -> str | None:
    """What a certificate does not cover: it vouches for the data that is there, not that there is no more."""
    assert own.manifest
    if own.manifest.asset in ("raw_articles", "translation_source"):
        try:
            stamp = present_stamp(project, own.manifest.asset)
        except BadInput as error:
            return str(error)
        return "its sources have changed" if stamp and stamp != own.manifest.facts.get("_sources_stamp") else None
    if unbuilt := own.manifest.facts.get("_missing_partitions"):
        return f"{listed(unbuilt)} not built yet"
    return None


def notices(project: Project) -> dict[str, str]:
    """By run, for those that have read a set that is now withdrawn."""
    if not (store_of(project).folder / "sets").exists():
        return {}
    from zxell_assets.tokens.shards.sets import withdrawn_runs

    return {run.folder.name: notice for run, notice in withdrawn_runs(project)}
