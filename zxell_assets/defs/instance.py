"""The project's Dagster instance, in data/dagster, which keeps the history of the web UI and the command alike."""

from pathlib import Path
from typing import Any

import dagster as dg
import yaml
from filelock import FileLock

from zxell_assets.project.folder import Project
from zxell_model.errors import BadInput
from zxell_model.files import write_atomically

_DEFAULTS: dict[str, Any] = {
    "nux": {"enabled": False},
    "concurrency": {"pools": {"default_limit": 1, "granularity": "run"}},
    "python_logs": {"python_log_level": "INFO"},
    "run_monitoring": {"enabled": True},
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
    return home


def open_instance(project: Project) -> dg.DagsterInstance:
    home = prepare_home(project)
    # Two processes that create the tables at once would fail.
    with FileLock(home / "lock"):
        try:
            return dg.DagsterInstance.from_config(str(home))
        except Exception as error:
            # Each kind of storage raises errors of its own.
            if not (own := project.folder / "dagster.yaml").is_file():
                raise
            raise BadInput(f"Dagster cannot start with the settings in {own}: {error}") from None
