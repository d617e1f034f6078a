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
