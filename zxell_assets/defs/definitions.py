"""The whole code location. `zxell run` and the web UI launch the same jobs."""

import os
from pathlib import Path

import dagster as dg

from zxell_assets.defs import articles, automation, shards, training
from zxell_assets.defs.jobs import JOBS, ablate
from zxell_assets.defs.live_runs import project_resource
from zxell_assets.project import Project
from zxell_assets.store.lineage import lineage

PROJECT_VARIABLE = "ZXELL_PROJECT"
ASSETS = {
    "raw_articles": articles.raw_articles,
    "cleaned_articles": articles.cleaned_articles,
    "unique_articles": articles.unique_articles,
    "split_boundaries": articles.split_boundaries,
    "tokenizer": shards.tokenizer,
    "tokenized_shards": shards.tokenized_shards,
    "shard_index": shards.shard_index,
    "s_baseline_checkpoint": training.s_baseline_checkpoint,
    "model_report": training.model_report,
}


def definitions_of(project: Project) -> dg.Definitions:
    assets = dict(ASSETS)
    if project.settings.translate:
        from zxell_assets.defs import translation

        assets |= translation.ASSETS
    if project.settings.ablate:
        from zxell_assets.defs import ablations

        assets |= ablations.ASSETS
    return dg.Definitions(
        assets=[assets[name](project) for name in lineage(project)],
        jobs=[*JOBS, ablate] if project.settings.ablate else JOBS,
        schedules=automation.schedules(project),
        sensors=automation.sensors(project),
        resources={"project": project_resource(project)},
        # A process for each step would cost seconds. Stages spread their own work over the cores.
        executor=dg.in_process_executor,
    )


@dg.definitions
def defs() -> dg.Definitions:
    """Of the project in $ZXELL_PROJECT, or in the working directory."""
    return definitions_of(Project.open(Path(os.environ.get(PROJECT_VARIABLE, "."))))
