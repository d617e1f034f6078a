"""A run with nothing to do. It needs no Dagster, and so leaves nothing in the history."""

from zxell_assets.project.folder import Project
from zxell_assets.show import alerts
from zxell_assets.show.status import standings
from zxell_assets.store import catalog
from zxell_assets.store.manifests import stored_manifests
from zxell_assets.store.parts import store_of
from zxell_model.runs import runs_in


def finish_if_idle(project: Project, assets: list[str]) -> bool:
    """False wherever only a stage can tell, as for a database server, or a run that may resume or has a parent."""
    store, settings = store_of(project), project.settings
    if not (project.data / "dagster").exists() or not is_report_current(project):
        return False
    if "s_baseline_checkpoint" in assets and (
        settings.train.init_from or not all(run.finished for run in runs_in(project.runs_dir))
    ):
        return False
    with store.locked():
        found = standings(project)
        raw = found["raw_articles"].manifest
        # A shard that was deleted from data/shards shows only in the index's state.
        needed = [*assets, "shard_index"] if "tokenized_shards" in assets else assets
        if not (raw and raw.facts["_sources_stamp"] and all(found[asset].state == "built" for asset in needed)):
            return False
        catalog.publish(project)
    alerts.deliver(project)
    return True


def is_report_current(project: Project) -> bool:
    """It is newer than every verdict."""
    written = project.report.stat().st_mtime_ns if project.report.exists() else 0
    return all(path.stat().st_mtime_ns < written for path in stored_manifests(store_of(project)))
