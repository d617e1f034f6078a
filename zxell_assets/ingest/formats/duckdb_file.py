"""A DuckDB database, opened read-only."""

from collections.abc import Iterator
from tempfile import TemporaryDirectory

import duckdb
import pyarrow as pa

from zxell_assets.ingest import tables
from zxell_assets.ingest.nesting import our_columns, wanted_columns
from zxell_assets.ingest.reading import Block, Item, Reading

BLOCK_ROWS = 2_048
COLUMNS = """
    SELECT table_name, column_name FROM duckdb_columns()
    WHERE NOT internal AND schema_name = current_schema() ORDER BY table_name, column_index
"""
# DuckDB keeps what it has read until it meets its memory limit.
CONFIG = {"threads": "1", "memory_limit": "400MB", "autoinstall_known_extensions": "false"}


def read(reading: Reading) -> Iterator[Item]:
    try:
        with (
            TemporaryDirectory() as scratch,
            duckdb.connect(config={**CONFIG, "temp_directory": scratch}) as connection,
        ):
            path = reading.origin.path.replace("'", "''")
            connection.execute(f"ATTACH '{path}' AS source (TYPE duckdb, READ_ONLY); USE source; SET TimeZone = 'UTC'")
            known = tables.grouped(connection.execute(COLUMNS).fetchall())
            query = tables.user_query(reading) or tables.default_query(known, reading)
            total, done = tables.row_count(connection, query, reading), 0
            batches: pa.RecordBatchReader = connection.sql(query).to_arrow_reader(BLOCK_ROWS)
            wanted = wanted_columns(batches.schema, reading)
            for batch in batches:
                reading.share_read = (done + len(batch)) / total
                yield Block(done + 1, our_columns(batch, wanted))
                done += len(batch)
    except duckdb.Error as error:
        cause = str(error).splitlines()[0]
        if reading.settings.query and not isinstance(error, duckdb.IOException):
            raise reading.refusal(f"the query failed ({cause})", tables.QUERY_SETTING) from None
        raise reading.refusal(f"it cannot be read as DuckDB ({cause})") from None
