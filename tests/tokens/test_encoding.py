"""SentencePiece itself is the reference, for every kind of model that a user may bring."""

import io
import random
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sentencepiece import SentencePieceNormalizer, SentencePieceProcessor, SentencePieceTrainer
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from tests.projects import news
from zxell_assets.tokens.tokenizer import encoding
from zxell_assets.tokens.tokenizer.encoding import Encoder
from zxell_assets.tokens.tokenizer.merging import LONGEST_WORD
from zxell_assets.tokens.tokenizer.normalising import normalised, rules_of
from zxell_model.errors import BadInput
from zxell_model.tokenizing import SPACE_MARK, encode

IDENTITY = {"normalization_rule_name": "identity", "remove_extra_whitespaces": False}
SYMBOLS = {"user_defined_symbols": ["<sep>", "\n", "ing", "in", "▁of▁the", "ﬁ"], "control_symbols": ["[CLS]"]}
FAST = {
    "ours": {**IDENTITY, "add_dummy_prefix": False},
    "identity with a prefix": {**IDENTITY, "allow_whitespace_only_pieces": True},
    "identity without extra whitespace": {"normalization_rule_name": "identity"},
    "nmt_nfkc": {},
    "case folding across words": {"normalization_rule_name": "nmt_nfkc_cf", "split_by_whitespace": False},
    "symbols": SYMBOLS,
    "identity with symbols": {**IDENTITY, **SYMBOLS},
    "other special pieces": {**IDENTITY, "eos_piece": "the", "unk_piece": "??", "eos_id": 0, "unk_id": 2, "pad_id": 3},
    "whitespace as suffix": {"treat_whitespace_as_suffix": True},
}
SLOW = {
    "unigram": {"model_type": "unigram", "vocab_size": 800, "hard_vocab_limit": False},
    "no byte fallback": {"byte_fallback": False},
}
HOSTILE = [
    *"    \n\n\t\r\0\x1b\x7f\x85\xa0\xad\u2028\u3000\u200b\u200d\u202e\ufeff\ufffd\U0010ffff▁▁",
    *"\u0301\u0308\u3099\ufe0f¨ｶﾞﬁﷺ㍿①ǅİß\u1100\u1161\u11a8각＜﹤＞😀𠮷。、日本aeA1<>/s",
    *("</s>", "<s>", "<unk>", "<pad>", "＜/s＞", "<\u200b/s>", "<0x41>", "<sep>", "[CLS]", " 2 ", " 0 ", "??"),
    *("the", " of the", "ing", "in", "aaaa", "....", "👨‍👩‍👧", "e" + "\u0301" * 9),
]


@cache
def trained(kind):
    lines = [line for row in news()[::6] for line in row["content"].split("\n")]
    lines += ["aaaaaaa ....... <a> </b> s>    x        y"] * 40
    usual, model = {"model_type": "bpe", "vocab_size": 1200, "byte_fallback": True, "split_digits": True}, io.BytesIO()
    options = usual | (FAST | SLOW)[kind]
    SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_writer=model, minloglevel=2, num_threads=1, **options
    )
    return model.getvalue()


@cache
def hostile_texts():
    rng = random.Random(0)
    texts = ["".join(rng.choices(HOSTILE, k=rng.choice((0, 1, 2, 3, 5, 8, 40)))) for _ in range(2500)]
    codes = [*range(0x3400), *range(0xF900, 0x10000), *range(0x1D400, 0x1D800)]
    texts += ["".join(map(chr, rng.choices(codes, k=12))) for _ in range(500)]
    texts += [f" {unit * size}" for unit in ("a", " ", ".", "日本", "\u0301") for size in (*range(40), 301)]
    return [*texts, *(row["content"] for row in news(10))]


def encoded(encoder, texts):
    tokens, counts = encoder.encode(texts)
    assert encoder.eos not in tokens
    return [ids.tolist() for ids in np.split(tokens, np.cumsum(counts))[:-1]]


def disagreements(model, texts, monkeypatch=None):
    encoder = Encoder(model)
    if monkeypatch:
        slowly = encoder._encode_slowly

        def only_for_space_marks(left):
            assert all(SPACE_MARK in text for text in left.to_pylist()), "It left the fast path."
            return slowly(left)

        monkeypatch.setattr(encoder, "_encode_slowly", only_for_space_marks)
    processor = SentencePieceProcessor.from_proto(model)
    expected = [encode(processor, text) if SPACE_MARK in text else processor.encode(text) for text in texts]
    found = encoded(encoder, pa.array(["skipped", *texts], pa.large_string())[1:])
    return [text for text, ours, theirs in zip(texts, found, expected, strict=True) if ours != theirs]


@pytest.mark.parametrize("kind", FAST | SLOW)
def test_hostile_text_gets_sentencepieces_ids_and_no_eos(kind, monkeypatch):
    assert disagreements(trained(kind), hostile_texts(), kind in FAST and monkeypatch) == []


@pytest.mark.parametrize("kind", ["ours", "identity with a prefix", "symbols"])
def test_words_too_long_to_merge_get_sentencepieces_ids_even_unsampled(kind, monkeypatch):
    monkeypatch.setattr(encoding, "_MOST_CHECKED_TOKENS", -1)
    sizes = (*range(LONGEST_WORD - 3, LONGEST_WORD + 4), 100_000)
    texts = [form.format(unit * size) for unit in "a ." for size in sizes for form in ("{}", "the {} end", "short")]
    assert disagreements(trained(kind), texts) == []


def test_more_words_than_are_remembered_get_sentencepieces_ids(monkeypatch):
    rng = np.random.default_rng(0)
    letters = rng.choice(np.frombuffer(b"etaoinsr ", np.uint8), (2000, 1500))
    assert disagreements(trained("ours"), [row.tobytes().decode() for row in letters], monkeypatch) == []


@pytest.mark.parametrize("kind", ["ours", "nmt_nfkc", "symbols"])
def test_real_news_gets_sentencepieces_ids(kind, shared_data, monkeypatch):
    files = sorted((shared_data / "news").glob("*.parquet"))
    batches = [next(pq.ParquetFile(path).iter_batches(60, columns=["content"])) for path in files]
    texts = [text or "" for batch in batches for text in batch["content"].to_pylist()]
    assert disagreements(trained(kind), texts, monkeypatch) == []


@pytest.mark.parametrize("edit", ["tied scores", "unused pieces", "a missing character"])
def test_edited_models_get_sentencepieces_ids_even_unsampled(edit, monkeypatch):
    monkeypatch.setattr(encoding, "_MOST_CHECKED_TOKENS", -1)
    proto = ModelProto.FromString(trained("identity with a prefix"))
    for piece in (piece for piece in proto.pieces if piece.type == piece.NORMAL):
        if edit == "tied scores":
            piece.score = 0
        elif edit == "unused pieces" and len(piece.piece) == 2:
            piece.type = piece.UNUSED
        elif edit == "a missing character" and piece.piece == "e":
            piece.piece = "\ue000"
    assert disagreements(proto.SerializeToString(), hostile_texts()[-60:]) == []


@pytest.mark.parametrize("rule", ["nmt_nfkc", "nfkc_cf", "identity"])
@pytest.mark.parametrize(("prefix", "joining"), [(True, True), (True, False), (False, True), (False, False)])
def test_the_compiled_normaliser_is_sentencepieces(rule, prefix, joining):
    proto, rng = ModelProto.FromString(trained("ours")), random.Random(0)
    spec = SentencePieceNormalizer(rule_name=rule).serialized_normalizer_spec()
    proto.normalizer_spec.ParseFromString(spec)
    proto.normalizer_spec.add_dummy_prefix, proto.normalizer_spec.remove_extra_whitespaces = prefix, joining
    proto.normalizer_spec.escape_whitespaces = True
    parts = [part for part in HOSTILE if "▁" not in part]
    texts = ["".join(rng.choices(parts, k=rng.randrange(12))) for _ in range(3000)] + ["ﷺ" * 100_000]
    reference = SentencePieceProcessor(model_proto=proto.SerializeToString())
    wanted = [reference.normalize(text).replace("▁", " ") for text in texts]
    assert normalised(pa.array(texts), rules_of(proto)).to_pylist() == wanted


def test_a_fast_encoder_that_has_changed_is_overruled(monkeypatch):
    other = encoding.vocabulary_of(ModelProto.FromString(trained("nmt_nfkc")))
    monkeypatch.setattr(encoding, "vocabulary_of", lambda proto: other)
    assert disagreements(trained("ours"), [row["content"] for row in news(10)]) == []


@pytest.mark.parametrize("kind", ["ours", "nmt_nfkc", "unigram"])
@pytest.mark.parametrize("texts", [[], [""], ["", ""]])
def test_nothing_gives_nothing(kind, texts):
    assert encoded(Encoder(trained(kind)), pa.array(texts, pa.large_string())) == [[] for _ in texts]


def test_a_model_whose_eos_is_a_character_of_the_text_still_gives_no_eos():
    proto = ModelProto.FromString(trained("ours"))
    proto.pieces[2].piece = proto.trainer_spec.eos_piece = "§"
    assert disagreements(proto.SerializeToString(), ["see § 5", "§"]) == []


def test_an_eos_that_comes_out_all_the_same_is_refused():
    encoder = Encoder(trained("ours"))
    encoder.eos = encoder.reference.piece_to_id("e")
    with pytest.raises(BadInput, match="EOS"):
        encoder.encode(pa.array(["e"], pa.large_string()))
