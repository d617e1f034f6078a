"""The manual keeps up with the product. `python -m tests.test_docs` rewrites docs/configuration.md."""

import re
import typing
from pathlib import Path

import pytest
from pydantic import BaseModel

from zxell_assets.cli.main import app
from zxell_assets.cli.scaffold import toml_value
from zxell_assets.project.settings import Settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
INTRODUCTION = """# Configuration

Every key of `zxell.toml`. An unknown key is an error. `--set table.key=value` overrides one for a command; write lists
and tables as in TOML. Paths are relative to the project's folder.
"""


def table_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(table_in, typing.get_args(annotation))), None)


def reference(model=Settings, prefix=""):
    rows, tables = [], []
    for key, field in model.model_fields.items():
        if (table := table_in(field.annotation)) and typing.get_origin(field.annotation) is not dict:
            title = f"[[{prefix}{key}]]" if typing.get_origin(field.annotation) is tuple else f"[{prefix}{key}]"
            tables.append(f"\n## `{title}`\n{reference(table, f'{prefix}{key}.')}")
            continue
        default = "required" if field.is_required() else toml_value(field.get_default(call_default_factory=True))
        meaning = " ".join((field.description or "").split()).replace("|", "\\|")
        rows.append(f"| `{key}` | {default and f'`{default}`'} | {meaning} |\n")
    return "".join(["\n| Key | Default | Meaning |\n|---|---|---|\n"] * bool(rows) + rows + tables)


def test_the_configuration_page_is_current():
    assert (ROOT / "docs" / "configuration.md").read_text() == INTRODUCTION + reference()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page_and_the_quickstart_every_command():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []
    commands = [command.name or command.callback.__name__.replace("_", "-") for command in app.registered_commands]
    assert [name for name in commands if f"`{name}" not in (ROOT / "docs" / "quickstart.md").read_text()] == []


if __name__ == "__main__":
    (ROOT / "docs" / "configuration.md").write_text(INTRODUCTION + reference())
