"""Keeping what Dagster shows in step with the certificates, and its history short."""

import shutil
from pathlib import Path

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import AssetCheckEvaluationTargetMaterializationData

from zxell_assets.defs.metadata import check_result
from zxell_assets.project.folder import Project
from zxell_assets.project.graph import lineage
from zxell_assets.show import alerts
from zxell_assets.show.status import standings
from zxell_assets.store.certificates import Standing
from zxell_assets.store.manifests import Check

CERTIFIED = "certified"
"""A check on every asset that says what `zxell status` does. Dagster's own staleness stops at the next asset."""
_KEPT_RUNS = 10


def check_of(standing: Standing) -> Check:
    state, why, _ = standing
    return Check(name=CERTIFIED, passed=state == "built", blocking=state == "blocked", message=f"{state}: {why}")


def reflect_standings(project: Project, instance: dg.DagsterInstance) -> int:
    """Returns for how many assets there was news."""
    found = standings(project)
    keys = {asset: dg.AssetCheckKey(dg.AssetKey(asset), CERTIFIED) for asset in found}
    shown, told = instance.event_log_storage.get_latest_asset_check_execution_by_key(list(keys.values())), 0
    for asset, standing in found.items():
        last, result = shown.get(keys[asset]), check_result(check_of(standing))
        # A check that a run planned and never reached has no evaluation.
        evaluation = last.evaluation if last and isinstance(last.evaluation, dg.AssetCheckEvaluation) else None
        if (evaluation.description == result.description) if evaluation else standing.state == "missing":
            continue
        # The UI shows a check's result only beside the materialization that it names.
        made = instance.fetch_materializations(keys[asset].asset_key, limit=1).records
        targets = [
            AssetCheckEvaluationTargetMaterializationData(
                storage_id=r.storage_id, run_id=r.run_id, timestamp=r.timestamp
            )
            for r in made
        ]
        instance.report_runless_asset_event(
            dg.AssetCheckEvaluation(
                keys[asset].asset_key,
                CERTIFIED,
                result.passed,
                result.metadata,
                next(iter(targets), None),
                result.severity,
                result.description,
            )
        )
        told += 1
    return told


def prune_history(project: Project, instance: dg.DagsterInstance) -> int:
    """Keeps the latest runs, and those that an asset's page shows. Returns how many went."""
    finished = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]
    old = instance.get_run_ids(dg.RunsFilter(statuses=finished))[_KEPT_RUNS:]
    if not old:
        return 0
    needed = set()
    for asset in map(dg.AssetKey, lineage(project)):
        by_partition = instance.event_log_storage.get_latest_storage_id_by_partition(
            asset, dg.DagsterEventType.ASSET_MATERIALIZATION
        )
        latest = dg.AssetRecordsFilter(asset, storage_ids=list(by_partition.values()) or None)
        needed |= {made.run_id for made in instance.fetch_materializations(latest, len(by_partition) or 1).records}
    home = Path(instance.root_directory)
    for run in (old := [run for run in old if run not in needed]):
        instance.delete_run(run)
        # Dagster empties a run's own database, and leaves the file.
        for path in home.glob(f"history/runs/{run}.db*"):
            path.unlink(missing_ok=True)
        shutil.rmtree(home / "storage" / run, ignore_errors=True)
        alerts.forget_run(project, run)
    return len(old)
