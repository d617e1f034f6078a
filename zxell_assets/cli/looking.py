"""`zxell audit` of a source: the stages up to the splits, in a project that lasts for one command."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from zxell_assets.cli.scaffold import source_at
from zxell_assets.cli.terminal import progress_bar, say, show_table
from zxell_assets.corpus.cleaning import clean_and_check
from zxell_assets.corpus.duplicates.stage import remove_duplicates
from zxell_assets.corpus.splits.stage import split_articles
from zxell_assets.project.folder import Project
from zxell_assets.project.settings import SETTINGS_FILE, validated
from zxell_assets.show.report.figures import bytes_by_source, funnel, kinds_of_sources
from zxell_assets.show.report.page import write_report
from zxell_assets.sources.stage import read_sources
from zxell_assets.store.building import materialize
from zxell_assets.store.certificates import Chain
from zxell_model.errors import Blocked
from zxell_model.overrides import apply_override

_STAGES = {
    "raw_articles": read_sources,
    "cleaned_articles": clean_and_check,
    "unique_articles": remove_duplicates,
    "split_boundaries": split_articles,
}


def audit_source(
    path: str, here: Path, options: list[str], overrides: list[str], report: Path, *, as_json: bool
) -> None:
    with TemporaryDirectory(prefix="zxell-") as scratch:
        source = source_at(path, here, Path(scratch))
        for option in options:
            apply_override(source, option)
        values = {"sources": [source]}
        for override in overrides:
            apply_override(values, override)
        settings = validated(values, "PATH, --with or --set")
        (folder := Path(scratch, next(iter(settings.named_sources)).replace("/", "-"))).mkdir()
        (folder / SETTINGS_FILE).touch()
        project = Project(folder, settings, progress_bar)
        chain: Chain = {}
        for asset, stage in _STAGES.items():
            chain[asset] = materialize(project, asset, stage).manifest
            if chain[asset].failures:
                break
        write_report(project)
        shutil.copyfile(project.report, report)
    _tell(chain, report, as_json=as_json)


def _tell(chain: Chain, report: Path, *, as_json: bool) -> None:
    checks = [check for manifest in chain.values() for check in manifest.checks]
    tables = {"sources": kinds_of_sources(chain), "articles": funnel(chain), "bytes": bytes_by_source(chain)}
    if as_json:
        print(
            json.dumps({**tables, "checks": [check.model_dump() for check in checks], "report": str(report)}, indent=1)
        )
    else:
        for rows in filter(None, tables.values()):
            show_table(rows)
            say()
        for check in (check for check in checks if not check.passed):
            say(
                f"{'FAILED' if check.blocking else 'warning'}  {check.name}: {check.message}\n",
                "red" if check.blocking else "yellow",
            )
        say(f"Report: {report}")
    if failed := [check.name for check in checks if check.blocking and not check.passed]:
        raise Blocked(f"This text would not pass the gate: {', '.join(failed)}.")
    if not as_json:
        say("This text passes the gate. To train on it: zxell init DIR --source PATH", "bold green")
