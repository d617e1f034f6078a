import hashlib
import io
import random

import numpy as np
import pytest
import sentencepiece

from zxell_model.corpus import open_corpus
from zxell_model.files import write_atomically
from zxell_model.shard_format import FIRST_LANGUAGES, TOKEN, TOKENIZER_FILE, ShardIndex, ShardRecord, write_index

VOCAB_SIZE = 256
EOS = 2


@pytest.fixture(scope="session", autouse=True)
def _on_one_thread(one_thread):
    pass


@pytest.fixture(scope="session")
def tokenizer():
    rng = random.Random(0)
    lines = [" ".join("".join(rng.choices("abcdefghij", k=4)) for _ in range(20)) for _ in range(100)]
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_writer=model, vocab_size=VOCAB_SIZE, model_type="bpe", minloglevel=2
    )
    return model.getvalue()


@pytest.fixture(scope="session")
def articles():
    """Makes (language, ids) pairs. A language counts in a circle through 50 ids of its own, which is easy to learn."""

    def make(count, languages=FIRST_LANGUAGES, seed=0):
        rng = np.random.default_rng(seed)
        return [
            (language, 10 + 50 * FIRST_LANGUAGES.index(language) + (rng.integers(50) + np.arange(length)) % 50)
            for language in languages
            for length in rng.integers(40, 200, count)
        ]

    return make


@pytest.fixture(scope="session")
def write_shards(tokenizer):
    """Writes a shard folder from lists of articles, given by the shard's name."""

    def write(folder, **shards):
        records = []
        for stem, content in shards.items():
            tokens = np.array([token for _, ids in content for token in (*ids, EOS)], TOKEN).tobytes()
            labels = bytes(FIRST_LANGUAGES.index(language) for language, _ in content)
            record = ShardRecord(
                name=f"{stem}.bin",
                split=stem.partition("_")[0],
                tokens=len(tokens) // 2,
                docs=len(content),
                sha256=hashlib.sha256(tokens).hexdigest(),
                langs={name: sum(len(ids) + 1 for of, ids in content if of == name) for name in dict(content)},
                langs_sha256=hashlib.sha256(labels).hexdigest(),
            )
            write_atomically(folder / record.tokens_file, tokens)
            write_atomically(folder / record.langs_file, labels)
            records.append(record)
        write_atomically(folder / TOKENIZER_FILE, tokenizer)
        tokenizer_sha256 = hashlib.sha256(tokenizer).hexdigest()
        write_index(folder, ShardIndex(shards=records, vocab_size=VOCAB_SIZE, tokenizer_sha256=tokenizer_sha256))
        return folder

    return write


@pytest.fixture
def shards(tmp_path, write_shards, articles):
    return write_shards(
        tmp_path / "shards", train_000=articles(4), train_001=[], train_002=articles(4, seed=1), val_000=articles(3)
    )


@pytest.fixture
def corpus(shards):
    return open_corpus(shards)
