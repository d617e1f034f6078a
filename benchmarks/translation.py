"""The translation stage against batched `generate` in transformers, and the default scorer against human labels.

    python benchmarks/translation.py speed parallel-ntrex.parquet [--every 4] [--no-baseline]
    python benchmarks/translation.py scorer quality-mlqe-pe.parquet [--split test20]

Both translators get one thread, the same sentences, greedy decoding and batches sorted by length. Times are CPU time.
"""

import argparse
import os
import tempfile
import time
from functools import partial
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import sacrebleu
from scipy.stats import pearsonr, spearmanr

from zxell_assets.project.folder import Project
from zxell_assets.project.settings import validated
from zxell_assets.store.building import materialize
from zxell_assets.translate.chunking import paragraphs, sentences
from zxell_assets.translate.local_model import prepare
from zxell_assets.translate.pilot import score_documents
from zxell_assets.translate.source import gather_source
from zxell_assets.translate.stage import translate_shards

MODEL = "google-t5/t5-small"
BATCH = 32


def project_in(folder: str, **quality: str) -> Project:
    translate = {"source": "documents.parquet", "model": MODEL, "quality": quality}
    settings = {"sources": [{"path": "none"}], "translate": translate, "compute": {"workers": 1}}
    return Project(Path(folder), validated(settings, "the benchmark"))


def with_zxell(texts: list[str]) -> tuple[list[str], float]:
    """From the source file to the view, loading the model included."""
    with tempfile.TemporaryDirectory() as folder:
        project = project_in(folder)
        pq.write_table(pa.table({"id": range(len(texts)), "text": texts}), project.resolve("documents.parquet"))
        prepare(project, project.settings.translate)  # Downloads and converts, once for all projects.
        start = time.process_time()
        materialize(project, "translation_source", gather_source)
        materialize(project, "translated_documents", partial(translate_shards, wanted=project.settings.shards.names))
        seconds = time.process_time() - start
        with duckdb.connect(project.catalog, read_only=True) as database:
            made = dict(database.sql("SELECT id::INT, text FROM translated_documents").fetchall())
    return [made.get(number, "") for number in range(len(texts))], seconds


def with_transformers(texts: list[str]) -> tuple[list[str], float]:
    """Only tokenizing, generating and decoding are timed."""
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModelForSeq2SeqLM.from_pretrained(MODEL)
    split = [[sentences(line, "en") for line in paragraphs(text)] for text in texts]
    distinct = {sentence for text in split for line in text for sentence in line}
    ordered, made = sorted(distinct, key=lambda sentence: (len(tokenizer.encode(sentence)), sentence)), {}
    start = time.process_time()
    for first in range(0, len(ordered), BATCH):
        batch = ordered[first : first + BATCH]
        inputs = tokenizer(
            [f"translate English to German: {each}" for each in batch], padding=True, return_tensors="pt"
        )
        outputs = model.generate(**inputs, num_beams=1, max_new_tokens=2 * inputs["input_ids"].shape[1] + 10)
        made.update(zip(batch, tokenizer.batch_decode(outputs, skip_special_tokens=True), strict=True))
    seconds = time.process_time() - start
    return ["\n".join(" ".join(made[each] for each in line) for line in text) for text in split], seconds


def speed(arguments: argparse.Namespace) -> None:
    rows = pq.read_table(arguments.file).to_pylist()[:: arguments.every]
    sources, times = [row["en"] for row in rows], []
    print(f"{len(rows)} documents, {sum(len(paragraphs(text)) for text in sources):,} paragraphs")
    for translate in (with_zxell, with_transformers)[: 1 + arguments.baseline]:
        texts, seconds = translate(sources)
        chrf = sacrebleu.corpus_chrf(texts, [[row["de"] for row in rows]]).score
        lost = sum(len(paragraphs(a)) - len(paragraphs(b)) for a, b in zip(sources, texts, strict=True))
        print(f"{translate.__name__}: chrF {chrf:.1f}, {lost} paragraphs lost, {seconds:.1f} s", flush=True)
        times.append(seconds)
    if arguments.baseline:
        print(f"zxell is {times[1] / times[0]:.1f} times as fast")


def scorer(arguments: argparse.Namespace) -> None:
    rows = pq.read_table(arguments.file, filters=[("split", "=", arguments.split)]).to_pylist()
    human = [row["score"] for row in rows]
    with tempfile.TemporaryDirectory() as folder:
        pq.write_table(pq.read_table(arguments.file, filters=[("split", "=", "train")]), f"{folder}/train.parquet")
        for name, quality in (("cosine", {}), ("learnt from train", {"ratings": "train.parquet"})):
            ours = score_documents(project_in(folder, **quality), [(row["src"], row["mt"]) for row in rows])
            print(f"{name}: Pearson {pearsonr(ours, human)[0]:.3f}, Spearman {spearmanr(ours, human)[0]:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["speed", "scorer"])
    parser.add_argument("file", type=Path)
    parser.add_argument("--every", type=int, default=1, help="Take every n-th document.")
    parser.add_argument("--baseline", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--split", default="test20")
    given = parser.parse_args()
    {"speed": speed, "scorer": scorer}[given.what](given)
