"""Proving a data decision by training. These assets have partitions of their own, and so a job of their own."""

from functools import partial

import dagster as dg

from zxell_assets.ablate.stage import has_runs, train_arms
from zxell_assets.ablate.table import tabulate
from zxell_assets.defs.certified_asset import certified_asset
from zxell_assets.defs.jobs import ABLATION_GROUP
from zxell_assets.project.arms import trials_of
from zxell_assets.project.folder import Project
from zxell_assets.store.building import Build, materialize


@certified_asset(
    ABLATION_GROUP, partitions=lambda project: list(trials_of(project)), pool="training", kinds={"pytorch"}
)
def ablations(project: Project, context: dg.AssetExecutionContext) -> Build:
    """One partition for each arm and seed: the same model, tokenizer and number of tokens, on other text."""
    names = list(context.partition_keys)
    train, is_current = partial(train_arms, wanted=names), partial(has_runs, names=names)
    build = materialize(project, "ablations", train, still_current=is_current, hold_lock=False)
    for name in names:
        context.add_asset_metadata(build.manifest.facts["_runs"][name], partition_key=name)
    return build


@certified_asset(ABLATION_GROUP, kinds={"pytorch"})
def ablation_table(project: Project, context: dg.AssetExecutionContext) -> Build:
    """Each arm on the same native held-out text and multiple-choice tasks, with the spread over seeds."""
    return materialize(project, "ablation_table", tabulate, hold_lock=False)
