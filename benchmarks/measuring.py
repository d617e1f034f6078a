"""Timing a command as a user would run it."""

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
    start, peak, cpu, ended = time.perf_counter(), [0.0], {}, threading.Event()
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)

    def watch() -> None:
        while not ended.wait(0.05):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                cpu.update({member.pid: sum(member.cpu_times()[:2]) for member in family})
                peak.append(sum(member.memory_info().rss for member in family) / 1e6)

    threading.Thread(target=watch).start()
    _, errors = process.communicate()
    ended.set()
    if process.returncode:
        sys.exit(f"{command} failed:\n{errors}")
    return Cost(time.perf_counter() - start, sum(cpu.values()), max(peak))
