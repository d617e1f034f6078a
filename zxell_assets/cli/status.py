"""`zxell status`."""

import json
from typing import Annotated

import typer

from zxell_assets.cli.options import Folder, Overrides, open_project

_STYLES = {"built": "green", "missing": "dim", "stale": "yellow", "blocked": "red"}


def status(
    folder: Folder = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    overrides: Overrides = None,
) -> None:
    """Show what is built, stale or blocked, and why."""
    from zxell_assets.cli.terminal import say
    from zxell_assets.show.status import notices, standings

    project = open_project(folder, overrides)
    found, withdrawn = standings(project), notices(project)
    if as_json:
        assets = {
            asset: {
                "state": state,
                "why": why,
                "built_at": manifest.built.isoformat() if manifest else None,
                "fingerprint": manifest.content if manifest else None,
                "checks": [check.model_dump() for check in manifest.checks] if manifest else [],
            }
            for asset, (state, why, manifest) in found.items()
        }
        print(json.dumps({"assets": assets, "withdrawn_runs": withdrawn}, indent=1))
        return
    width = max(map(len, found)) + 2
    for asset, (state, why, manifest) in found.items():
        say(f"{asset:{width}}{state:9}" + why.replace("\n", "\n    "), _STYLES[state])
        for check in manifest.warnings if manifest and state == "built" else ():
            say(f"{'':{width}}warning  {check.name}: {check.headline}", "yellow")
    for notice in withdrawn.values():
        say(notice, "red")
