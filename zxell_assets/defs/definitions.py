"""The whole code location. `zxell run` and the web UI launch the same jobs."""

import os
from importlib import import_module
from pathlib import Path

import dagster as dg

from zxell_assets.defs import automation
from zxell_assets.defs.certified_asset import STAGES
from zxell_assets.defs.jobs import EXECUTOR, JOBS, ablate
from zxell_assets.defs.live_runs import project_resource
from zxell_assets.project.folder import Project
from zxell_assets.project.graph import lineage

PROJECT_VARIABLE = "ZXELL_PROJECT"


def definitions_of(project: Project) -> dg.Definitions:
    for module in _modules_of_assets(project):
        import_module(f"zxell_assets.defs.{module}")
    return dg.Definitions(
        assets=[STAGES[name](project) for name in lineage(project)],
        jobs=[*JOBS, ablate] if project.settings.ablate else JOBS,
        schedules=automation.schedules(project),
        sensors=automation.sensors(project),
        resources={"zxell_project": project_resource(project)},
    )


def _modules_of_assets(project: Project) -> list[str]:
    optional = {"translation": project.settings.translate, "ablations": project.settings.ablate}
    return ["articles", "shards", "training", *(module for module, wanted in optional.items() if wanted)]


@dg.definitions
def defs() -> dg.Definitions:
    """Of the project in $ZXELL_PROJECT, or in the working directory."""
    own = definitions_of(Project.open(Path(os.environ.get(PROJECT_VARIABLE, "."))))
    return dg.Definitions.merge(own, dg.Definitions(executor=EXECUTOR))
