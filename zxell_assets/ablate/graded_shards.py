"""A shard folder for the arms that choose their translations: the project's shards, and one more for each grade.

Each grade is a language of its own there, so that an arm is no more than a set of language weights.
"""

import hashlib
from pathlib import Path

import numpy as np

from zxell_assets.project.folder import Project
from zxell_assets.project.translate_settings import STRICTNESS
from zxell_assets.store.manifests import Manifest
from zxell_assets.store.parts import store_of
from zxell_assets.tokens.shards.graded import graded_parts
from zxell_assets.tokens.tokenizer.encoding import encoder_for
from zxell_model.corpus import Corpus, open_corpus
from zxell_model.shard_format import TOKEN, TOKENIZER_FILE, TRANSLATED_SUFFIX, ShardRecord, write_index

GRADE_LABELS = [f"grade{grade}{TRANSLATED_SUFFIX}" for grade in range(len(STRICTNESS))]


def write_graded_shards(project: Project, filtered: Manifest, corpus: Corpus, folder: Path) -> Corpus:
    index, encoder = corpus.index, encoder_for(corpus.tokenizer)
    for name in (TOKENIZER_FILE, *(name for shard in index.shards for name in (shard.tokens_file, shard.langs_file))):
        (folder / name).symlink_to(project.shards_dir / name)
    languages, records = [*index.languages, *GRADE_LABELS], []
    for grade, label in enumerate(GRADE_LABELS):
        path, sha256, documents = folder / f"train_grade{grade}.bin", hashlib.sha256(), 0
        with path.open("wb") as file:
            for part, rows, _ in graded_parts(store_of(project), filtered, grade, grade):
                tokens, counts = encoder.encode(part.read(store_of(project), rows))
                content = np.insert(tokens[: counts.sum()], np.cumsum(counts), encoder.eos).astype(TOKEN).tobytes()
                sha256.update(content)
                documents += len(rows)
                file.write(content)
        if documents:
            labels, size = bytes([languages.index(label)]) * documents, path.stat().st_size // TOKEN.itemsize
            record = ShardRecord(
                name=path.name,
                split="train",
                tokens=size,
                docs=documents,
                sha256=sha256.hexdigest(),
                langs={label: size},
                langs_sha256=hashlib.sha256(labels).hexdigest(),
            )
            (folder / record.langs_file).write_bytes(labels)
            records.append(record)
    write_index(folder, index.model_copy(update={"shards": [*index.shards, *records], "languages": languages}))
    return open_corpus(folder)
