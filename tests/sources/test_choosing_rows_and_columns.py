import csv
import sqlite3
from contextlib import closing

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.documents import json_lines
from zxell_assets.project.source_settings import SourceSettings
from zxell_assets.sources.sources import pieces_of
from zxell_model.errors import BadInput

FORMATS = ("jsonl", "parquet", "csv", "sqlite", "duckdb")


def read(folder, format, rows, **settings):
    path, table = folder / f"rows.{format}", pa.Table.from_pylist(rows)
    path.unlink(missing_ok=True)
    if format == "jsonl":
        path.write_text(json_lines(rows))
    elif format == "parquet":
        pq.write_table(table, path)
    elif format == "csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    elif format == "duckdb":
        with duckdb.connect(path) as database:
            database.from_arrow(table).create("rows")
    else:
        with closing(sqlite3.connect(path, autocommit=True)) as database:
            database.execute(f"CREATE TABLE rows ({', '.join(rows[0])})")
            database.executemany(f"INSERT INTO rows VALUES ({', '.join('?' * len(rows[0]))})", table_rows(rows))
    batches = (
        batch for piece in pieces_of(SourceSettings(path=path.name, **settings), folder) for batch in piece.read()
    )
    return [text for batch in batches for text in batch.articles["content"].to_pylist()]


def table_rows(rows):
    return [tuple(row.values()) for row in rows]


@pytest.mark.parametrize("format", FORMATS)
def test_where_sees_the_sources_own_columns_and_ours(tmp_path, format):
    rows = [
        {
            "body": f"Text {n} " * 30,
            "Score": n % 12 or None,
            "desk": "ab"[n % 2],
            "language": ["en-GB", "German"][n % 3 == 0],
        }
        for n in range(600)
    ]
    wanted = [
        row["body"] for row in rows if (row["Score"] or 0) > 9 and row["desk"] == "a" and row["language"] == "en-GB"
    ]
    assert read(tmp_path, format, rows, where="score > 9 AND desk LIKE 'a%' AND lang = 'en'") == wanted != []
    with pytest.raises(BadInput, match=r"`where` cannot be evaluated.*scroe"):
        read(tmp_path, format, rows, where="scroe > 9")


@pytest.mark.parametrize("format", ["jsonl", "parquet", "duckdb"])
def test_where_reaches_nested_fields(tmp_path, format):
    rows = [{"text": f"Text {n}", "meta": {"quality": {"score": n / 10}}} for n in range(10)]
    assert read(tmp_path, format, rows, where="meta.quality.score >= 0.8") == ["Text 8", "Text 9"]


@pytest.mark.parametrize("format", FORMATS)
def test_several_columns_make_the_text(tmp_path, format):
    rows = [{"Answer": n, "hint": f"Hint {n}", "question": f"What is {n}? " * 20} for n in range(1, 600)]
    assert read(tmp_path, format, rows) == [f"{row['question']}\n{row['Answer']}" for row in rows]
    assert read(tmp_path, format, rows, columns={"content": ["hint", "answer"]})[:2] == ["Hint 1\n1", "Hint 2\n2"]
    with pytest.raises(BadInput, match='no column "clue"'):
        read(tmp_path, format, rows, columns={"content": ["hint", "clue"]})


@pytest.mark.parametrize("format", FORMATS)
def test_an_empty_text_column_does_not_hide_a_full_one(tmp_path, format):
    rows = [{"content_text": ["Plain " * 50, "", " ", None][n % 4], "content_html": f"<p>{n}</p>"} for n in range(900)]
    assert read(tmp_path, format, rows)[:4] == ["Plain " * 50, "<p>1</p>", "<p>2</p>", "<p>3</p>"]
