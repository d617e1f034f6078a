import hashlib
import io
import math
import random
from dataclasses import replace

import numpy as np
import pytest
import sentencepiece
import torch
from torch.nn import functional as F

from zxell_model.checkpoint import load_model
from zxell_model.corpus import open_corpus
from zxell_model.errors import BadInput, Blocked
from zxell_model.evaluation import evaluate
from zxell_model.runs import load_tokenizer
from zxell_model.settings import TrainSettings
from zxell_model.train import train

SETTINGS = TrainSettings(preset="tiny", steps=8, batch_size=2, device="cpu", eval_windows=1)


def texts(count, seed):
    rng = random.Random(seed)
    return [" ".join("".join(rng.choices("abcdefghij", k=4)) for _ in range(40)) for _ in range(count)]


def test_every_token_of_the_split_is_scored_once(tmp_path, write_shards, articles):
    test = articles(3, ["en", "ja"], seed=5)
    corpus = open_corpus(write_shards(tmp_path, train_000=articles(4), test_000=test[:2], test_001=test[2:]))
    run = train(corpus, SETTINGS, tmp_path / "run")
    scores, model, tokenizer = evaluate(run, corpus, "test", "cpu"), load_model(run), load_tokenizer(run)
    assert list(scores.with_all) == ["en", "ja", "all"]
    for language, score in scores.languages.items():
        own = [ids.tolist() for name, ids in test if name == language]
        stream = torch.tensor([2, *(token for ids in own for token in (*ids, 2))])
        windows = zip(stream[:-1].split(128), stream[1:].split(128), strict=True)
        nats = sum(F.cross_entropy(model(x[None])[0] @ model.head.T, y, reduction="sum").item() for x, y in windows)
        size = sum(len(tokenizer.decode(ids).encode()) for ids in own)
        assert (score.articles, score.tokens, score.bytes) == (3, len(stream) - 1, size)
        assert score.perplexity == pytest.approx(math.exp(nats / score.tokens), rel=0.01)
        assert score.bits_per_byte == pytest.approx(nats / math.log(2) / size, rel=0.003)


def test_articles_that_a_rebuild_moved_out_of_train_are_not_scored(tmp_path, write_shards, articles):
    shuffled = np.random.default_rng(0).permutation  # In order, each would be a near-copy of the others.
    old, new, other = ([(lang, shuffled(ids)) for lang, ids in articles(count, seed=count)] for count in (3, 2, 1))
    first = train(open_corpus(write_shards(tmp_path / "a", train_000=old)), SETTINGS, tmp_path / "first")
    moved = open_corpus(write_shards(tmp_path / "b", train_000=other, val_000=old + new, test_000=old + new + other))
    clean = open_corpus(write_shards(tmp_path / "c", test_000=new + other))
    scores = evaluate(first, moved)
    assert (scores.left_out, scores.languages) == (12, evaluate(first, clean).languages)

    annealed = train(
        moved, SETTINGS.model_copy(update={"init_from": "first", "eval_windows": 9}), tmp_path / "annealed"
    )
    assert evaluate(annealed, moved).left_out == evaluate(first, moved, rivals=(annealed,)).left_out == 16
    unmoved = open_corpus(write_shards(tmp_path / "d", train_000=other, val_000=new))
    same = train(unmoved, SETTINGS.model_copy(update={"init_from": "first", "eval_windows": 9}), tmp_path / "same")
    assert annealed.perplexities == same.perplexities

    (first.folder / "trained_on.u64").write_bytes(b"")
    with pytest.raises(Blocked, match=r"trained_on\.u64"):
        evaluate(first, moved)


@pytest.mark.parametrize("lossless", [True, False])
def test_shards_with_another_tokenizer_are_encoded_again(tmp_path, write_shards, tokenizer, lossless):
    model, seen, unseen = io.BytesIO(), texts(3, seed=1), texts(2, seed=2)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts(50, seed=3)),
        model_writer=model,
        vocab_size=300,
        byte_fallback=True,
        normalization_rule_name="identity" if lossless else "nmt_nfkc",
        remove_extra_whitespaces=False,
        minloglevel=2,
    )

    def encoded(proto, lines):
        return [("en", ids) for ids in sentencepiece.SentencePieceProcessor.from_proto(proto).encode(lines)]

    own = open_corpus(
        write_shards(tmp_path / "a", train_000=encoded(tokenizer, seen), test_000=encoded(tokenizer, unseen))
    )
    run = train(own, SETTINGS, tmp_path / "run")
    rebuilt = open_corpus(write_shards(tmp_path / "b", test_000=encoded(model.getvalue(), seen + unseen)))
    index = rebuilt.index.model_copy(update={"tokenizer_sha256": hashlib.sha256(model.getvalue()).hexdigest()})
    rebuilt = replace(rebuilt, index=index, tokenizer=model.getvalue())
    if lossless:
        assert evaluate(run, rebuilt) == evaluate(run, own).model_copy(update={"left_out": 3})
    else:
        with pytest.raises(BadInput, match="another tokenizer"):
            evaluate(run, rebuilt)
