"""Printing. Nothing here reads markup, so users' text stays text."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.table import Table
from rich.text import Text

from zxell_model.escaping import harmless


def _console(*, stderr: bool = False) -> Console:
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=None if is_terminal else 200)


def say(text: str = "", style: str = "", *, stderr: bool = False) -> None:
    _console(stderr=stderr).print(Text(harmless(text), style), soft_wrap=True)


def show_table(rows: Sequence[Mapping[str, object]]) -> None:
    if not rows:
        return
    table = Table(box=None, header_style="dim", padding=(0, 0, 0, 2))
    for name, cell in rows[0].items():
        table.add_column(Text(harmless(name)), justify="right" if isinstance(cell, int | float) else "left")
    for row in rows:
        table.add_row(
            *(Text(harmless(f"{cell:,}" if type(cell) in (int, float) else str(cell))) for cell in row.values())
        )
    _console().print(table)


@contextmanager
def progress_bar(label: str, total: float) -> Iterator[Callable[[float], None]]:
    from rich import progress

    console = _console(stderr=True)
    if not console.is_terminal:
        say(f"{label}…", stderr=True)
    columns = (
        progress.TextColumn(f"{label:28}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=console, disable=not console.is_terminal) as bars:
        task = bars.add_task(label, total=total or None)
        yield lambda amount: bars.advance(task, amount)
        bars.update(task, total=total or 1, completed=total or 1)
