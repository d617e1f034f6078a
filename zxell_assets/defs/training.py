"""From tokens to a model."""

import math
import time
from base64 import b64encode
from datetime import timedelta
from pathlib import Path
from typing import Any

import dagster as dg

from zxell_assets.defs.certified_asset import certified_asset
from zxell_assets.project.folder import Project
from zxell_assets.store.building import Build, materialize
from zxell_assets.store.parts import store_of
from zxell_assets.training.curves import draw_curves
from zxell_assets.training.model_report import report_on_model
from zxell_assets.training.stage import CANARY, build_checkpoint
from zxell_model.runs import LogLine, describe_line, perplexities_in, read_log

# Dagster keeps every event, and one with a picture is some 50 kB. So the pause between them grows with the run's age.
SHORTEST_PAUSE_S, PAUSE_SHARE = 20, 0.02


@certified_asset(
    "model",
    checks={CANARY: "No language is implausibly easy beside the train loss or absent, and the loss does not diverge."},
    pool="training",
    kinds={"pytorch"},
)
def s_baseline_checkpoint(project: Project, context: dg.AssetExecutionContext) -> Build:
    """A model of the preset in `train.preset`, in data/runs. It resumes, and a finished run is never overwritten."""
    return build_checkpoint(project, _Observer(context, project.settings.train.steps).show)


@certified_asset("model", pool="training", kinds={"pytorch"})
def model_report(project: Project, context: dg.AssetExecutionContext) -> Build:
    """Perplexity and bits per byte on val and test, curves, samples, summaries' chrF and a model card."""
    build = materialize(project, "model_report", report_on_model, hold_lock=False)
    context.add_asset_metadata({"curves": _picture(store_of(project).read(build.manifest.files["curves"][0]))})
    return build


class _Observer:
    """Shows a run in the UI while it trains. Dagster also plots each number over time."""

    def __init__(self, context: dg.AssetExecutionContext, steps: int) -> None:
        self.context, self.steps = context, steps
        self.began, self.due = time.monotonic(), -math.inf
        self.latest: dict[str, Any] = {}

    def show(self, line: LogLine, folder: Path) -> None:
        now, step = time.monotonic(), line["step"]
        self.latest |= {"step": step, "progress": f"{step:,} of {self.steps:,} steps"}
        self.latest |= {f"val_perplexity_{name}": value for name, value in perplexities_in(line).items()}
        if "loss" in line:
            left = timedelta(seconds=round(line["elapsed_s"] / step * (self.steps - step)))
            self.latest |= {"loss": line["loss"], "tokens_per_second": line["tok_per_s"], "time_left": str(left)}
        if "machines" in line:
            self.latest["machines_in_the_last_round"] = dg.MetadataValue.json(line["machines"])
        if "loss" in self.latest and now >= self.due:
            self.latest["curves"] = _picture(draw_curves(read_log(folder)))
            self.due = now + max(SHORTEST_PAUSE_S, PAUSE_SHARE * (now - self.began))
        elif "eval" not in line:
            return
        self.context.log.info(describe_line(line))
        self.context.log_event(dg.AssetObservation(self.context.asset_key, metadata=self.latest))


def _picture(png: bytes) -> dg.MarkdownMetadataValue:
    return dg.MetadataValue.md(f"![curves](data:image/png;base64,{b64encode(png).decode()})")
