import pyarrow as pa
import pytest

from zxell_assets.project.settings import CleanSettings
from zxell_assets.steps.articles import repaired
from zxell_assets.store.repairs import Repair

FIELDS = pa.schema([(name, pa.string()) for name in ("lang", "title", "description", "content")])


@pytest.fixture(scope="session")
def clean_all():
    """Cleans articles, each a dict or just a body, into pairs of text and repairs."""

    def run(articles, rescue_dumps=True):
        rows = [{"lang": "en", "content": row} if isinstance(row, str) else row for row in articles]
        table = pa.Table.from_pylist(rows, FIELDS)
        batch = repaired(table, CleanSettings(rescue_dumps=rescue_dumps))
        text, repairs = batch.texts, batch.repairs
        text.validate(full=True)
        return list(zip(text.to_pylist(), map(Repair, repairs.tolist()), strict=True))

    return run


@pytest.fixture(scope="session")
def clean(clean_all):
    return lambda article, **options: clean_all([article], **options)[0]
