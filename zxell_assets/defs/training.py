"""From tokens to a model."""

from functools import partial

import dagster as dg

from zxell_assets.defs.certified_asset import certified_asset
from zxell_assets.project import Project
from zxell_assets.store.building import Build, materialize
from zxell_assets.training.stage import train_model


@certified_asset("model", pool="training", kinds={"pytorch"})
def s_baseline_checkpoint(project: Project, context: dg.AssetExecutionContext) -> Build:
    """A model of the preset in `train.preset`, in data/runs. It resumes, and a finished run is never overwritten."""
    train = partial(train_model, on_log=lambda line: context.log.info(str(line)))
    return materialize(project, "s_baseline_checkpoint", train, hold_lock=False)
