"""Calling `zxell` in this process. A refusal is raised as it is."""

import json

from typer.testing import CliRunner

from zxell_assets.cli.main import app


def attempt(*arguments, **options):
    return CliRunner().invoke(app, list(map(str, arguments)), **options)


def invoke(*arguments, **options):
    result = attempt(*arguments, catch_exceptions=False, **options)
    assert result.exit_code == 0, result.output
    return result.stdout


def answer(folder, *arguments):
    return json.loads(invoke(*arguments, "--json", "-C", folder.path))
