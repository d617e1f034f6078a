import pytest

from tests.commands import answer, invoke
from zxell_model.errors import BadInput, Blocked
from zxell_model.shard_format import SPLITS, read_index


def test_the_projection_for_the_size_in_use_is_near_what_the_shards_hold(built):
    shards, index = built.shard_bytes(), read_index(built.shards_dir)
    rows = answer(built, "tokenizers", 1200, 600, "--tokenizer", built.shards_dir / "tokenizer.model")
    small, same, brought = ({row["lang"]: row for row in rows[at : at + 5]} for at in (0, 5, 10))
    for lang in index.languages:
        tokens = sum(index.tokens_by_language(split)[lang] for split in SPLITS)
        assert same[lang]["projected_tokens"] == brought[lang]["projected_tokens"] == pytest.approx(tokens, rel=0.03)
        assert small[lang]["characters_per_token"] < same[lang]["characters_per_token"]
    assert same["all"]["projected_tokens"] == pytest.approx(sum(shard.tokens for shard in index.shards), rel=0.03)
    assert built.shard_bytes() == shards


def test_only_default_sizes_are_dropped_when_the_corpus_cannot_fill_them(built):
    shown = invoke("tokenizers", "-C", built.path, "--set", "tokenizer.vocab_size=750")
    assert ("250 pieces" in shown, "1,000 pieces" in shown) == (False, True)
    for size in (60_000, 70_000):
        with pytest.raises(BadInput, match="pieces"):
            answer(built, "tokenizers", size)


def test_uncertified_articles_are_not_read(built):
    with pytest.raises(Blocked, match="no certificate"):
        answer(built, "tokenizers", "--set", "gate.max_arrows=1")
