import pytest

from tests.sources import servers
from zxell_assets.sources import streams


def serve(start):
    try:
        with start() as server, pytest.MonkeyPatch.context() as patch:
            patch.setenv("ZXELL_TEST_PASSWORD", servers.PASSWORD)
            yield server
    except servers.NotInstalled as missing:
        pytest.skip(str(missing))


@pytest.fixture(scope="session")
def mariadb():
    yield from serve(servers.mariadb)


@pytest.fixture(scope="session")
def postgresql():
    yield from serve(servers.postgresql)


@pytest.fixture
def tiny_blocks(monkeypatch):
    """Put block ends inside every token, as a big file does somewhere."""
    monkeypatch.setattr(streams, "BLOCK_BYTES", 61)
