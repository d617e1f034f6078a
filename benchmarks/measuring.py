"""Timing a command as a user would run it."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

ZXELL = Path(sys.executable).with_name("zxell")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    """Of all processes together."""


def measure(command: Sequence[object]) -> Cost:
    start, cpu, peak, ended = time.perf_counter(), _cpu_of_children(), [0.0], threading.Event()
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)

    def watch() -> None:
        # Looking more often would take time from the workers.
        while not ended.wait(0.2):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak.append(sum(member.memory_info().rss for member in family) / 1e6)

    threading.Thread(target=watch).start()
    _, errors = process.communicate()
    ended.set()
    if process.returncode:
        sys.exit(f"{command} failed:\n{errors}")
    return Cost(time.perf_counter() - start, _cpu_of_children() - cpu, max(peak))


def _cpu_of_children() -> float:
    """With that of their own children."""
    times = os.times()
    return times.children_user + times.children_system
