"""The model card: Markdown that travels with an exported model."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from zxell_assets.project.folder import Project
from zxell_assets.project.wording import excerpt
from zxell_assets.show.report.figures import bytes_by_source, funnel, kinds_of_sources, tokens_by_language
from zxell_assets.store.certificates import Chain
from zxell_assets.store.manifests import Check, Facts
from zxell_assets.tokens.shards.sets import withdrawn_runs
from zxell_model.files import write_atomically
from zxell_model.runs import CARD_FILE, CURVES_FILE, RunState, runs_in

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$@]|:(?=//)|(?<=www)\.")
_LONGEST_CELL = 1000
_NOTICE = "> **Withdrawn data.** "


def model_card(run: RunState, chain: Chain, report: Facts, notice: str | None) -> str:
    shape, left_out = run.shape, report["articles_left_out"]
    # Where the files lie on this machine is nobody else's business.
    sources = [{**row, "source": PurePath(row["source"]).name} for row in chain["raw_articles"].facts["sources"]]
    settings = [{"setting": key, "value": PurePath(str(value)).name} for key, value in run.settings.items()]
    assets = [
        {"asset": name, "built": f"{each.built:%Y-%m-%d %H:%M} UTC", "fingerprint": each.content[:16]}
        for name, each in chain.items()
    ]
    overruled = chain["cleaned_articles"].facts.get("overruled")
    step = round(1 / report["share_scored"])
    origin = f"annealed from the checkpoint {run.parent_sha256[:16]}" if run.parent_sha256 else "trained from scratch"
    parts = [
        f"# {as_text(run.folder.name)}",
        f"A language model of the Qwen3 architecture with {run.parameters:,} parameters: {shape.layers} layers, width "
        f"{shape.width:,}, a context of {shape.context:,} tokens and {run.vocab_size:,} pieces. It was {origin} with "
        f"zxell, on {run.tokens:,} tokens. It continues text and follows no instructions. What it writes may be false, "
        "and may repeat its sources. Start a prompt with the EOS token to have it read as the start of an article.",
        "With zxell's own tokenizer, run a GGUF conversion with "
        "`--override-kv tokenizer.ggml.add_space_prefix=bool:false`, or llama.cpp puts a space before the prompt.",
        "## Scores",
        ("On every token of val and test." if step == 1 else f"On one in {step:,} of the articles of val and test.")
        + (f" {left_out:,} articles that the model had trained on are left out." if left_out else ""),
        markdown_table(report["scores"]),
        *([markdown_table(report["scores_by_source"])] if report["scores_by_source"] else []),
        f"![Train loss and val perplexity by step]({CURVES_FILE})",
        "## Summaries",
        "chrF (0 to 100) against the descriptions of test articles: of what the model writes after the article and a "
        "cue such as “Summary:”, and of the article's first two sentences. The model was not trained to summarise.",
        markdown_table(report["summaries"]),
        "## Samples",
        markdown_table(report["samples"]),
        "## Training",
        markdown_table(settings),
        *([f"It was trained on {as_text(' and on '.join(run.hardware))}."] if run.hardware else []),
        f"The weights' sha256 in the run's folder is `{run.checkpoint_sha256}`.",
        "## Data",
        *map(
            markdown_table,
            (kinds_of_sources(chain), sources, funnel(chain), bytes_by_source(chain), tokens_by_language(chain)),
        ),
        *(["A person overruled zxell's rules for these articles:", markdown_table(overruled)] if overruled else []),
        "## Lineage",
        "Each fingerprint covers the asset's files and the fingerprints of what it was made from.",
        *map(markdown_table, (assets, checks_of(chain))),
    ]
    return _with_notice("\n\n".join(parts) + "\n", notice)


def mark_withdrawn_runs(project: Project) -> None:
    """In their cards, which travel with an export."""
    notices = {run.folder: notice for run, notice in withdrawn_runs(project)}
    for run in runs_in(project.runs_dir):
        path = run.folder / CARD_FILE
        card = path.read_text(encoding="utf-8") if path.exists() else ""
        if (marked := _with_notice(card, notices.get(run.folder))) != card:
            write_atomically(path, marked.encode())


def _with_notice(card: str, notice: str | None) -> str:
    card = card.partition("\n\n")[2] if card.startswith(_NOTICE) else card
    return f"{_NOTICE}{as_text(notice)}\n\n{card}" if notice else card


def checks_of(chain: Chain) -> list[dict[str, str]]:
    return [
        {"asset": name, "check": check.name, "result": _result(check), "finding": check.headline}
        for name, each in chain.items()
        for check in each.checks
    ]


def _result(check: Check) -> str:
    return "passed" if check.passed else "warning"


def markdown_table(rows: Sequence[Mapping[str, Any]]) -> str:
    if not rows:
        return "None."
    lines = [
        [name.replace("_", " ") for name in rows[0]],
        ["---" if isinstance(cell, str) else "--:" for cell in rows[0].values()],
        *([as_text(cell) if isinstance(cell, str) else f"{cell:,}" for cell in row.values()] for row in rows),
    ]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def as_text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", excerpt(text, _LONGEST_CELL))
