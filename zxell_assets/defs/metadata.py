"""Manifests as Dagster metadata. Users' text goes into tables and code blocks only, where it stays text."""

import re
import textwrap
from typing import Any

import dagster as dg

from zxell_assets.project.folder import Project
from zxell_assets.show.report.plots import plots_of
from zxell_assets.store.manifests import Check, Facts, Manifest
from zxell_assets.store.parts import store_of
from zxell_model.escaping import harmless

_COLUMNS = 110


def describe(project: Project, manifest: Manifest) -> dict[str, Any]:
    images = plots_of(store_of(project), manifest)
    plots = {name: dg.MetadataValue.md(f"![{name}]({image})") for name, image in images.items()}
    return {**as_metadata(manifest.facts), **plots}


def as_metadata(facts: Facts) -> dict[str, Any]:
    return {key: _value(value) for key, value in facts.items() if not key.startswith("_") and value != []}


def check_result(check: Check) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        check_name=check.name,
        passed=check.passed,
        severity=dg.AssetCheckSeverity.ERROR if check.blocking else dg.AssetCheckSeverity.WARN,
        description=_code_block(check.message),
        metadata={"verdict": dg.MetadataValue.text(harmless(check.headline))},
    )


def _value(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    columns = [dg.TableColumn(name, type(cell).__name__.replace("str", "string")) for name, cell in value[0].items()]
    return dg.MetadataValue.table([dg.TableRecord(row) for row in value], dg.TableSchema(columns))


def _code_block(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    # The page would grow as wide as an example. Lines that are not indented may be TOML to paste, and stay whole.
    lines = [
        textwrap.fill(line, _COLUMNS, subsequent_indent="      ") if line.startswith(" ") else line
        for line in harmless(text).split("\n")
    ]
    return "\n".join([f"{fence}text", *lines, fence])
