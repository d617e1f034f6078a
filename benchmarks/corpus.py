"""Making a large corpus of distinct articles out of a small real one."""

import random
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

_FILE_BYTES = 64_000_000
_NOUN = re.compile(r"\b([^\W\d_]{5,})\b")
_KANJI_PAIR = re.compile(r"([\u4e00-\u9fff]{2}|[\u30a1-\u30fc]{3,})")
_RESPELT = 0.03


def _variants(rows: list[dict[str, Any]], rng: random.Random) -> Iterator[dict[str, Any]]:
    """Articles without end: each is a real one with every long word swapped for another of the language's.

    Word frequencies, grammar words, punctuation, lengths and junk stay as they were, and no five words in a row do.
    Some words are also spelt anew, so that the vocabulary keeps growing as a real one does and no cache can hold it.
    """
    pattern = _KANJI_PAIR if rows[0]["lang"] == "ja" else _NOUN
    frames = [pattern.split(row["content"] or "") for row in rows]
    pools = [
        [word for frame in frames for word in frame[1::2] if word[0].isupper() == upper] for upper in (False, True)
    ]
    while True:
        for row, frame in zip(rows, frames, strict=True):
            pieces = frame.copy()
            for place in range(1, len(pieces), 2):
                pool = pools[pieces[place][0].isupper()]
                word = pool[int(rng.random() * len(pool))]
                pieces[place] = word[:3] + rng.choice(pool)[-4:] if rng.random() < _RESPELT else word
            yield {**row, "content": "".join(pieces)}


def write_corpus(
    news: Path,
    folder: Path,
    megabytes: float,
    *,
    seed: int = 0,
    longest: int | None = None,
    since: datetime | None = None,
) -> None:
    """In the real mix of languages, with 5% copies. `longest` cuts articles to whole sentences.

    With `since`, they are dated from then on, as those of a night's collecting would be.
    """
    rng, tables = random.Random(seed), [pq.read_table(path) for path in sorted(news.glob("*.parquet"))]
    weights = np.array([table["content"].nbytes for table in tables])
    folder.mkdir(parents=True, exist_ok=True)
    for table, budget in zip(tables, megabytes * 1e6 * weights / weights.sum(), strict=True):
        real = table.to_pylist()
        for row in real if longest else ():
            row["content"] = re.sub(r"[^.。!?]*$", "", (row["content"] or "")[:longest]) or row["title"]
            row["description"] = None
        for minutes, row in enumerate(real if since else ()):
            row["pub_date"] = since + timedelta(minutes=minutes)
        articles, number = _variants(real, rng), 0
        while budget > 0:
            rows: list[dict[str, Any]] = []
            size = 0
            while size < min(budget, _FILE_BYTES):
                row, name = next(articles), f"{seed}-{real[0]['lang']}-{number}-{len(rows)}"
                if rows and rng.random() < 0.05:
                    row["content"] = rng.choice(rows)["content"] + rng.choice(["", "", "", "", f"\n{row['title']}"])
                # A few swapped words would leave a brief with nothing of its headline, as a notice has.
                row["title"] = row["content"][:60] if longest else row["title"]
                rows.append({**row, "id": name, "url": f"https://example.org/{name}"})
                size += len(row["content"].encode())
            path = folder / f"{real[0]['lang']}-{seed}-{number:03}.parquet"
            pq.write_table(pa.Table.from_pylist(rows, table.schema), path, row_group_size=4000, compression="zstd")
            budget, number = budget - size, number + 1
