"""Long work in a run's log, where the web UI shows it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta

from zxell_assets.project.folder import Advance, Project

# The pause grows with the work, so that a day's run writes a hundred lines.
SHORTEST_PAUSE_S, PAUSE_SHARE = 5, 0.1


def with_logged_progress(project: Project, log: Callable[[str], None]) -> Project:
    @contextmanager
    def progress(label: str, total: float) -> Iterator[Advance]:
        began = time.monotonic()
        done, due = 0.0, began + SHORTEST_PAUSE_S

        def advance(amount: float) -> None:
            nonlocal done, due
            shown(amount)
            done, now = done + amount, time.monotonic()
            if now >= due and 0 < done < total:
                left = timedelta(seconds=round((now - began) * (total - done) / done))
                log(f"{label}: {done / total:.0%}, about {left} left")
                due = now + max(SHORTEST_PAUSE_S, PAUSE_SHARE * (now - began))

        with project.progress(label, total) as shown:
            yield advance

    return replace(project, progress=progress)
