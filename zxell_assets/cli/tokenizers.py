"""`zxell tokenizers`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from zxell_assets.cli.options import Folder, Overrides, folder_of, open_project
from zxell_model.errors import BadInput


def tokenizers(
    sizes: Annotated[
        list[int] | None, typer.Argument(metavar="SIZE", help="[default: 1/3, 2/3, 1 and 4/3 of vocab_size]")
    ] = None,
    folder: Folder = None,
    models: Annotated[
        list[Path] | None, typer.Option("--tokenizer", metavar="MODEL", help="An existing model as well. Repeatable.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    overrides: Overrides = None,
) -> None:
    """Compare vocabulary sizes, language by language."""
    from zxell_assets.cli.terminal import say, show_table
    from zxell_assets.show.folders import load_tokenizer
    from zxell_assets.tokens.tokenizer.comparison import compare_tokenizers
    from zxell_assets.tokens.tokenizer.training import RESERVED_PIECES
    from zxell_model.shard_format import MAX_VOCAB_SIZE

    project = open_project(folder, overrides)
    settings = project.settings.tokenizer
    if unfit := [size for size in sizes or () if not RESERVED_PIECES < size <= MAX_VOCAB_SIZE]:
        raise BadInput(f"A vocabulary has {RESERVED_PIECES + 1} to {MAX_VOCAB_SIZE:,} pieces, not {unfit[0]:,}.")
    paths = {str(path): folder_of(folder) / path for path in models or ()}
    if settings.model:
        paths[settings.model] = project.resolve(settings.model)
    brought = {name: load_tokenizer(path) for name, path in paths.items()}
    usual = [min(MAX_VOCAB_SIZE, settings.vocab_size * thirds // 3) for thirds in range(1, 5)]
    measures = compare_tokenizers(project, sorted(set(sizes or usual)), brought, skip_unfit=not sizes)
    if as_json:
        print(json.dumps([measure._asdict() for measure in measures], indent=1))
        return
    for title, field in {"Characters per token": "characters_per_token", "Corpus tokens": "projected_tokens"}.items():
        rows: dict[str, dict[str, object]] = {}
        for measure in measures:
            rows.setdefault(measure.lang, {"lang": measure.lang})[measure.tokenizer] = getattr(measure, field)
        say(f"\n{title}", "bold")
        show_table(list(rows.values()))
