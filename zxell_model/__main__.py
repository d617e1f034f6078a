"""`python -m zxell_model`: training, evaluation and sampling on a machine that has only the shards."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from zxell_model import commands
from zxell_model.commands import HeldOut
from zxell_model.corpus import open_corpus
from zxell_model.errors import BadInput, ZxellError
from zxell_model.launch import launch
from zxell_model.overrides import apply_override
from zxell_model.runs import describe_line, open_run, run_folder
from zxell_model.settings import OWN_SETTINGS, TrainSettings

app = typer.Typer(help=__doc__, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

Shards = Annotated[Path, typer.Argument(help="A shard folder.", show_default=False)]
Run = Annotated[Path, typer.Argument(help="A run's folder.", show_default=False)]


@app.command()
def train(
    shards: Shards,
    runs: Annotated[Path, typer.Option(help="Where run folders go.")] = Path("runs"),
    changes: Annotated[list[str] | None, typer.Option("--set", help="KEY=VALUE, such as steps=200.")] = None,
) -> None:
    """Start or resume a run. It also works under torchrun."""
    settings, corpus = _settings(changes or []), open_corpus(shards)
    folder = run_folder(runs, corpus.index, settings)
    if "TORCHELASTIC_RUN_ID" in os.environ:
        from zxell_model.worker import take_part

        run = take_part(corpus, settings, folder, lambda line: print(describe_line(line), flush=True))
    else:
        run = launch(shards, corpus, settings, folder, lambda line: print(describe_line(line), flush=True))
    if run:
        print(f"Finished: {run.folder}")


@app.command("eval")
def evaluate(
    shards: Shards,
    run: Run,
    split: commands.SplitOption = HeldOut.val,
    device: commands.DeviceOption = "auto",
    as_json: commands.JsonOption = False,
) -> None:
    """Perplexity and bits per byte in each language."""
    commands.show_scores(open_run(run), open_corpus(shards), split, device, as_json)


@app.command()
def compare(
    shards: Shards,
    runs: Annotated[list[Path], typer.Argument(help="Runs' folders.", show_default=False)],
    split: commands.SplitOption = HeldOut.val,
    device: commands.DeviceOption = "auto",
    as_json: commands.JsonOption = False,
) -> None:
    """Score runs on the same articles, side by side."""
    commands.show_comparison([open_run(run) for run in runs], open_corpus(shards), split, device, as_json)


@app.command()
def sample(
    run: Run,
    prompt: commands.PromptArgument = "",
    tokens: commands.TokensOption = 100,
    temperature: commands.TemperatureOption = 0.8,
    top_k: commands.TopKOption = 50,
    seed: commands.SeedOption = 0,
    device: commands.DeviceOption = "auto",
) -> None:
    """Continue a text."""
    commands.show_sample(open_run(run), prompt, tokens, temperature, top_k, seed, device)


@app.command()
def export(run: Run, target: commands.TargetArgument) -> None:
    """Write a folder that transformers loads."""
    commands.show_export(open_run(run), target)


@app.command()
def key(file: Annotated[Path, typer.Argument(help="A new file.", show_default=False)]) -> None:
    """Make the key that admits machines to a run in rounds."""
    from zxell_model.rounds.keys import make_key

    make_key(file)
    print(f"Wrote {file}. Name it in train.key_file, and copy it only to machines that you trust.")


@app.command()
def join(
    coordinator: Annotated[str, typer.Argument(metavar="HOST:PORT", help="The run's train.listen.")],
    key_file: Annotated[Path | None, typer.Option("--key", help="A copy of the run's train.key_file.")] = None,
    name: Annotated[str | None, typer.Option(help="What the log calls it. By default, its host name.")] = None,
    time_share: Annotated[float, typer.Option(min=0.01, max=1, help="Work for this share of the time.")] = 1,
    changes: Annotated[list[str] | None, typer.Option("--set", help="KEY=VALUE, such as device=cpu.")] = None,
) -> None:
    """Train for a coordinator, until stopped."""
    from zxell_model.hardware import choose_device
    from zxell_model.rounds import joining
    from zxell_model.rounds.machine import Machine

    own = _settings(changes or [])
    if others := own.model_fields_set - OWN_SETTINGS:
        raise BadInput(f"--set {min(others)}: a machine chooses only its {', '.join(sorted(OWN_SETTINGS))}.")
    choose_device(own.device)
    joining.join(coordinator, key_file, Machine(own.model_dump(include=OWN_SETTINGS), time_share), name)


def _settings(changes: list[str]) -> TrainSettings:
    values: dict[str, Any] = {}
    for change in changes:
        apply_override(values, change.removeprefix("train."))
    try:
        return TrainSettings.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = "no such setting" if problem["type"] == "extra_forbidden" else problem["msg"]
        raise BadInput(
            f"--set {''.join(map(str, problem['loc'][:1]))}: {cause.removeprefix('Value error, ')}"
        ) from None


if __name__ == "__main__":
    try:
        app(prog_name="python -m zxell_model")
    except ZxellError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_status)
