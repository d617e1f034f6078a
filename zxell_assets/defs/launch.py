"""Running a Dagster job in this process, recorded where the web UI finds it."""

from pathlib import Path
from typing import Any

import dagster as dg

from zxell_assets.defs.certified_asset import EXIT_STATUS
from zxell_assets.defs.definitions import definitions_of
from zxell_assets.defs.event_log import kept_open
from zxell_assets.defs.history import prune_history
from zxell_assets.defs.instance import open_instance
from zxell_assets.defs.jobs import ablate, everything, shard_range
from zxell_assets.project.folder import Project
from zxell_assets.show.status import standings
from zxell_assets.training.resuming import stopped_run
from zxell_assets.training.stage import ASSET
from zxell_model.errors import BadInput, Blocked, ZxellError

_INTERRUPTED = "Interrupted. Finished work is kept, and the next run goes on from there."


type Options = dict[str, dict[str, bool]]
"""By asset."""


def launch(
    project: Project,
    assets: list[str],
    shards: tuple[str, str],
    *,
    retrain_tokenizer: bool = False,
    compact: bool = False,
) -> dict[str, bool]:
    """Whether each asset was rebuilt."""
    options = {asset: {"compact": compact} for asset in ("cleaned_articles", "tokenized_shards")}
    options["tokenizer"] = {"retrain": retrain_tokenizer}
    try:
        return _launch(project, assets, shards, options)
    except (Blocked, BadInput) as stopped:
        # What has arrived since a run was stopped is no part of its set, and so no reason to keep it waiting.
        waits = ASSET in assets and assets[0] != ASSET and standings(project)["shard_index"].state != "built"
        if not (waits and stopped_run(project)):
            raise
        try:
            _launch(project, [ASSET], shards, options)
        except Blocked as refusal:
            raise type(stopped)(f"{stopped}\n\n{refusal}") from None
        raise type(stopped)(
            f"The stopped run has finished on its own shards. The update has not.\n\n{stopped}"
        ) from None


def _launch(project: Project, assets: list[str], shards: tuple[str, str], options: Options) -> dict[str, bool]:
    definitions, rebuilt = definitions_of(project), dict[str, bool]()
    for name in (everything.name, ablate.name) if project.settings.ablate else (everything.name,):
        job = definitions.resolve_job_def(name)
        if own := [asset for asset in assets if dg.AssetKey(asset) in job.asset_layer.executable_asset_keys]:
            keys = shards if name == everything.name else job.get_partition_keys(None)
            partitioned = any(job.asset_layer.get(dg.AssetKey(asset)).is_partitioned for asset in own)
            rebuilt |= _execute(project, job, own, shard_range(keys[0], keys[-1]) if partitioned else {}, options)
    return rebuilt


def _execute(
    project: Project, job: dg.JobDefinition, assets: list[str], tags: dict[str, str], options: Options
) -> dict[str, bool]:
    config: dict[str, Any] = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    config["ops"] = {asset: {"config": own} for asset, own in options.items() if asset in assets}
    with open_instance(project) as instance:
        prune_history(project, instance)
        selection = [dg.AssetKey(asset) for asset in assets]
        try:
            with kept_open(Path(instance.root_directory)):
                result = job.execute_in_process(
                    config, instance=instance, raise_on_error=False, asset_selection=selection, tags=tags
                )
        except KeyboardInterrupt, dg.DagsterExecutionInterruptedError:
            raise ZxellError(_INTERRUPTED) from None
    if not result.success:
        raise _cause(result)
    made = [event.step_materialization_data.materialization for event in result.get_asset_materialization_events()]
    return {event.asset_key.to_user_string(): bool(event.metadata["rebuilt"].value) for event in made}


def _cause(result: dg.ExecuteInProcessResult) -> ZxellError:
    for event in result.get_step_failure_events():
        failure, error = event.step_failure_data.user_failure_data, event.step_failure_data.error
        if failure and EXIT_STATUS in failure.metadata:
            kinds = {kind.exit_status: kind for kind in (ZxellError, BadInput, Blocked)}
            return kinds[int(str(failure.metadata[EXIT_STATUS].value))](failure.description)
        if error and error.cls_name not in ("DagsterExecutionInterruptedError", "KeyboardInterrupt", "SystemExit"):
            return ZxellError(f"{event.step_key} failed unexpectedly.\n{(error.cause or error).to_string()}")
    return ZxellError(_INTERRUPTED)
