"""Speed and peak memory of every reader, on the same articles at one size and at ten times that size.

    python -m benchmarks.readers NEWS_FOLDER [--megabytes 40] [--only csv,mysqldump]

Each format is read in a new process on one thread. Speed is MB of text per CPU-second at the larger size; a database
server's own CPU time is not counted.
"""

import argparse
import io
import multiprocessing
import os
import re
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path
from typing import Any

import pyarrow as pa

from tests.sources.formats import FIELDS
from zxell_assets.project.source_settings import SourceSettings
from zxell_assets.sources.articles import text_sizes
from zxell_assets.sources.sources import pieces_of
from zxell_assets.sources.survey import survey

Articles = list[dict[str, Any]]
Writer = Callable[[Articles, Path], dict[str, str]]
# Their libraries set the pace, so they get less text.
SLOW = {"feeds": 10, "jsonl.bz2": 5, "jsonl.xz": 5, "warc": 2, "mediawiki": 5}


def measure(settings: dict[str, str]) -> tuple[float, float]:
    """MB of text per CPU-second, and peak memory in MB."""
    pieces = pieces_of(SourceSettings.model_validate(settings), Path.cwd())
    next(pieces[0].read())
    start = time.process_time()
    text = sum(int(text_sizes(batch.articles).sum()) for piece in pieces for batch in piece.read())
    # getrusage would report the parent's peak, which a new process inherits.
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return text / 1e6 / (time.process_time() - start), int(peak) / 1e3


def feedparser_alone(folder: str, articles: Articles) -> float:
    import feedparser

    start = time.process_time()
    for path in Path(folder).iterdir():
        feedparser.parse(io.BytesIO(path.read_bytes()), sanitize_html=False, resolve_relative_uris=False)
    return sum(map(size_of, articles)) / 1e6 / (time.process_time() - start)


def size_of(article: dict[str, Any]) -> int:
    return sum(len((article[name] or "").encode()) for name in ("title", "description", "content"))


def repeated(sample: pa.Table, megabytes: float, channels: list[str]) -> Articles:
    articles: Articles = []
    left = megabytes * 1e6
    for article in cycle(sample.select(FIELDS).to_pylist()):
        if (left := left - size_of(article)) < 0:
            break
        articles.append(article | {"id": str(len(articles) + 1), "channel": str(channels.index(article["lang"]))})
    return articles


def writers(stack: ExitStack, only: list[str]) -> dict[str, Writer]:
    from tests.sources import formats, servers

    os.environ["ZXELL_TEST_PASSWORD"] = servers.PASSWORD
    found: dict[str, Writer] = formats.FILE_WRITERS | {
        "text files": lambda articles, folder: formats.write_texts(articles, folder) | {"lang": "en"},
        "text files, language detected": formats.write_texts,
        "feeds": formats.write_feeds,
        "warc": formats.write_crawl,
        "wet": lambda articles, folder: formats.write_crawl(articles, folder, as_text=True),
        "mediawiki": formats.write_wiki,
    }
    if not only or {"mysqldump", "mariadb", "postgresql"} & set(only):
        mariadb, postgresql = stack.enter_context(servers.mariadb()), stack.enter_context(servers.postgresql())
        found["mysqldump"] = lambda articles, folder: formats.write_dump(articles, mariadb, folder)
        found["mariadb"] = lambda articles, _: formats.write_mariadb(articles, mariadb)
        found["postgresql"] = lambda articles, _: formats.write_postgresql(articles, postgresql)
    return {name: write for name, write in found.items() if not only or name in only}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("news", help="a source of real articles in en, de, fr and ja")
    parser.add_argument("--megabytes", type=float, default=40)
    parser.add_argument("--only", type=lambda names: names.split(","), default=[])
    arguments = parser.parse_args()
    sample = survey(SourceSettings(path=arguments.news), Path.cwd()).sample
    languages = sample["lang"].unique().to_pylist()
    print(f"{'format':32}{'MB/CPU-s':>9}{'peak MB':>9}{'at 10x':>8}")
    with ExitStack() as stack:
        for name, write in writers(stack, arguments.only).items():
            results, note = [], ""
            for times in (1, 10):
                articles = repeated(sample, arguments.megabytes * times / SLOW.get(name, 1), languages)
                with tempfile.TemporaryDirectory() as folder:
                    settings = write(articles, Path(folder))
                    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                        results.append(pool.submit(measure, settings).result())
                    if name == "feeds" and times == 1:
                        note = f"  feedparser alone: {feedparser_alone(settings['path'], articles):.1f}"
            print(f"{name:32}{results[1][0]:9.1f}{results[0][1]:9.0f}{results[1][1]:8.0f}{note}", flush=True)


if __name__ == "__main__":
    main()
