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
def one_thread():
    """For PyTorch, since tests run side by side."""
    import torch

    torch.set_num_threads(1)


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


@pytest.fixture
def s3(monkeypatch):
    import boto3
    import flask
    from moto.server import create_backend_app

    from tests.share.servers import serving

    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    app = create_backend_app("s3")

    @app.before_request
    def refuse_what_r2_does():
        if {"x-amz-copy-source", "x-amz-checksum-algorithm"} <= {name.lower() for name, _ in flask.request.headers}:
            flask.abort(501)

    with serving(app) as address:
        values = {"ENDPOINT_URL": address, "ACCESS_KEY_ID": "test", "SECRET_ACCESS_KEY": "test"}
        values |= {"EC2_METADATA_DISABLED": "true", "CONFIG_FILE": os.devnull, "SHARED_CREDENTIALS_FILE": os.devnull}
        for name, value in values.items():
            monkeypatch.setenv(f"AWS_{name}", value)
        client = boto3.Session().client("s3")
        client.create_bucket(Bucket="corpus")
        yield client
