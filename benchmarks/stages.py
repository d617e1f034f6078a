"""Our own stages beside the strongest peers: megabytes of the same cleaned text in a second of one core.

Each peer lives in an environment of its own. Nobody's imports or start-up are timed.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Callable, Iterator
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import pyarrow as pa

from benchmarks import peers
from benchmarks.measuring import ZXELL, measure
from zxell_assets.corpus.duplicates.shingles import fingerprint_tables
from zxell_assets.corpus.duplicates.stage import remove_duplicates
from zxell_assets.project.folder import Project
from zxell_assets.steps.articles import as_articles, clean_batch
from zxell_assets.steps.batch import Batch
from zxell_assets.store.certificates import certified
from zxell_assets.tokens.tokenizer.encoding import Encoder
from zxell_model.shard_format import TOKENIZER_FILE
from zxell_model.tokenizer_json import tokenizer_json

_TEXTS_AT_ONCE = 5000
_TAGGED_BYTES = 10e6
_DOLMAS_SHINGLES = (
    *("--dedupe.name", "near", "--dedupe.paragraphs.attribute_name", "near"),
    *("--dedupe.paragraphs.by_ngram.ngram_length", "5", "--dedupe.paragraphs.by_ngram.overlap_threshold", "0.7"),
    *("--bloom_filter.estimated_doc_count", "30000000", "--bloom_filter.desired_false_positive_rate", "0.01"),
    "--no-bloom_filter.read_only",
)

type Times = Iterator[tuple[str, float]]
"""Contenders, each with its CPU seconds for all of the text."""


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def columns_of(texts: list[str]) -> list[pa.Array]:
    return [pa.array(some, pa.large_string()) for some in batched(texts, _TEXTS_AT_ONCE, strict=False)]


def encoding(project: Project, texts: list[str], options: argparse.Namespace) -> Times:
    model, columns = project.shards_dir / TOKENIZER_FILE, columns_of(texts)
    Encoder(model.read_bytes()).encode(columns[0][:1])  # Loads the compiled code.
    encoder, counts = Encoder(model.read_bytes()), list[int]()
    yield "zxell", cpu_seconds(lambda: counts.extend(encoder.encode(column)[1].sum() for column in columns))
    lines, converted = project.folder / "texts.jsonl", project.folder / "tokenizer.json"
    lines.write_text("".join(json.dumps(text) + "\n" for text in texts))
    converted.write_text(json.dumps(tokenizer_json(model.read_bytes())))
    for name, file in (("gigatoken", model), ("tokenizers", converted)) if options.encoders else ():
        command = [options.encoders, Path(__file__).with_name("peer_encoders.py"), name, lines, file]
        seconds, tokens = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()
        yield f"{name}, with {int(tokens) / sum(counts):.4f} of our tokens", float(seconds)


def deduplication(project: Project, texts: list[str], options: argparse.Namespace) -> Times:
    """Ours goes on to compare the texts of each pair. Dolma's Bloom filter only marks paragraphs."""
    columns, chain = columns_of(texts), certified(project, "cleaned_articles")
    # With other settings, the comparisons of the last build are not reused.
    afresh = Project.open(project.folder, ("compute.workers=1", 'keep=[{ids=["none"]}]'))
    for _ in range(2):  # The first round loads the compiled code.
        seconds = cpu_seconds(lambda: (list(map(fingerprint_tables, columns)), remove_duplicates(afresh, chain)))
    yield "zxell", seconds
    if options.dolma:
        command = [options.dolma, "dedupe", *_DOLMAS_SHINGLES, "--bloom_filter.file", "{folder}/bloom"]
        yield "Dolma", dolma_seconds(command, texts, project.folder)


def tagging(project: Project, texts: list[str], options: argparse.Namespace) -> Times:
    """Gopher's and C4's rules. Ours also repairs the text, and has FineWeb's rules and the detectors."""
    some, langs, scale = peers.sample(project, _TAGGED_BYTES)
    articles = as_articles(pa.array(some, pa.large_string())).set_column(0, "lang", [langs])
    articles = articles.append_column("url", articles["title"])
    for _ in range(2):
        seconds = cpu_seconds(lambda: clean_batch(Batch(articles, "web")))
    yield "zxell", scale * seconds
    if options.dolma:
        yield (
            "Dolma",
            scale * dolma_seconds([options.dolma, "tag", "--taggers", "gopher_v2", "c4_v2"], some, project.folder),
        )


def dolma_seconds(command: list[str], texts: list[str], scratch: Path) -> float:
    """Less what it takes for one text."""
    costs = []
    for some in (texts[:1], texts):
        (file := Path(folder := mkdtemp(dir=scratch), "documents", "texts.jsonl")).parent.mkdir()
        rows = ({"id": str(number), "source": "news", "text": text} for number, text in enumerate(some))
        file.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
        costs.append(measure([*(word.format(folder=folder) for word in command), "--documents", file]).cpu_seconds)
    return costs[1] - costs[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("news", type=Path, help="A folder with a Parquet file of real articles for each language.")
    parser.add_argument("--encoders", metavar="PYTHON", help="One with gigatoken and tokenizers.")
    parser.add_argument("--dolma", metavar="COMMAND", help="Dolma's command.")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        measure([ZXELL, "init", folder, "--source", options.news])
        measure([ZXELL, "run", "-C", folder, "--until", "shard_index"])
        project = Project.open(Path(folder))
        texts = peers.sample(project, float("inf")).texts
        megabytes = sum(len(text.encode()) for text in texts) / 1e6
        for stage in (encoding, deduplication, tagging):
            times = dict(stage(project, texts, options))
            for name, seconds in times.items():
                print(f"{stage.__name__:15}{name:45}{megabytes / seconds:8.1f} MB/s{seconds / times['zxell']:7.1f}")


if __name__ == "__main__":
    main()
