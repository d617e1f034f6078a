"""How a stage becomes a Dagster asset.

A blocking check alone stops only the run that it failed in. So checks are part of their asset, the asset materializes
only on a pass, and every stage asks for its inputs' certificates before it reads them.
"""

import warnings as python_warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from inspect import getdoc
from typing import Any

import dagster as dg

from zxell_assets.defs.history import CERTIFIED, check_of
from zxell_assets.defs.jobs import OUR_TAG
from zxell_assets.defs.metadata import check_result, describe
from zxell_assets.defs.progress import with_logged_progress
from zxell_assets.project.folder import Project
from zxell_assets.project.graph import lineage
from zxell_assets.show import alerts
from zxell_assets.show.report.page import refresh_report
from zxell_assets.store.building import Build
from zxell_assets.store.certificates import UP_TO_DATE, Standing, why_blocked
from zxell_assets.store.manifests import Manifest
from zxell_model.errors import Blocked, ZxellError
from zxell_model.escaping import harmless

type Stage = Callable[[Project, dg.AssetExecutionContext], Build]
type AssetFactory = Callable[[Project], dg.AssetsDefinition]
EXIT_STATUS = "exit_status"
STAGES: dict[str, AssetFactory] = {}
"""By asset. Which of them a project has, and how they connect, is for `project.graph` to say."""


def certified_asset(
    group: str,
    *,
    checks: Mapping[str, str] = {},
    warnings: Mapping[str, str] = {},
    partitions: Callable[[Project], list[str]] | None = None,
    **options: Any,
) -> Callable[[Stage], AssetFactory]:
    """The function's name and docstring are the asset's. `checks` block; `warnings` do not."""

    def decorate(stage: Stage) -> AssetFactory:
        name = stage.__name__

        def define(project: Project) -> dg.AssetsDefinition:
            python_warnings.filterwarnings("ignore", "Parameter `backfill_policy`", dg.BetaWarning)
            as_asset: Callable[[Callable[..., Any]], dg.AssetsDefinition] = dg.asset(
                name=name,
                description=getdoc(stage),
                group_name=group,
                tags={OUR_TAG: ""},
                deps=lineage(project)[name].upstream,
                check_specs=[
                    dg.AssetCheckSpec(check, asset=name, description=description, blocking=check in checks)
                    for check, description in {
                        **checks,
                        **warnings,
                        CERTIFIED: "It is built, up to date and not blocked, as `zxell status` says.",
                    }.items()
                ],
                partitions_def=dg.StaticPartitionsDefinition(partitions(project)) if partitions else None,
                backfill_policy=dg.BackfillPolicy.single_run(),
                output_required=False,
                required_resource_keys={"zxell_project"},
                **options,
            )

            def asset(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
                yield from _run(stage, context.resources.zxell_project, context)

            return as_asset(asset)

        STAGES[name] = define
        return define

    return decorate


def _run(stage: Stage, project: Project, context: dg.AssetExecutionContext) -> Iterator[Any]:
    project = with_logged_progress(project, context.log.info)
    try:
        manifest, rebuilt = stage(project, context)
        _alert_checks(project, manifest, context.run.run_id)
        if manifest.failures or _is_time_to_report(project, context):
            refresh_report(project)
    except Exception as error:
        # A full disk must not hide its own message behind that of a failed alert.
        with suppress(OSError):
            alerts.alert_failed_run(project, context.run.run_id, f"{stage.__name__}: {error}")
        if isinstance(error, ZxellError | OSError):
            raise _failure(str(error), getattr(error, EXIT_STATUS, 1)) from None
        raise

    results = [check_result(check) for check in manifest.checks]
    if manifest.failures:
        yield from results
        yield check_result(check_of(Standing("blocked", why_blocked(manifest), manifest)))
        first, *others = manifest.failures
        lines = [f"{manifest.asset} failed its check {first.name}.", "", first.message, ""]
        lines += [f"Also failed: {check.name}: {check.headline}" for check in others]
        raise _failure("\n".join([*lines, f"Report: {project.report}"]), Blocked.exit_status)
    yield dg.MaterializeResult(
        metadata={"rebuilt": rebuilt, **describe(project, manifest)},
        check_results=[*results, check_result(check_of(Standing("built", UP_TO_DATE, manifest)))],
        data_version=dg.DataVersion(manifest.content[:16]),
    )


def _alert_checks(project: Project, manifest: Manifest, run_id: str) -> None:
    """What is still waiting is sent as the run ends. A warning goes at once, since that may be hours away."""
    is_new = alerts.alert_checks(project, manifest)
    if manifest.failures:
        alerts.alert_failed_run(project, run_id, None)
    elif is_new:
        alerts.deliver(project)


def _is_time_to_report(project: Project, context: dg.AssetExecutionContext) -> bool:
    """Before training starts, and at the end of the run."""
    selected = context.job_def.asset_layer.executable_asset_keys
    last = [asset for asset in lineage(project) if dg.AssetKey(asset) in selected][-1]
    return context.asset_key.to_user_string() in ("shard_index", last)


def _failure(message: str, exit_status: int) -> dg.Failure:
    return dg.Failure(harmless(message), metadata={EXIT_STATUS: exit_status}, allow_retries=False)
