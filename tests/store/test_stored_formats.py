"""Projects that earlier releases wrote keep opening. Add an archive for each new format; never change one."""

import tarfile
from pathlib import Path

import pytest

from tests.projects import Folder
from zxell_assets.store.articles import Articles
from zxell_assets.store.catalog import publish
from zxell_assets.store.certificates import latest_attempts
from zxell_assets.store.parts import store_of
from zxell_model.checkpoint import load_model
from zxell_model.corpus import open_corpus
from zxell_model.runs import read_run

ARCHIVES = sorted((Path(__file__).parent.parent / "stored").glob("format-*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def stored(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return Folder(tmp_path)


def test_there_is_an_archive():
    assert ARCHIVES


def test_its_articles_shards_and_run_open_whole(stored):
    project = stored.open()
    publish(project)
    texts = [text for (text,) in stored.query("SELECT text FROM unique_articles")]
    assert len(texts) == 44
    assert sorted(stored.decoded()) == sorted(texts)
    assert set(texts) <= set(Articles(store_of(project), latest_attempts(project)).texts(range(44)))
    run = read_run(next(project.runs_dir.iterdir()))
    assert run.matches(open_corpus(project.shards_dir).index, project.settings.train)
    assert sum(weights.numel() for weights in load_model(run).parameters()) == run.parameters


def test_a_run_keeps_its_tokenizer_and_its_shards(stored):
    shards = stored.shard_bytes()
    assert not stored.build()["tokenizer"]
    assert stored.shard_bytes() == shards
