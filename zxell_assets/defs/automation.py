"""What the daemon does by itself: scheduled updates, watching the sources, and alerts for runs that crashed."""

import dagster as dg

from zxell_assets.defs.jobs import everything, shard_range, update_shards
from zxell_assets.defs.live_runs import close_killed_runs
from zxell_assets.project.folder import Project
from zxell_assets.project.settings import SETTINGS_FILE
from zxell_assets.show import alerts
from zxell_assets.sources.watching import all_pieces, sources_stamp
from zxell_assets.store.manifests import read_manifest
from zxell_assets.store.parts import store_of
from zxell_model.errors import BadInput

_AUTOMATIC = {"zxell/automatic": "true"}
_ACTIVE = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
_WATCH_SECONDS = 10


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
        """Brings the shards up to date once a source file has appeared, changed or gone."""
        present = _as_it_is_now(project)
        stamp, raw = _look_at_sources(present), read_manifest(store_of(present), "raw_articles")
        if context.cursor == f"launched {stamp}" or (raw and raw.facts["_sources_stamp"] == stamp):
            return dg.SkipReason("No source has changed.")
        if context.cursor != stamp:
            context.update_cursor(stamp)
            return dg.SkipReason("A source has changed. Waiting in case it is still being written.")
        if isinstance(request := _update(present, context.instance), dg.RunRequest):
            context.update_cursor(f"launched {stamp}")
        return request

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

    return [source_changes, crashed_runs, undelivered_alerts]


def _as_it_is_now(project: Project) -> Project:
    """The daemon outlives edits to zxell.toml. A broken file is left for the run to fail on, which alerts."""
    try:
        return Project.open(project.folder)
    except BadInput:
        return project


def _update(project: Project, instance: dg.DagsterInstance) -> dg.RunRequest | dg.SkipReason:
    close_killed_runs(project, instance)
    if instance.get_runs_count(dg.RunsFilter(statuses=_ACTIVE, tags=_AUTOMATIC)):
        return dg.SkipReason("The last update is still running.")
    names = project.settings.shards.names
    return dg.RunRequest(tags={**shard_range(names[0], names[-1]), **_AUTOMATIC})


def _look_at_sources(project: Project) -> str:
    """A source that cannot be listed counts as changed, so that a run fails and alerts."""
    try:
        return sources_stamp([piece for piece in all_pieces(project) if piece.stamp]) or ""
    except BadInput as error:
        return str(error)
