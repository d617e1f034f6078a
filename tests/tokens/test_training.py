import random
import re

import numpy as np
import pytest

from tests.projects import Folder, news
from zxell_assets.store.articles import Articles
from zxell_assets.store.certificates import certified
from zxell_assets.store.parts import store_of
from zxell_assets.tokens.tokenizer.training import balanced_sample
from zxell_model.errors import BadInput


def model(folder):
    return (folder.shards_dir / "tokenizer.model").read_bytes()


def test_it_is_lossless_and_splits_digits(built):
    tokenizer = built.tokenizer()
    for text in ("Zeile eins\nZeile zwei", "ｶﾞﬁ① 😀 𠮷野家", "a  b"):
        assert tokenizer.decode(tokenizer.encode(text)) == text
    assert tokenizer.encode("2024", out_type=str) == list("2024")
    assert (tokenizer.get_piece_size(), tokenizer.eos_id()) == (1200, 2)


def test_it_stays_frozen_until_asked_or_its_settings_change(built):
    first = model(built)
    built.write("more", news(40, seed=1))
    built.build()
    assert model(built) == first
    built.build(retrain=True)
    assert model(built) != first
    assert built.encoded("val") == built.tokenizer().encode(built.decoded("val"))
    built.build("shard_index", "tokenizer.vocab_size=1100")
    assert built.tokenizer().get_piece_size() == 1100


def test_held_out_text_teaches_it_nothing(tmp_path):
    rows = sorted(news()[:120], key=lambda row: row["pub_date"])
    for row in rows[-12:]:
        row["content"] = row["content"].replace(" the ", " the жжщ ")
    folder = Folder.create(tmp_path, rows, tokenizer={"vocab_size": 600})
    folder.build("tokenizer")
    assert folder.tokenizer().piece_to_id("ж") == folder.tokenizer().unk_id()


def test_the_sample_is_balanced_and_a_small_language_leaves_its_share_to_the_others(built):
    project = built.open()
    articles = Articles(store_of(project), certified(project, "split_boundaries"))
    train = (articles["split"] == 0) & (~articles.langs.among(["ja"]) | (np.arange(len(articles)) % 20 == 0))
    rows = balanced_sample(articles, train, 300_000)
    *large, small = np.bincount(articles.langs.codes[rows], articles["bytes"][rows])
    assert small == articles["bytes"][train & articles.langs.among(["ja"])].sum()
    assert all(size == pytest.approx((300_000 - small) / 3, rel=0.1) for size in large)


def test_a_corpus_too_small_for_the_vocabulary_is_told_a_size_that_works(tmp_path):
    folder = Folder.create(tmp_path, news(25), tokenizer={})
    with pytest.raises(BadInput, match="48,000") as refusal:
        folder.build("tokenizer")
    folder.build("tokenizer", "tokenizer.vocab_size=" + re.search(r"vocab_size = (\d+)", str(refusal.value))[1])


def test_a_vocabulary_beyond_16_bits_is_refused(built):
    with pytest.raises(BadInput, match="65536"):
        built.open("tokenizer.vocab_size=70000")


def test_it_learns_from_very_long_lines_with_a_nul(tmp_path):
    rng = random.Random(0)
    sentences = [line for row in news() if row["lang"] == "ja" for line in row["content"].split("\n")]
    rows = [{"id": n, "lang": "ja", "content": "\0".join(rng.sample(sentences, 40 if n else 400))} for n in range(3)]
    assert len(rows[0]["content"].encode()) > 65_535
    folder = Folder.create(tmp_path, rows, tokenizer={"vocab_size": 1500})
    folder.build()
    assert sum(map(len, folder.encoded())) < 0.7 * sum(map(len, folder.decoded()))
