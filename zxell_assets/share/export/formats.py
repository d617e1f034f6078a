"""Each writer fills a folder from a verified corpus, and returns how to point its trainer at that folder."""

import pickle
import struct
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from zxell_model.articles import article_edges
from zxell_model.corpus import Corpus, Shard
from zxell_model.errors import BadInput
from zxell_model.shard_format import SPLITS, TOKEN

_LLMC_MAGIC, _LLMC_VERSION, _LLMC_HEADER_WORDS = 20240520, 1, 256
_MEGATRON_MAGIC, _MEGATRON_VERSION, _MEGATRON_UINT16 = b"MMIDIDX\0\0", 1, 8


def write_nanogpt(corpus: Corpus, folder: Path) -> str:
    for split in SPLITS:
        _write_tokens(folder / f"{split}.bin", corpus.of_split(split))
    (folder / "meta.pkl").write_bytes(pickle.dumps({"vocab_size": corpus.vocab_size}, protocol=4))
    return "Put the folder in nanoGPT's data/, and train with --dataset={name}"


def write_llmc(corpus: Corpus, folder: Path) -> str:
    # Its loader refuses a file without tokens.
    for shard in (shard for shard in corpus.shards if len(shard.tokens)):
        if len(shard.tokens) >= 2**31:
            raise BadInput(f"{shard.record.name} has more tokens than llm.c's header can count. Raise shards.train.")
        header = np.zeros(_LLMC_HEADER_WORDS, "<i4")
        header[:3] = _LLMC_MAGIC, _LLMC_VERSION, len(shard.tokens)
        _write_tokens(folder / shard.record.tokens_file, [shard], header.tobytes())
    return "Train with -i '{path}/train_*.bin' -j '{path}/val_*.bin'"


def write_megatron(corpus: Corpus, folder: Path) -> str:
    """An article is one document of one sequence, with its EOS, as `preprocess_data.py --append-eod` gives."""
    for split in SPLITS:
        if not (shards := [shard for shard in corpus.of_split(split) if len(shard.tokens)]):
            continue
        _write_tokens(folder / f"{split}.bin", shards)
        lengths = np.concatenate([np.diff(article_edges(shard, corpus.index.eos_id)) for shard in shards])
        counts = struct.pack("<QBQQ", _MEGATRON_VERSION, _MEGATRON_UINT16, len(lengths), len(lengths) + 1)
        pointers, documents = (np.cumsum(lengths) - lengths) * TOKEN.itemsize, np.arange(len(lengths) + 1)
        columns = lengths.astype("<i4"), pointers.astype("<i8"), documents.astype("<i8")
        (folder / f"{split}.idx").write_bytes(b"".join([_MEGATRON_MAGIC, counts, *(c.tobytes() for c in columns)]))
    return (
        "Train with --train-data-path {path}/train --valid-data-path {path}/val --test-data-path {path}/test "
        "--tokenizer-type Llama2Tokenizer --tokenizer-model {path}/tokenizer.model"
    )


def _write_tokens(path: Path, shards: Iterable[Shard], header: bytes = b"") -> None:
    with path.open("wb") as file:
        file.write(header)
        file.writelines(shard.tokens.data for shard in shards)


WRITERS: dict[str, Callable[[Corpus, Path], str]] = {
    "nanogpt": write_nanogpt,
    "llm.c": write_llmc,
    "megatron": write_megatron,
}
