"""Each writer fills a folder from a verified corpus, and returns how to point its trainer at that folder."""

import pickle
import struct
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from zxell_model.articles import article_edges
from zxell_model.corpus import Corpus, Shard
from zxell_model.errors import BadInput
from zxell_model.shard_format import SPLITS, TOKEN, TOKENIZER_JSON

_LLMC_MAGIC, _LLMC_VERSION, _LLMC_HEADER_WORDS = 20240520, 1, 256
# It seeks to a byte offset that is a 32-bit int.
_LLMC_MOST_TOKENS = 10**9
_MEGATRON_INT32 = 4
_MEGATRON_MAGIC, _MEGATRON_VERSION, _MEGATRON_UINT16 = b"MMIDIDX\0\0", 1, 8


def write_nanogpt(corpus: Corpus, folder: Path) -> str:
    _require_16_bits(corpus, "nanoGPT")
    for split in SPLITS:
        _write_tokens(folder / f"{split}.bin", corpus.of_split(split))
    (folder / "meta.pkl").write_bytes(pickle.dumps({"vocab_size": corpus.vocab_size}, protocol=4))
    return "Put the folder in nanoGPT's data/, and train with --dataset={name}"


def write_llmc(corpus: Corpus, folder: Path) -> str:
    _require_16_bits(corpus, "llm.c")
    for shard in corpus.shards:
        # Its loader refuses a file without tokens, so an empty shard gives none.
        for number, start in enumerate(range(0, len(shard.tokens), _LLMC_MOST_TOKENS)):
            tokens, header = shard.tokens[start : start + _LLMC_MOST_TOKENS], np.zeros(_LLMC_HEADER_WORDS, "<i4")
            header[:3] = _LLMC_MAGIC, _LLMC_VERSION, len(tokens)
            name = f"{shard.record.stem}{f'_{number}' if number else ''}.bin"
            _write_tokens(folder / name, [replace(shard, tokens=tokens)], header.tobytes())
    return "Train with -i '{path}/train_*.bin' -j '{path}/val_*.bin'"


def _require_16_bits(corpus: Corpus, trainer: str) -> None:
    if corpus.index.token_type != TOKEN:
        raise BadInput(
            f"{trainer} reads 16-bit ids, and this tokenizer has {corpus.vocab_size:,} pieces. Use megatron."
        )


def write_megatron(corpus: Corpus, folder: Path) -> str:
    """An article is one document of one sequence, with its EOS, as `preprocess_data.py --append-eod` gives."""
    dtype, is_json = corpus.index.token_type, corpus.index.tokenizer_file == TOKENIZER_JSON
    for split in SPLITS:
        if not (shards := [shard for shard in corpus.of_split(split) if len(shard.tokens)]):
            continue
        _write_tokens(folder / f"{split}.bin", shards)
        lengths = np.concatenate([np.diff(article_edges(shard, corpus.index.eos_id)) for shard in shards])
        counts = struct.pack(
            "<QBQQ",
            _MEGATRON_VERSION,
            _MEGATRON_UINT16 if dtype == TOKEN else _MEGATRON_INT32,
            len(lengths),
            len(lengths) + 1,
        )
        pointers, documents = (np.cumsum(lengths) - lengths) * dtype.itemsize, np.arange(len(lengths) + 1)
        columns = lengths.astype("<i4"), pointers.astype("<i8"), documents.astype("<i8")
        (folder / f"{split}.idx").write_bytes(b"".join([_MEGATRON_MAGIC, counts, *(c.tobytes() for c in columns)]))
    tokenizer = (
        "HuggingFaceTokenizer --tokenizer-model {path}"
        if is_json
        else "Llama2Tokenizer --tokenizer-model {path}/tokenizer.model"
    )
    paths = "--train-data-path {path}/train --valid-data-path {path}/val --test-data-path {path}/test"
    return f"Train with {paths} --tokenizer-type {tokenizer}"


def _write_tokens(path: Path, shards: Iterable[Shard], header: bytes = b"") -> None:
    with path.open("wb") as file:
        file.write(header)
        file.writelines(shard.tokens.data for shard in shards)


WRITERS: dict[str, Callable[[Corpus, Path], str]] = {
    "nanogpt": write_nanogpt,
    "llm.c": write_llmc,
    "megatron": write_megatron,
}
