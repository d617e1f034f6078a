"""`zxell peek`, `trace`, `audit` and `report`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from zxell_assets.cli.options import Folder, Overrides, folder_of, open_project
from zxell_model.errors import BadInput, Blocked

Tokenizer = Annotated[
    Path | None, typer.Option(metavar="MODEL", help="Their SentencePiece model. [default: tokenizer.model beside them]")
]
Full = Annotated[bool, typer.Option("--full", help="Show whole texts.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, with whole texts.")]

_SHOWN_CHARACTERS = 1200


def peek(
    shard: Annotated[
        str | None, typer.Argument(metavar="SHARD", help="A shard, a split, or the path of any shard or folder.")
    ] = None,
    folder: Folder = None,
    count: Annotated[int, typer.Option("-n", "--count", min=1, help="How many articles.")] = 3,
    lang: Annotated[str | None, typer.Option(help="Only this language.")] = None,
    longest: Annotated[bool, typer.Option("--longest", help="The longest, instead of random ones.")] = False,
    repetitive: Annotated[bool, typer.Option("--repetitive", help="Those that compress best.")] = False,
    seed: Annotated[int | None, typer.Option(min=0, help="Draw the same articles each time.")] = None,
    tokenizer: Tokenizer = None,
    full: Full = False,
    as_json: AsJson = False,
) -> None:
    """Read articles from the shards, as the model gets them."""
    from zxell_assets.cli.terminal import say
    from zxell_assets.project.settings import SETTINGS_FILE
    from zxell_assets.show.folders import ShardFolder
    from zxell_assets.show.locating import ProjectShards
    from zxell_assets.show.peeking import Order, pick_articles
    from zxell_assets.tokens.shards.audit import token_ratio

    if longest and repetitive:
        raise BadInput("Give --longest or --repetitive, not both.")
    here = folder_of(folder)
    path, model = here / (shard or ""), tokenizer and here / tokenizer
    is_path = shard and ("/" in shard or path.is_file() or any(path.glob("*.bin")))
    if is_path or (any(here.glob("*.bin")) and not (here / SETTINGS_FILE).exists()):
        shards = ShardFolder.open(path if path.is_dir() else path.parent, model)
        names = shards.named(None if path.is_dir() else path.name)
    elif model:
        raise BadInput("--tokenizer goes with the path of a shard, or of a folder of them.")
    else:
        own = ProjectShards(open_project(folder))
        shards, names = own.folder, own.named(shard)
    order: Order = "longest" if longest else "repetitive" if repetitive else "random"
    articles = [
        {
            "shard": pick.shard.path.stem,
            "offset": pick.offset,
            "lang": pick.lang,
            "tokens": len(pick.tokens),
            "zlib_ratio": round(token_ratio(pick.tokens), 3),
            "text": shards.decode(pick.tokens),
        }
        for pick in pick_articles(shards, names, order, count, lang, seed)
    ]
    if as_json:
        print(json.dumps(articles, indent=1))
        return
    for article in articles:
        heading = "{shard} {offset}  {lang}, {tokens:,} tokens, zlib ratio {zlib_ratio:.2f}".format_map(article)
        say(heading.replace("\n", " ¶ "), "bold")
        _show_text(str(article["text"]), full=full)


def trace(
    wanted: Annotated[str, typer.Argument(metavar="ID|SHARD", help="An article's id, or a shard.")],
    offset: Annotated[int | None, typer.Argument(metavar="OFFSET", help="Any token of the article, from 0.")] = None,
    folder: Folder = None,
    full: Full = False,
    as_json: AsJson = False,
) -> None:
    """Follow an article between its source and its shard."""
    from zxell_assets.cli.terminal import say
    from zxell_assets.show.tracing import Tracer

    project = open_project(folder)
    tracer, path = Tracer(project), folder_of(folder) / wanted
    if offset is not None and path.resolve().parent == project.shards_dir.resolve():
        wanted = path.name
    traces = [tracer.of_id(wanted)] if offset is None else tracer.of_place(wanted, offset)
    if as_json:
        print(json.dumps([{**found.facts, "texts": found.texts} for found in traces], indent=1, default=str))
        return
    for facts, texts in traces:
        for name, fact in facts.items():
            say(f"{name:12}{fact}".replace("\n", " ¶ "), "yellow" if name in ("note", "shards", "blocked") else "")
        say()
        for title, text in texts.items():
            say(title, "bold")
            _show_text(text, full=full)


def audit(
    directory: Annotated[str, typer.Argument(metavar="PATH", help="Any source, or a folder of shards.")],
    folder: Folder = None,
    tokenizer: Tokenizer = None,
    eos: Annotated[int | None, typer.Option(min=0, help="The id after each article. [default: EOS]")] = None,
    languages: Annotated[
        str | None, typer.Option(metavar="A,B,…", help="What the language files' bytes mean. [default: en,de,fr,ja]")
    ] = None,
    overrides: Overrides = None,
    options: Annotated[
        list[str] | None, typer.Option("--with", metavar="KEY=VALUE", help="A key of the source.")
    ] = None,
    page: Annotated[Path, typer.Option("--report", help="Where a source's report goes.")] = Path("zxell-audit.html"),
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Put any text, or shards that were made elsewhere, to the gate. It needs no project."""
    place = folder_of(folder) / directory
    if not (tokenizer or any(place.glob("*.bin")) or (place / "shards_index.json").exists()):
        from zxell_assets.cli.looking import audit_source

        audit_source(
            directory, folder_of(folder), options or [], overrides or [], folder_of(folder) / page, as_json=as_json
        )
        return
    from zxell_assets.cli.terminal import progress_bar, say, show_table
    from zxell_assets.show.auditing import audit_folder, gate_with
    from zxell_assets.show.folders import ShardFolder

    here, gate = folder_of(folder), gate_with(overrides or [])
    names = [name.strip() for name in languages.split(",")] if languages else None
    shards = ShardFolder.open(here / directory, tokenizer and here / tokenizer, eos=eos, languages=names)
    summary, checks = audit_folder(shards, gate, progress_bar)
    if as_json:
        print(json.dumps({"languages": summary, "checks": [check.model_dump() for check in checks]}, indent=1))
    else:
        show_table(summary)
        say()
        for check in checks:
            verdict, style = ("passed", "green") if check.passed else ("FAILED", "red")
            say(f"{verdict}  {check.name}: " + check.message.replace("\n", "\n    "), style)
    if failed := [check.name for check in checks if not check.passed]:
        raise Blocked(f"The shards in {shards.path} failed {', '.join(failed)}.")


def report(folder: Folder = None) -> None:
    """Write the data report, as one HTML file."""
    from zxell_assets.cli.terminal import say
    from zxell_assets.store.certificates import latest_attempts

    project = open_project(folder)
    if not latest_attempts(project):
        raise BadInput("There is nothing to report on yet. Run: zxell run")
    from zxell_assets.show.report.page import write_report

    write_report(project)
    say(str(project.report))


def _show_text(text: str, *, full: bool) -> None:
    """Indented, so that no line of an article can pass for one of ours."""
    from zxell_assets.cli.terminal import say

    shown = text if full else text[:_SHOWN_CHARACTERS]
    say("  " + shown.replace("\n", "\n  "))
    if len(shown) < len(text):
        say(f"… and {len(text) - len(shown):,} more characters (--full shows them)", "dim")
    say()
