import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared_data():
    """Real news, feeds and translations. They are their publishers' copyright, so they live outside the repository."""
    folder = Path(os.environ.get("ZXELL_REAL_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no real data: set ZXELL_REAL_DATA to a folder that holds news/, feeds/ and translation/")
    return folder


@pytest.fixture(scope="session")
def _built(tmp_path_factory):
    from tests.projects import Folder

    folder = Folder.create(tmp_path_factory.mktemp("built") / "project")
    folder.run()
    return folder


@pytest.fixture
def built(_built, tmp_path):
    """A project of clean synthetic news, built up to shard_index, that the test may change."""
    return _built.copy(tmp_path / "project")


def pytest_addoption(parser):
    parser.addoption("--events", type=int, default=14, help="How many things happen to the project that lives long.")
