"""What the commands of `zxell` and of `python -m zxell_model` share. Torch is imported only once one of them runs."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from zxell_model.errors import BadInput
from zxell_model.escaping import harmless

if TYPE_CHECKING:
    from zxell_model.corpus import Corpus
    from zxell_model.runs import RunState
    from zxell_model.scores import Score


class HeldOut(StrEnum):
    val = "val"
    test = "test"


SplitOption = Annotated[HeldOut, typer.Option("--split", help="The split to score, all of it.")]
DeviceOption = Annotated[str, typer.Option("--device", help="auto, cpu, cuda or cuda:N.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
PromptArgument = Annotated[str, typer.Argument(help="The start of an article.", show_default=False)]
TokensOption = Annotated[int, typer.Option("--tokens", min=1, help="The most tokens to add.")]
TemperatureOption = Annotated[float, typer.Option("--temperature", min=0, help="0 takes the likeliest token.")]
TopKOption = Annotated[int, typer.Option("--top-k", min=1, help="Choose among this many likeliest tokens.")]
SeedOption = Annotated[int, typer.Option("--seed", min=0, max=2**32, help="The same seed gives the same text.")]
TargetArgument = Annotated[Path, typer.Argument(help="A new folder.", show_default=False)]


def show_scores(run: "RunState", corpus: "Corpus", split: HeldOut, device: str, as_json: bool) -> None:
    from zxell_model.evaluation import evaluate

    _tell_of_canary([run])
    scores = evaluate(run, corpus, split.value, device)
    if not scores.languages:
        raise BadInput(f"{split} has no article that {run.folder.name} has not trained on.")
    if as_json:
        languages = {name: score.model_dump() for name, score in scores.with_all.items()}
        print(json.dumps({"run": run.folder.name, "step": run.step, **scores.model_dump(), "languages": languages}))
        return
    print(f"{run.folder.name} at step {run.step:,}, on all of {split}")
    for heading, rows in (("language", scores.with_all), ("source", scores.sources)):
        if rows:
            _print_table(
                [heading, "articles", "tokens", "perplexity", "bits per byte"], list(map(_figures, rows.items()))
            )
    if scores.left_out:
        print(f"Left out, because the run trained on them: {scores.left_out:,} of the split's articles.")


def _tell_of_canary(runs: list["RunState"]) -> None:
    from zxell_model.findings import read_findings

    for run in runs:
        if report := read_findings(run.folder):
            cause = harmless(report.findings[0].message)
            print(f"The canary stopped {run.folder.name} at step {report.step:,}. {cause}", file=sys.stderr)


def _figures(row: tuple[str, "Score"]) -> list[str]:
    name, score = harmless(row[0]), row[1]
    return [name, f"{score.articles:,}", f"{score.tokens:,}", f"{score.perplexity:,.2f}", f"{score.bits_per_byte:.3f}"]


def show_comparison(runs: list["RunState"], corpus: "Corpus", split: HeldOut, device: str, as_json: bool) -> None:
    from zxell_model.evaluation import evaluate

    _tell_of_canary(runs)
    results = [evaluate(run, corpus, split.value, device, rivals=tuple(runs)) for run in runs]
    if not results[0].languages:
        raise BadInput(f"{split} has no article that none of these runs has trained on.")
    if as_json:
        entries = [
            {"run": run.folder.name, "settings": run.settings, "tokens": run.tokens, "left_out": scores.left_out}
            | {"languages": {name: score.model_dump() for name, score in scores.with_all.items()}}
            for run, scores in zip(runs, results, strict=True)
        ]
        print(json.dumps(entries))
        return
    keys = sorted({key for run in runs for key, value in run.settings.items() if _differs(runs, key, value)})
    rows = [[key, *(str(run.settings.get(key, "unset")) for run in runs)] for key in keys]
    rows.append(["tokens trained", *(f"{run.tokens:,}" for run in runs)])
    rows.append(["seconds", *(f"{run.elapsed_s:,.0f}" for run in runs)])
    for name in results[0].with_all:
        rows.append([f"{name} perplexity", *(f"{each.with_all[name].perplexity:,.2f}" for each in results)])
        rows.append([f"{name} bits per byte", *(f"{each.with_all[name].bits_per_byte:.3f}" for each in results)])
    _print_table([split, *(run.folder.name for run in runs)], rows)
    if len({run.tokenizer_sha256 for run in runs}) > 1:
        print("Their tokenizers differ, so compare bits per byte and not perplexity.")
    if results[0].left_out:
        print(f"Left out for all, because a run trained on them: {results[0].left_out:,} of the split's articles.")


def _differs(runs: list["RunState"], key: str, value: object) -> bool:
    return any(run.settings.get(key) != value for run in runs)


def show_sample(
    run: "RunState", prompt: str, tokens: int, temperature: float, top_k: int, seed: int, device: str
) -> None:
    from zxell_model.checkpoint import load_model
    from zxell_model.hardware import choose_device
    from zxell_model.runs import load_tokenizer
    from zxell_model.sampling import continue_text

    model = load_model(run, choose_device(device))
    text = prompt + continue_text(model, load_tokenizer(run), prompt, tokens, temperature, top_k, seed)
    print(harmless(text))


def show_export(run: "RunState", target: Path) -> None:
    from zxell_model.export import export, texts_that_differ
    from zxell_model.runs import load_tokenizer

    export(run, target)
    print(f"Exported {run.folder.name}, at step {run.step:,} of {run.steps:,}, to {target}")
    if differing := texts_that_differ(load_tokenizer(run)):
        examples = ", ".join(map(ascii, differing))
        print(f"Its tokenizer.json gives other ids than tokenizer.model for texts like {examples}.")


def _print_table(header: list[str], rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for label, *figures in [header, *rows]:
        print(label.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), sep="  ")
