"""Going on with a run that was stopped, on the set of shards that it began with."""

from pathlib import Path
from shlex import quote

from zxell_assets.project.folder import Project
from zxell_assets.store.certificates import certified, standing
from zxell_assets.store.manifests import read_manifest
from zxell_assets.store.parts import store_of
from zxell_assets.tokens.shards.sets import shards_of, why_its_set_is_withdrawn
from zxell_model.errors import Blocked
from zxell_model.findings import read_findings
from zxell_model.runs import RunState, runs_in


def stopped_run(project: Project) -> RunState | None:
    """The one that these settings began on an earlier set, unless they have a run on the present set too."""
    store, settings = store_of(project), project.settings.train
    tokenizer, index = (read_manifest(store, asset, last_passed=True) for asset in ("tokenizer", "shard_index"))
    runs = [
        run
        for run in runs_in(project.runs_dir)
        if run.settings == settings.deciding() and run.checkpoint_sha256 and settings.name in (None, run.folder.name)
        if tokenizer and run.tokenizer_sha256 == tokenizer.files["model"][0].sha256
        if not run.has_another_parent(settings) and (settings.name or _has_its_own_name(run))
    ]
    present = [run for run in runs if index and run.data_fingerprint == index.facts.get("_fingerprint")]
    # After the canary has stopped a run, other data is the remedy and no reason to go on.
    unfinished = [run for run in present or runs if not (run.finished or read_findings(run.folder))]
    return next((run for run in reversed(unfinished) if shards_of(project, run)), None)


def _has_its_own_name(run: RunState) -> bool:
    preset, _, identity = run.folder.name.rpartition("-")
    return preset == run.settings["preset"] and len(identity) == 8


def shards_to_resume(project: Project, run: RunState) -> Path:
    # Whether the set is still sound is known only from a verdict on the articles under the present rules.
    with store_of(project).locked():
        state, why, _ = standing(project, "cleaned_articles", certified(project, "raw_articles"))
    if state not in ("built", "blocked"):
        raise Blocked(f"cleaned_articles has no verdict, so {run.folder.name} cannot go on: {why}. Run: zxell run")
    if cause := why_its_set_is_withdrawn(project, run):
        name, left, mended = run.folder.name, run.steps - run.step, quote(f"{run.folder.name}-mended")
        raise Blocked(
            f"{name} stopped at step {run.step:,} of {run.steps:,}, and its set of shards is withdrawn: {cause}.\n"
            "To go on from its checkpoint on the mended set, add this to the command:\n\n"
            f"--set train.init_from={quote(name)} --set train.steps={left} --set train.name={mended}\n\n"
            f"To start afresh, move {run.folder} away."
        )
    folder = shards_of(project, run)
    assert folder, "A stopped run has its shards."
    return folder
