"""Alerts: each is logged once and delivered once to every address, however many runs or daemons see its cause."""

import hashlib
import logging
import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from pydantic import BaseModel

from zxell_assets.project.fingerprints import digest
from zxell_assets.project.folder import Project
from zxell_assets.store.manifests import Check, Manifest
from zxell_assets.store.sealed import read_sealed, write_sealed
from zxell_model.escaping import harmless

_PAUSES = (0, 0.5, 1.5)
# One alert that a service refuses must not hold back the next, nor a dead address every run.
_MOST_REFUSALS = 3
_LONGEST_LOG_BYTES = 1_000_000
_RETRIED_FOR = timedelta(days=7)
# Chat services would turn these in an article's text into mentions, links and markup.
_DEFUSED = str.maketrans({"@": "@\u200b", "<": "‹", "`": "'"})

_log = logging.getLogger(__name__)


class _Address(NamedTuple):
    url: str
    label: str
    """What a message may call it."""


class _Alert(BaseModel):
    title: str
    body: str
    raised: datetime
    delivered: list[str] = []
    """Hashes of addresses, which hold secrets."""


def alert_checks(project: Project, manifest: Manifest) -> bool:
    """Raises one alert for all that is new in an asset's checks, and says whether there was anything."""
    with _records(project) as folder:
        record = folder / f"checks-{manifest.asset}.json"
        known = read_sealed(record) or {}
        failed = [*manifest.failures, *manifest.warnings]
        new = [check for check in failed if known.get(check.name) != _finding(check)]
        if new:
            verb = "is blocked" if any(check.blocking for check in new) else "has a warning"
            _raise(project, folder, f"{manifest.asset} {verb}", _explain(new))
        if new or len(known) != len(failed):
            write_sealed(record, {check.name: _finding(check) for check in failed})
    return bool(new)


def _finding(check: Check) -> str:
    """A warning's details shift with every new article, and a daily alert about the same channel would go unread."""
    return digest(check.message if check.blocking else check.headline)


def _explain(checks: list[Check]) -> str:
    """One fault often fails several checks, which then explain it in the same words."""
    paragraphs, told = [], set()
    for check in checks:
        details = check.message.removeprefix(check.headline)
        paragraphs.append(f"{check.name}: {check.headline}{'' if details in told else details}")
        told.add(details)
    return "\n\n".join(paragraphs)


def alert_failed_run(project: Project, run_id: str, cause: str | None) -> bool:
    """Says whether this is the first word of it. `cause` is None where a check's alert has told it already."""
    with _records(project) as folder:
        marker = folder / "runs" / run_id
        if marker.exists():
            return False
        if cause:
            _raise(project, folder, f"run {run_id[:8]} failed", f"{cause}\nMend the cause, and run again.")
        marker.parent.mkdir(exist_ok=True)
        marker.touch()
    return True


def forget_run(project: Project, run_id: str) -> None:
    (project.data / "alerts" / "runs" / run_id).unlink(missing_ok=True)


def deliver(project: Project) -> int:
    """Sends what is waiting, and returns how many alerts still are. Never raises for an address that fails."""
    addresses, waiting = _addresses(project), 0
    if not addresses:
        return 0
    unreachable = Counter[str]()
    # A lock of its own, so that a slow service holds up no run that only has an alert to raise.
    with _records(project, "sending.lock") as folder:
        for path in sorted(folder.glob("waiting-*.json")):
            alert = _Alert(**body) if (body := read_sealed(path)) else None
            if alert is None or datetime.now(UTC) - alert.raised > _RETRIED_FOR:
                path.unlink()
                continue
            for key, address in addresses.items():
                if key in alert.delivered or unreachable[key] >= _MOST_REFUSALS:
                    continue
                if _send(alert, address.url):
                    alert.delivered.append(key)
                    write_sealed(path, alert)
                else:
                    unreachable[key] += 1
            if addresses.keys() <= set(alert.delivered):
                path.unlink()
            else:
                waiting += 1
    for key in unreachable:
        _log.warning(
            "An alert could not be delivered to %s. It is in data/alerts.log, and will be sent again.",
            addresses[key].label,
        )
    return waiting


@contextmanager
def _records(project: Project, lock: str = "lock") -> Iterator[Path]:
    folder = project.data / "alerts"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / lock):
        yield folder


def _raise(project: Project, folder: Path, title: str, body: str) -> None:
    alert = _Alert(
        title=harmless(f"zxell ({project.folder.name}): {title}"), body=harmless(body), raised=datetime.now(UTC)
    )
    if _addresses(project):
        write_sealed(folder / f"waiting-{time.time_ns()}.json", alert)
    path = project.data / "alerts.log"
    if path.exists() and path.stat().st_size > _LONGEST_LOG_BYTES:
        path.replace(folder / "earlier.log")
    with path.open("a", encoding="utf-8") as log:
        indented = "".join(f"    {line}\n" for line in alert.body.split("\n"))
        log.write(f"{alert.raised:%Y-%m-%d %H:%M:%S} UTC {alert.title}\n{indented}\n")


def _addresses(project: Project) -> dict[str, _Address]:
    return {
        hashlib.sha256(url.encode()).hexdigest()[:16]: _Address(url, f"address {number} in ${name}")
        for name in project.settings.alerts.urls_from
        for number, url in enumerate(os.environ.get(name, "").split(), 1)
    }


def defused(text: str) -> str:
    return text.translate(_DEFUSED).replace("](", "] (")


def _send(alert: _Alert, address: str) -> bool:
    import apprise

    # Its log lines, and those of the HTTP library, repeat the address.
    for name in ("apprise", "urllib3"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    service, body = apprise.Apprise(), defused(alert.body)
    for pause in _PAUSES if service.add(_split_when_too_long(address)) else ():
        time.sleep(pause)
        with suppress(Exception):
            if service.notify(body, alert.title, apprise.NotifyType.WARNING, body_format=apprise.NotifyFormat.TEXT):
                return True
    return False


def _split_when_too_long(address: str) -> str:
    """Apprise sends a body whole unless it is told otherwise, and services refuse what is over their limit."""
    return address if "overflow=" in address else f"{address}{'&' if '?' in address else '?'}overflow=split"
