"""Documents, models and a stand-in for COMET."""

import json
import sys

import pytest

from tests.projects import news
from zxell_assets.defs.launch import launch
from zxell_assets.project.folder import Project
from zxell_assets.project.graph import ancestors
from zxell_assets.project.settings import validated
from zxell_assets.translate.hub import model_folder
from zxell_model.errors import BadInput

_COMET = """
import os, zlib
from types import SimpleNamespace

def download_model(name):
    assert name == "Unbabel/wmt22-cometkiwi-da"
    return "checkpoint"

def score(src, mt):
    if os.environ.get("COMET_GUESSES"):
        return zlib.crc32(mt.encode()) / 2**32
    return 0.9 - 0.3 * len(mt) / len(src)

def load_from_checkpoint(path):
    predict = lambda samples, gpus, progress_bar: SimpleNamespace(scores=[score(**each) for each in samples])
    return SimpleNamespace(predict=predict)
"""


def english(count, seed=3):
    return [{"id": row["id"], "text": row["content"]} for row in news(count, seed) if row["lang"] == "en"]


def write_documents(folder, documents, name="documents.jsonl"):
    (folder.path / name).write_text("".join(json.dumps(document) + "\n" for document in documents))
    return name


def go_on(built, until="shard_index", *overrides):
    """As `built.run`, without the steps up to the tokenizer, which are done."""
    project = built.open(*overrides)
    done = {*ancestors(project, "tokenizer"), "tokenizer"}
    assets = [asset for asset in (*ancestors(project, until), until) if asset not in done]
    return launch(project, assets, ("train_000", "test_000"), retrain_tokenizer=False)


def bare_project(path, **translate):
    return Project(path, validated({"sources": [{"path": "none"}], "translate": translate}, "the test"))


def downloaded(path, name):
    try:
        return model_folder(bare_project(path), "model", name)
    except BadInput as error:
        pytest.skip(f"{name} cannot be downloaded: {error}")


def comet_stand_in(path, monkeypatch):
    """Settings for an environment whose `comet` has COMET's interface, and prefers concise translations."""
    (path / "comet").mkdir()
    (path / "comet" / "comet.py").write_text(_COMET)
    (path / "comet" / "torch.py").write_text("class cuda:\n    is_available = lambda: False\n")
    python = path / "comet" / "python"
    python.write_text(f'#!/bin/sh\nPYTHONPATH="{path / "comet"}" exec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    monkeypatch.delenv("COMET_GUESSES", raising=False)
    return {"scorer": "cometkiwi", "comet_python": str(python)}
