"""A progress bar that follows a training run's log."""

from collections.abc import Callable

from zxell_assets.project.folder import Advance
from zxell_model.runs import LogLine


def following(advance: Advance, on_log: Callable[[LogLine], None] = lambda line: None) -> Callable[[LogLine], None]:
    """Log lines give the step reached, and a bar takes the steps since the last line."""
    done = 0

    def follow(line: LogLine) -> None:
        nonlocal done
        advance(line["step"] - done)
        done = line["step"]
        on_log(line)

    return follow
