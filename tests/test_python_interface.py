"""The examples of docs/python.md."""

import re
from pathlib import Path

import dagster as dg
import pytest

import zxell_assets as zxell
from tests.projects import Folder, news

PAGE = (Path(__file__).parent.parent / "docs" / "python.md").read_text(encoding="utf-8")
RUNNING, STEP, MERGING = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def executed(example):
    exec(example, names := {})
    return names


def test_a_project_with_a_step_is_run_and_read(tmp_path, monkeypatch):
    rows = news()
    rows[0]["content"] += " Sagittarius will travel."
    rows[1]["content"] += " (Photo: the harbour office)"
    folder = Folder.create(tmp_path, rows, clean={"steps": ["rules.py"]})
    (tmp_path / "rules.py").write_text(STEP, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(zxell.Blocked, match="no certificate"):
        zxell.read_articles(zxell.open_project())
    names = executed(RUNNING)
    assert all(names["rebuilt"].values())
    assert sorted(names["train"]["text"].to_pylist()) == sorted(folder.decoded("train"))
    columns = "id, source_name, kind, channel, lang, split"
    stored = folder.query(f"SELECT {columns} FROM unique_articles JOIN article_splits USING (id, lang)")
    read = zxell.read_articles(names["project"]).read_all().select(columns.split(", ")).to_pylist()
    assert sorted(tuple(row.values()) for row in read) == sorted(stored)
    removed = folder.query("SELECT reason, id FROM removed_text WHERE reason IN ('horoscope', 'photo_credit')")
    assert dict(removed) == {"horoscope": rows[0]["id"], "photo_credit": rows[1]["id"]}


def test_the_assets_join_a_users_own(built, monkeypatch):
    monkeypatch.chdir(built.path)
    names = executed(MERGING)
    dg.Definitions.validate_loadable(names["defs"])
    assert (
        dg.AssetKey("train_articles")
        not in names["defs"].resolve_job_def("everything").asset_layer.executable_asset_keys
    )
    result = dg.materialize([names["train_articles"]])
    assert result.output_for_node("train_articles") == len(built.decoded("train"))
