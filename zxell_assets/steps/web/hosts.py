"""Pages from the hosts in `clean.blocked_hosts`, or from any below them."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import pyarrow.compute as pc

from zxell_assets.sources.articles import HOST
from zxell_assets.steps.batch import Batch
from zxell_assets.steps.step import Finding, step


@step("web")
def detect(batch: Batch) -> Iterator[Finding]:
    if blocked := batch.blocked_hosts:
        hosts = pc.utf8_lower(pc.struct_field(pc.extract_regex(batch.articles["url"], HOST), "host"))
        for row, host in enumerate(hosts.to_pylist()):
            labels = (host or "").rstrip(".").split(".")
            if any(".".join(labels[first:]) in blocked for first in range(len(labels))):
                yield Finding(row, "blocked_host")


@lru_cache(maxsize=1)
def hosts_in(files: tuple[tuple[Path, str], ...]) -> frozenset[str]:
    """Of files, each with its hash. A line has a host, alone or as in /etc/hosts, and `#` starts a comment."""
    lines = (line for path, _ in files for line in path.read_text(encoding="utf-8-sig", errors="replace").splitlines())
    hosts = (words[-1].lower() for line in lines if (words := line.partition("#")[0].split()))
    return frozenset(host.removeprefix("*.").removeprefix("www.") for host in hosts)
