import pytest

from tests.translate.server import serving


@pytest.fixture
def server():
    with serving() as running:
        yield running


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    """Drawing it would be much of each run. Tests that look at it write it themselves."""
    monkeypatch.setattr("zxell_assets.defs.certified_asset.refresh_report", lambda project: None)
