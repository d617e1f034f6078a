"""The tables that every source is read into."""

import pyarrow as pa

TEXT = pa.large_string()
DATE = pa.timestamp("us", tz="UTC")

ARTICLES = pa.schema(
    [
        ("id", TEXT),
        ("channel", TEXT),
        ("lang", TEXT),
        ("pub_date", DATE),
        ("title", TEXT),
        ("description", TEXT),
        ("content", TEXT),
        ("url", TEXT),
        ("path", TEXT),
        ("source", TEXT),
        ("source_row", pa.int64()),
        ("format", TEXT),
    ]
)
BAD_ROWS = pa.schema([("source", TEXT), ("source_row", pa.int64()), ("reason", TEXT), ("excerpt", TEXT)])

TEXT_COLUMNS = ("title", "description", "content")
