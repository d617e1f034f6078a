"""`zxell eval`, `sample`, `compare` and `export`."""

from typing import TYPE_CHECKING, Annotated

import typer

from zxell_assets.cli.options import Folder, Overrides, open_project
from zxell_model import commands
from zxell_model.commands import HeldOut
from zxell_model.errors import BadInput

if TYPE_CHECKING:
    from zxell_assets.project.folder import Project
    from zxell_model.corpus import Corpus
    from zxell_model.runs import RunState

RunOption = Annotated[
    str | None, typer.Option("--run", metavar="NAME", help="A run in data/runs. [default: the last one built]")
]


def evaluate(
    run: RunOption = None,
    split: commands.SplitOption = HeldOut.val,
    device: commands.DeviceOption = "auto",
    as_json: commands.JsonOption = False,
    folder: Folder = None,
    overrides: Overrides = None,
) -> None:
    """Perplexity and bits per byte in each language."""
    project = open_project(folder, overrides)
    commands.show_scores(_run(project, run), _corpus(project), split, device, as_json)


def compare(
    runs: Annotated[list[str] | None, typer.Argument(help="Runs in data/runs. [default: all]")] = None,
    split: commands.SplitOption = HeldOut.val,
    device: commands.DeviceOption = "auto",
    as_json: commands.JsonOption = False,
    folder: Folder = None,
    overrides: Overrides = None,
) -> None:
    """Score runs on the same articles, side by side."""
    project = open_project(folder, overrides)
    chosen = [_run(project, name) for name in runs or _names(project)]
    commands.show_comparison(chosen, _corpus(project), split, device, as_json)


def sample(
    prompt: commands.PromptArgument = "",
    run: RunOption = None,
    tokens: commands.TokensOption = 100,
    temperature: commands.TemperatureOption = 0.8,
    top_k: commands.TopKOption = 50,
    seed: commands.SeedOption = 0,
    device: commands.DeviceOption = "auto",
    folder: Folder = None,
) -> None:
    """Continue a text."""
    commands.show_sample(_run(open_project(folder), run), prompt, tokens, temperature, top_k, seed, device)


def export(target: commands.TargetArgument, run: RunOption = None, folder: Folder = None) -> None:
    """Write a model as a folder that transformers loads."""
    from zxell_assets.training.model_card import mark_withdrawn_runs

    mark_withdrawn_runs(project := open_project(folder))
    commands.show_export(_run(project, run), target)


def _corpus(project: Project) -> Corpus:
    from zxell_assets.store.certificates import certified
    from zxell_assets.store.parts import store_of
    from zxell_assets.training.stage import certified_corpus

    with store_of(project).locked():
        chain = certified(project, "shard_index")
    return certified_corpus(project, chain)


def _run(project: Project, name: str | None) -> RunState:
    from zxell_assets.store.manifests import read_manifest
    from zxell_assets.store.parts import store_of
    from zxell_model.runs import open_run, read_run

    if name and (run := read_run(project.runs_dir / name)):
        return run
    names = _names(project)
    if name:
        raise BadInput(f"There is no run {name}. The runs are {', '.join(names)}.")
    built = read_manifest(store_of(project), "s_baseline_checkpoint", last_passed=True)
    last = store_of(project).path_of(built.files["checkpoint"][0]).parent.name if built else None
    return open_run(project.runs_dir / (last if last in names else names[-1]))


def _names(project: Project) -> list[str]:
    """Of the runs that have a checkpoint, the oldest first."""
    checkpoints = sorted(project.runs_dir.glob("[!.]*/[!.]*.safetensors"), key=lambda path: path.stat().st_mtime)
    if not checkpoints:
        raise BadInput(f"{project.runs_dir} holds no trained model. Train one: zxell run")
    return list(dict.fromkeys(path.parent.name for path in checkpoints))
