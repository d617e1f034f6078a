"""The `zxell` command."""

import sys

import typer

from zxell_assets.cli import init, inspect, maintain, model, run, share, status, tokenizers, ui
from zxell_assets.cli.options import Folder, choose_folder
from zxell_model.errors import ZxellError
from zxell_model.escaping import harmless

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)


@app.callback()
def zxell(folder: Folder = None) -> None:
    """From a text archive to a trained language model, with no way to train on contaminated data.

    Exit status: 0 done, 2 bad input or configuration, 3 blocked by a check, 1 anything else.
    """
    choose_folder(folder)


for command in (
    init.init,
    run.run,
    run.compact,
    status.status,
    ui.ui,
    inspect.peek,
    inspect.trace,
    inspect.audit,
    inspect.report,
    tokenizers.tokenizers,
    share.sync,
    share.export_shards,
    share.export_corpus,
    maintain.verify,
    maintain.gc,
    model.sample,
    model.compare,
    model.export,
):
    app.command()(command)
app.command("eval")(model.evaluate)


def main() -> None:
    try:
        app()
    except (ZxellError, OSError) as error:
        print(harmless(f"zxell: {error}"), file=sys.stderr)
        sys.exit(getattr(error, "exit_status", 1))
