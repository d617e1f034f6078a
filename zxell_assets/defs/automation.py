"""What the daemon does by itself: scheduled updates, watching the sources, and alerts for runs that crashed."""

import time
from collections.abc import Mapping
from itertools import takewhile

import dagster as dg

from zxell_assets.defs.history import prune_history, reflect_standings
from zxell_assets.defs.jobs import everything, shard_range, update_shards
from zxell_assets.defs.live_runs import close_killed_runs
from zxell_assets.project.fingerprints import digest
from zxell_assets.project.folder import Project
from zxell_assets.project.graph import ancestors, lineage
from zxell_assets.project.settings import SETTINGS_FILE
from zxell_assets.show import alerts
from zxell_assets.show.status import standings
from zxell_assets.sources.watching import all_pieces, sources_stamp
from zxell_model.errors import BadInput, ZxellError

_AUTOMATIC = {"zxell/automatic": "true"}
_ACTIVE = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
_INPUTS = "zxell/inputs"
_WATCH_SECONDS = 10
_PAUSES_IN_SECONDS = (300, 3600, 6 * 3600, 24 * 3600)


def schedules(project: Project) -> list[dg.ScheduleDefinition]:
    settings = project.settings.schedule

    def update(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        return _update(_as_it_is_now(project), context.instance)

    if not settings.cron:
        return []
    try:
        schedule = dg.ScheduleDefinition(
            name="scheduled_update",
            description="Brings the shards up to date at the times in schedule.cron.",
            cron_schedule=settings.cron,
            execution_timezone=settings.timezone,
            job=everything if settings.train else update_shards,
            execution_fn=update,
            default_status=dg.DefaultScheduleStatus.RUNNING,
        )
    except dg.DagsterInvalidDefinitionError:
        raise BadInput(
            f"In {project.folder / SETTINGS_FILE}: schedule.cron: {settings.cron!r} is not a cron expression. Give "
            'minute, hour, day, month and weekday, such as "0 3 * * *" for 03:00 every day.'
        ) from None
    return [schedule]


def sensors(project: Project) -> list[dg.SensorDefinition]:
    running, stopped = dg.DefaultSensorStatus.RUNNING, dg.DefaultSensorStatus.STOPPED

    @dg.sensor(
        job=everything if project.settings.schedule.train else update_shards,
        minimum_interval_seconds=_WATCH_SECONDS,
        default_status=running if project.settings.schedule.watch_sources else stopped,
    )
    def source_changes(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Brings the shards up to date whenever they are not, unless a check blocks or the last try has just failed."""
        present = _as_it_is_now(project)
        inputs = _inputs_of(present)
        if not _is_due(present):
            return dg.SkipReason("Nothing has changed.")
        if context.cursor != inputs:
            context.update_cursor(inputs)
            return dg.SkipReason("Something has changed. Waiting in case it is still being written.")
        if (pause := _pause_after_failures(context.instance, inputs)) > 0:
            return dg.SkipReason(
                f"The last update failed. Unless something changes, the next is in {pause / 60:.0f} min."
            )
        context.update_cursor("launched")
        return _update(present, context.instance, {_INPUTS: inputs})

    @dg.run_failure_sensor(monitor_all_code_locations=True, default_status=running, minimum_interval_seconds=15)
    def crashed_runs(context: dg.RunFailureSensorContext) -> None:
        """Alerts for a run that failed before it could alert by itself."""
        present, error = _as_it_is_now(project), getattr(context.failure_event.event_specific_data, "error", None)
        cause = context.failure_event.message or "It crashed."
        try:
            schedules(Project.open(project.folder))
        except BadInput as fault:
            cause = str(fault)
        else:
            cause += f"\n{error.message.strip()}" if error else ""
        if alerts.alert_failed_run(present, context.dagster_run.run_id, cause):
            alerts.deliver(present)

    @dg.sensor(minimum_interval_seconds=60, default_status=running)
    def undelivered_alerts(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Alerts for runs that were killed, and tries again to send the alerts that could not be delivered."""
        present = _as_it_is_now(project)
        close_killed_runs(present, context.instance)
        return dg.SkipReason(f"Alerts waiting: {alerts.deliver(present)}.")

    @dg.sensor(minimum_interval_seconds=_WATCH_SECONDS, default_status=running)
    def asset_states(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Keeps each asset's check `certified` in step with `zxell status`, and prunes old runs."""
        present = _as_it_is_now(project)
        prune_history(present, context.instance)
        # A stage that is at work leaves the states in between for a moment.
        if context.instance.get_runs_count(dg.RunsFilter(statuses=_ACTIVE)):
            return dg.SkipReason("A run is under way.")
        return dg.SkipReason(f"States that had changed: {reflect_standings(present, context.instance)}.")

    return [source_changes, crashed_runs, undelivered_alerts, asset_states]


def _as_it_is_now(project: Project) -> Project:
    """The daemon outlives edits to zxell.toml. A broken file is left for the run to fail on, which alerts."""
    try:
        return Project.open(project.folder)
    except BadInput:
        return project


def _update(
    project: Project, instance: dg.DagsterInstance, tags: Mapping[str, str] = {}
) -> dg.RunRequest | dg.SkipReason:
    close_killed_runs(project, instance)
    if instance.get_runs_count(dg.RunsFilter(statuses=_ACTIVE, tags=_AUTOMATIC)):
        return dg.SkipReason("The last update is still running.")
    names = project.settings.shards.names
    return dg.RunRequest(tags={**shard_range(names[0], names[-1]), **_AUTOMATIC, **tags})


def _assets_of_an_update(project: Project) -> list[str]:
    last = "model_report" if project.settings.schedule.train else "shard_index"
    return [*ancestors(project, last), last]


def _is_due(project: Project) -> bool:
    """What is blocked stays so until something changes, and is then stale."""
    try:
        found = standings(project)
    except ZxellError:
        return True
    states = (found[asset].state for asset in _assets_of_an_update(project))
    return next((state for state in states if state != "built"), "built") in ("stale", "missing")


def _inputs_of(project: Project) -> str:
    """Whatever cannot be read counts as a change, so that a run fails and alerts."""
    try:
        recipes = [lineage(project)[asset].fingerprint(project) for asset in _assets_of_an_update(project)]
        return digest(recipes, sources_stamp([piece for piece in all_pieces(project) if piece.stamp]))[:32]
    except BadInput as error:
        return digest(str(error))[:32]


def _pause_after_failures(instance: dg.DagsterInstance, inputs: str) -> float:
    """The seconds that are left of it. A full disk passes and a broken file does not, and they look the same."""
    records = instance.get_run_records(dg.RunsFilter(tags={_INPUTS: inputs}), limit=len(_PAUSES_IN_SECONDS))
    failures = list(takewhile(lambda record: record.dagster_run.is_failure_or_canceled, records))
    if not failures:
        return 0
    return failures[0].update_timestamp.timestamp() + _PAUSES_IN_SECONDS[len(failures) - 1] - time.time()
