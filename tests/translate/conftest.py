import pytest

from tests.translate.server import serving


@pytest.fixture
def server():
    with serving() as running:
        yield running
