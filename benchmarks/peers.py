"""What bare SentencePiece and datatrove take for a built project's text, scaled up from samples."""

import json
import os
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from sentencepiece import SentencePieceProcessor

from zxell_assets.corpus.duplicates.shingles import fingerprint_tables
from zxell_assets.project.folder import Project
from zxell_assets.sources.batches import BATCH_BYTES
from zxell_assets.steps.batch import Batch
from zxell_assets.steps.detectors import DETECTORS
from zxell_assets.steps.runner import Runner
from zxell_assets.store.articles import Articles
from zxell_assets.store.certificates import certified
from zxell_assets.store.parts import store_of
from zxell_model.shard_format import TOKENIZER_FILE
from zxell_model.tokenizer_json import tokenizer_json

_ENCODED_BYTES = 60e6
_FILTERED_BYTES = 4e6


class Sample(NamedTuple):
    texts: list[str]
    langs: list[str]
    scale: float
    """The bytes of all cleaned texts over those of these."""


def sample(project: Project, size: float) -> Sample:
    """From all over the corpus."""
    articles = Articles(store_of(project), certified(project, "cleaned_articles"))
    total = articles["bytes"].sum()
    rows = range(0, len(articles), max(1, round(total / size)))
    texts = articles.texts(rows)
    langs = [articles.langs.names[code] for code in articles.langs.codes[rows]]
    return Sample(texts, langs, total / sum(len(text.encode()) for text in texts))


def sentencepiece_seconds(project: Project) -> float:
    """On all cores."""
    texts, _, scale = sample(project, _ENCODED_BYTES)
    processor = SentencePieceProcessor(model_file=str(project.shards_dir / TOKENIZER_FILE))
    start = time.perf_counter()
    for first in range(0, len(texts), 1000):
        processor.encode(texts[first : first + 1000], num_threads=os.process_cpu_count())
    return scale * (time.perf_counter() - start)


def datatrove_cpu_seconds(python: str, project: Project) -> dict[str, float]:
    """CPU time grants it perfect use of the cores. Its signatures are timed without their clustering."""
    texts_file, tokenizer, cpu = project.folder / "texts.jsonl", project.folder / "tokenizer.json", {}
    tokenizer.write_text(json.dumps(tokenizer_json((project.shards_dir / TOKENIZER_FILE).read_bytes())))
    script = Path(__file__).with_name("peer_datatrove.py")
    for step, size in (("tokenizer", _ENCODED_BYTES), ("filter", _FILTERED_BYTES), ("minhash", _FILTERED_BYTES)):
        texts, _, scale = sample(project, size)
        texts_file.write_text("".join(json.dumps(text) + "\n" for text in texts))
        command = [python, script, step, texts_file, project.folder / "peer", tokenizer]
        cpu[step] = scale * float(subprocess.run(command, check=True, capture_output=True).stdout.split()[-1])
    return cpu


def screening_cpu_seconds(project: Project) -> float:
    """Our detectors and signatures alone."""
    texts, langs, scale = sample(project, BATCH_BYTES)
    column = pa.array(texts, pa.large_string())
    for _ in range(2):  # The first round loads the compiled code.
        start = time.process_time()
        Runner(Batch(pa.table({"lang": langs, "content": column}), limits=project.settings.gate)).screen(DETECTORS)
        fingerprint_tables(column)
    return scale * (time.process_time() - start)
