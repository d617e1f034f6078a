"""Alerts: each is logged once and delivered once to every address, however many runs or daemons see its cause."""

import hashlib
import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel

from zxell_assets.project import Project
from zxell_assets.store.manifests import Manifest
from zxell_assets.store.sealed import digest, read_sealed, write_sealed
from zxell_assets.wording import harmless

_PAUSES = (0, 0.5, 1.5)
_RETRIED_FOR = timedelta(days=7)
# Chat services would turn these in an article's text into mentions, links and markup.
_DEFUSED = str.maketrans({"@": "@\u200b", "<": "‹", "`": "'"})

_log = logging.getLogger(__name__)


class _Alert(BaseModel):
    title: str
    body: str
    raised: datetime
    delivered: list[str] = []
    """Hashes of addresses, which hold secrets."""


def alert_checks(project: Project, manifest: Manifest) -> None:
    """One alert for all that an asset's checks found. A finding is new if it has changed, or passed in between."""
    with _records(project) as folder:
        record = folder / f"checks-{manifest.asset}.json"
        known = read_sealed(record) or {}
        failed = [*manifest.failures, *manifest.warnings]
        new = [check for check in failed if known.get(check.name) != digest(check.message)]
        if new:
            verb = "is blocked" if any(check.blocking for check in new) else "has a warning"
            body = "\n\n".join(f"{check.name}: {check.message}" for check in new)
            _raise(project, folder, f"{manifest.asset} {verb}", body)
        if new or len(known) != len(failed):
            write_sealed(record, {check.name: digest(check.message) for check in failed})


def alert_failed_run(project: Project, run_id: str, cause: str | None) -> None:
    """`cause` is None where a check's alert has told it already."""
    with _records(project) as folder:
        marker = folder / "runs" / run_id
        if not marker.exists():
            if cause:
                _raise(project, folder, f"run {run_id[:8]} failed", f"{cause}\nMend that, and run again.")
            marker.parent.mkdir(exist_ok=True)
            marker.touch()


def deliver(project: Project) -> int:
    """Sends what is waiting, and returns how many alerts still are. Never raises for an address that fails."""
    addresses, waiting = _addresses(project), 0
    if not addresses:
        return 0
    with _records(project) as folder:
        unreachable = set()
        for path in sorted(folder.glob("waiting-*.json")):
            if (body := read_sealed(path)) is None or datetime.now(UTC) - (
                alert := _Alert(**body)
            ).raised > _RETRIED_FOR:
                path.unlink()
                continue
            for key, address in addresses.items():
                if key in alert.delivered or key in unreachable:
                    continue
                if _send(alert, address):
                    alert.delivered.append(key)
                    write_sealed(path, alert)
                else:
                    unreachable.add(key)
            if addresses.keys() <= set(alert.delivered):
                path.unlink()
            else:
                waiting += 1
    if waiting:
        _log.warning("An alert could not be delivered. It is in data/alerts.log, and the next run tries again.")
    return waiting


@contextmanager
def _records(project: Project) -> Iterator[Path]:
    folder = project.data / "alerts"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        yield folder


def _raise(project: Project, folder: Path, title: str, body: str) -> None:
    alert = _Alert(
        title=harmless(f"zxell ({project.folder.name}): {title}"), body=harmless(body), raised=datetime.now(UTC)
    )
    if _addresses(project):
        write_sealed(folder / f"waiting-{time.time_ns()}.json", alert)
    with (project.data / "alerts.log").open("a", encoding="utf-8") as log:
        indented = "".join(f"    {line}\n" for line in alert.body.split("\n"))
        log.write(f"{alert.raised:%Y-%m-%d %H:%M:%S} UTC {alert.title}\n{indented}\n")


def _addresses(project: Project) -> dict[str, str]:
    urls = [url for name in project.settings.alerts.urls_from for url in os.environ.get(name, "").split()]
    return {hashlib.sha256(url.encode()).hexdigest()[:16]: url for url in urls}


def _send(alert: _Alert, address: str) -> bool:
    import apprise

    # Its log lines, and those of the HTTP library, repeat the address.
    for name in ("apprise", "urllib3"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    service, body = apprise.Apprise(), alert.body.translate(_DEFUSED).replace("](", "] (")
    for pause in _PAUSES if service.add(address) else ():
        time.sleep(pause)
        with suppress(Exception):
            if service.notify(body, alert.title, apprise.NotifyType.WARNING, body_format=apprise.NotifyFormat.TEXT):
                return True
    return False
