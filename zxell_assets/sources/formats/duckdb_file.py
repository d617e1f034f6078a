"""A DuckDB database, opened read-only."""

from collections.abc import Iterator
from tempfile import TemporaryDirectory

import duckdb
import pyarrow as pa

from zxell_assets.sources import tables
from zxell_assets.sources.columns import recognise
from zxell_assets.sources.nesting import columns_of, flat_names
from zxell_assets.sources.picking import items_of
from zxell_assets.sources.reading import Item, Reading

BLOCK_ROWS = 2_048
COLUMNS = """
    SELECT table_name, column_name FROM duckdb_columns()
    WHERE NOT internal AND schema_name = current_schema() ORDER BY table_name, column_index
"""
# DuckDB keeps all that it has read until it meets its memory limit. It reads 2,048 rows at once, which for books is
# more than the first limit holds.
MEMORY_LIMITS = ("200MB", "1GB", "8GB")


def read(reading: Reading) -> Iterator[Item]:
    done = 0
    for limit in MEMORY_LIMITS:
        try:
            for first_row, table in _tables(reading, limit):
                if first_row > done:
                    yield from items_of(table, first_row, reading)
                    done += len(table)
            return
        except (duckdb.Error, OSError) as error:
            cause = str(error).splitlines()[0]
            if "Out of Memory" in cause and limit != MEMORY_LIMITS[-1]:
                continue
            if reading.settings.query and not isinstance(error, duckdb.IOException):
                raise reading.refusal(f"the query failed ({cause})", tables.QUERY_SETTING) from None
            raise reading.refusal(f"it cannot be read as DuckDB ({cause})") from None


def _tables(reading: Reading, memory_limit: str) -> Iterator[tuple[int, pa.Table]]:
    with TemporaryDirectory() as scratch:
        room = {"memory_limit": memory_limit, "temp_directory": scratch}
        with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False, **room}) as connection:
            path = reading.origin.path.replace("'", "''")
            connection.execute(f"ATTACH '{path}' AS source (TYPE duckdb, READ_ONLY); USE source; SET TimeZone = 'UTC'")
            known = tables.grouped(connection.execute(COLUMNS).fetchall())
            query = tables.user_query(reading) or tables.default_query(known, reading, "ORDER BY a.rowid")
            total, done = tables.row_count(connection, query, reading), 0
            batches: pa.RecordBatchReader = connection.sql(f"FROM ({query}\n)").to_arrow_reader(BLOCK_ROWS)
            recognise(flat_names(batches.schema), reading)
            for batch in batches:
                reading.share_read = (done + len(batch)) / total
                yield done + 1, columns_of(batch, reading)
                done += len(batch)
