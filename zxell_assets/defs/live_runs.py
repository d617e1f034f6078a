"""Telling live runs from those that were killed.

Dagster would list a killed run as started for ever, and it would hold up the schedule and the training pool. So each
run holds a lock, which the system releases when its process dies.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import dagster as dg
from filelock import FileLock, Timeout

from zxell_assets.defs.history import reflect_standings
from zxell_assets.project.folder import Project
from zxell_assets.show import alerts
from zxell_model.errors import ZxellError

_KILLED = "Its process was killed. Finished work is kept."


def project_resource(project: Project) -> dg.ResourceDefinition:
    @dg.resource(description="The project's folder and the settings in its zxell.toml.")
    def for_one_run(context: dg.InitResourceContext) -> Iterator[Project]:
        assert context.instance and context.run
        close_killed_runs(project, context.instance)
        lock = _lock_of(project, context.run.run_id)
        started = lock.with_suffix(".started")
        with FileLock(lock):
            started.touch()
            try:
                yield project
            finally:
                started.unlink(missing_ok=True)
                lock.unlink(missing_ok=True)
                with suppress(OSError):
                    alerts.deliver(project)
                with suppress(OSError, ZxellError):
                    reflect_standings(project, context.instance)

    return for_one_run


def close_killed_runs(project: Project, instance: dg.DagsterInstance) -> None:
    unfinished = [dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]
    for run in instance.get_runs(dg.RunsFilter(statuses=unfinished)):
        lock = _lock_of(project, run.run_id)
        started = lock.with_suffix(".started")
        if not started.exists():
            continue
        with suppress(Timeout, FileNotFoundError), FileLock(lock, blocking=False):
            # Missing by now if the run has just ended, or if another process came first.
            started.unlink()
            lock.unlink()
            alerts.alert_failed_run(project, run.run_id, _KILLED)
            instance.report_run_failed(run, _KILLED)


def _lock_of(project: Project, run_id: str) -> Path:
    return project.data / "dagster" / "live" / f"{run_id}.lock"
