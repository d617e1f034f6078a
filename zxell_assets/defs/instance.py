"""The project's Dagster instance, in data/dagster, which keeps the history of the web UI and the command alike."""

import glob
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import dagster as dg
import yaml
from dagster._core.instance.ref import InstanceRef
from filelock import FileLock

from zxell_assets.project.fingerprints import digest
from zxell_assets.project.folder import Project
from zxell_model.errors import BadInput
from zxell_model.files import cache_folder, write_atomically

_DEFAULTS: dict[str, Any] = {
    "nux": {"enabled": False},
    "concurrency": {"pools": {"default_limit": 1, "granularity": "run"}},
    "python_logs": {"python_log_level": "INFO"},
    "run_monitoring": {"enabled": True},
    "retention": {kind: {"purge_after_days": 7} for kind in ("schedule", "sensor")},
}


_NO_CAPTURE = {
    "compute_logs": {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"}
}


def prepare_home(project: Project) -> Path:
    """With a home set, Dagster ignores ./dagster.yaml, so the project's is copied there."""
    home, own = project.data / "dagster", project.folder / "dagster.yaml"
    try:
        chosen = (yaml.safe_load(own.read_bytes()) if own.is_file() else None) or {}
        content = yaml.safe_dump({**_DEFAULTS, **chosen, "telemetry": {"enabled": False}}).encode()
    except (yaml.YAMLError, TypeError) as error:
        raise BadInput(f"{own} is not a YAML mapping: {error}") from None
    path = home / "dagster.yaml"
    if not path.is_file() or path.read_bytes() != content:
        write_atomically(path, content)
    return _under_a_plain_name(home)


def _under_a_plain_name(home: Path) -> Path:
    """Dagster reads the path of its settings as a glob. Finding none, it would turn its telemetry on."""
    if glob.escape(str(home)) == str(home):
        return home
    alias = cache_folder() / "homes" / digest(os.fsencode(home).hex())[:16]
    if glob.escape(str(alias)) != str(alias):
        raise BadInput(f"Dagster cannot work under {home} or {alias}. Give one of them a name without [, * and ?.")
    alias.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        alias.symlink_to(home)
    return alias


def open_instance(project: Project) -> dg.DagsterInstance:
    """It captures no output. That takes helper processes, which would each answer Ctrl-C with a traceback."""
    home = prepare_home(project)
    # Two processes that create the tables at once would fail.
    with FileLock(home / "lock"):
        try:
            return dg.DagsterInstance.from_ref(InstanceRef.from_dir(str(home), overrides=_NO_CAPTURE))
        except Exception as error:
            # Each kind of storage raises errors of its own.
            if not (own := project.folder / "dagster.yaml").is_file():
                raise
            raise BadInput(f"Dagster cannot start with the settings in {own}: {error}") from None
