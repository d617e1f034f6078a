"""The data platform: from source files to certified shards. These names are its public interface."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from zxell_assets.interface import definitions, open_project, read_articles, run
    from zxell_assets.steps.batch import Batch
    from zxell_assets.steps.step import Finding, findings_of, step
    from zxell_model.errors import BadInput, Blocked

__all__ = [
    "BadInput",
    "Batch",
    "Blocked",
    "Finding",
    "definitions",
    "findings_of",
    "open_project",
    "read_articles",
    "run",
    "step",
]

# Every command imports this package, and most need none of these.
_HOMES = {
    **dict.fromkeys(("BadInput", "Blocked"), "zxell_model.errors"),
    **dict.fromkeys(("Finding", "findings_of", "step"), "zxell_assets.steps.step"),
    "Batch": "zxell_assets.steps.batch",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, "zxell_assets.interface")), name)
