"""What a collector's owner has: a gzipped mysqldump, and a SentencePiece model with the usual normaliser."""

from itertools import batched, count
from pathlib import Path

import pyarrow.parquet as pq
from isal import igzip
from pymysql.converters import escape_item
from sentencepiece import SentencePieceTrainer

from zxell_model.files import replacing

# mysqldump ends a statement at about a megabyte.
_ROWS_IN_A_STATEMENT = 300
_SAMPLED_ARTICLES = 2500
_COLUMNS = "id, channel_id, link, title, description, content_text, pub_date"


def write_dump(corpus: Path, target: Path) -> None:
    """In the layout of `mysqldump --complete-insert`, escaped by the server's client library."""
    files, numbers = sorted(corpus.glob("*.parquet")), count(1)
    labels = pq.read_table(files, columns=["channel", "lang"]).group_by(["channel", "lang"]).aggregate([]).to_pylist()
    channels = {(row["channel"], row["lang"]): number for number, row in enumerate(labels, 1)}
    with replacing(target) as scratch, igzip.open(scratch, "wb", compresslevel=3) as dump:

        def insert(table: str, rows: list[tuple[object, ...]]) -> None:
            for some in batched(rows, _ROWS_IN_A_STATEMENT, strict=False):
                values = ",".join(f"({','.join(escape_item(cell, 'utf8') for cell in row)})" for row in some)
                dump.write(f"INSERT INTO {table} VALUES {values};\n".encode())

        insert("feed_channels (id, language)", [(number, lang) for (_, lang), number in channels.items()])
        for file in files:
            texts = ("url", "title", "description", "content", "pub_date")
            rows = pq.read_table(file).to_pylist()
            values = [(next(numbers), channels[row["channel"], row["lang"]], *map(row.get, texts)) for row in rows]
            insert(f"feed_items ({_COLUMNS})", values)


def write_usual_model(news: Path, target: Path) -> None:
    texts = (pq.read_table(path)["content"].drop_null()[:_SAMPLED_ARTICLES] for path in sorted(news.glob("*.parquet")))
    lines = (line for column in texts for text in column.to_pylist() for line in text.splitlines())
    options = {"model_type": "bpe", "vocab_size": 48_000, "byte_fallback": True, "split_digits": True, "minloglevel": 2}
    with replacing(target) as scratch, scratch.open("wb") as model:
        SentencePieceTrainer.train(sentence_iterator=lines, model_writer=model, **options)
