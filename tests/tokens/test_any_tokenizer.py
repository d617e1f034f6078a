"""A tokenizer.json, with 16-bit or 32-bit ids, from the shards to an exported model."""

import json

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from tests.commands import invoke
from tests.projects import Folder, news
from zxell_assets.corpus.certified import certified_articles
from zxell_assets.store.certificates import certified
from zxell_model.checkpoint import load_model
from zxell_model.corpus import open_corpus
from zxell_model.runs import open_run

END = "<|endoftext|>"


def byte_level(texts, fillers):
    """Unused pieces come first, so that every id in use is above their number."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    trainer = trainers.BpeTrainer(vocab_size=1500, initial_alphabet=pre_tokenizers.ByteLevel.alphabet())
    tokenizer.train_from_iterator(texts, trainer)
    model = json.loads(tokenizer.to_str())["model"]
    pieces = [*(f"unused{number}" for number in range(fillers)), *model["vocab"]]
    tokenizer.model = models.BPE(
        {piece: number for number, piece in enumerate(pieces)}, list(map(tuple, model["merges"]))
    )
    tokenizer.add_special_tokens([END])
    return tokenizer


@pytest.mark.parametrize(("fillers", "dtype"), [(0, np.uint16), (66_000, np.uint32)])
def test_every_id_is_the_librarys_and_the_export_has_our_logits(tmp_path, fillers, dtype):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    rows = news()
    rows[0]["content"] += f" The file ended in {END} and nothing else."
    folder = Folder.create(tmp_path / "project", rows, tokenizer={"model": "tokenizer.json"})
    tokenizer = byte_level([row["content"] for row in rows], fillers)
    tokenizer.save(str(folder.path / "tokenizer.json"))
    folder.build()
    corpus, tokenizer.encode_special_tokens = open_corpus(folder.shards_dir), True
    tokens = np.concatenate([shard.tokens for shard in corpus.shards])
    found = [
        ids[:-1].tolist() for ids in np.split(tokens, np.flatnonzero(tokens == tokenizer.token_to_id(END)) + 1)[:-1]
    ]
    project = folder.open()
    texts = certified_articles(project, certified(project, "split_boundaries"), None).read_all()["text"].to_pylist()
    assert tokens.dtype == dtype and any(END in text for text in texts)
    assert sorted(found) == sorted(each.ids for each in tokenizer.encode_batch(texts, add_special_tokens=False))
    assert invoke("peek", "-C", folder.path).strip()

    run = open_run(folder.train("train.eval_windows=1"))
    invoke("export", tmp_path / "model", "-C", folder.path)
    ids = torch.tensor([AutoTokenizer.from_pretrained(tmp_path / "model")(texts[0])["input_ids"][:50]])
    assert ids[0].tolist() == tokenizer.encode(texts[0]).ids[:50]
    ours = load_model(run)
    theirs = AutoModelForCausalLM.from_pretrained(tmp_path / "model")
    torch.testing.assert_close(theirs(ids).logits, ours(ids) @ ours.head.T, atol=1e-4, rtol=0)
