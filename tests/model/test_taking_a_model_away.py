import io
import json
import random

import pytest
import sentencepiece
import torch
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from tokenizers import Tokenizer
from transformers import AutoModelForCausalLM, AutoTokenizer
from typer.testing import CliRunner

from zxell_model.__main__ import app
from zxell_model.checkpoint import load_model
from zxell_model.errors import BadInput
from zxell_model.export import export, texts_that_differ
from zxell_model.presets import PRESETS, Shape
from zxell_model.runs import load_tokenizer
from zxell_model.sampling import continue_text, generate
from zxell_model.settings import TrainSettings
from zxell_model.shard_format import read_index
from zxell_model.tokenizer_json import tokenizer_json
from zxell_model.train import train

SENTENCES = [
    "The council voted 12 to 3 on Monday, and the mayor's plan passed.",
    "Die Bürgermeisterin begrüßte größere Straßen für 1.250 Fahrräder.",
    "L'été dernier, où était le cœur de l’équipe ? À Besançon !",
    "東京都は月曜日、新しいデジタル計画を発表した。「ありがとう」",
]
ODD = [" leading", "trailing ", "two  spaces\n\nand\tlines", "a </s> b <unk> <0x41>", "😀 𠮷", "ＡＢＣ ①"]


@pytest.fixture(params=["tiny", "grouped queries"])
def run(request, corpus, tmp_path, monkeypatch):
    if request.param != "tiny":
        shape = Shape(layers=2, width=48, heads=4, context=300, kv_heads=2, head_width=16, mlp_width=80)
        monkeypatch.setitem(PRESETS, "tiny", shape)
    return train(corpus, TrainSettings(preset="tiny", steps=10, batch_size=2, device="cpu"), tmp_path / "run")


def test_stock_transformers_loads_the_export_with_our_logits_and_ids(run, tmp_path):
    export(run, tmp_path / "out")
    theirs, ours = AutoModelForCausalLM.from_pretrained(tmp_path / "out"), load_model(run)
    tokens = torch.randint(256, (2, run.shape.context), generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(ours(tokens) @ ours.head.T, theirs(tokens).logits, atol=1e-4, rtol=0)
    with torch.autocast("cpu", torch.bfloat16):  # Attention takes another path in bf16.
        assert (ours(tokens) - theirs.model(tokens).last_hidden_state).abs().mean() < 0.02
    assert run.parameters == theirs.num_parameters()
    text = "abcd efgh </s> ijab"
    assert AutoTokenizer.from_pretrained(tmp_path / "out")(text).input_ids == load_tokenizer(run).encode(text)
    with pytest.raises(BadInput, match="not empty"):
        export(run, tmp_path / "out")


@pytest.mark.parametrize(("kind", "rule"), [("bpe", "identity"), ("bpe", "nmt_nfkc"), ("unigram", "identity")])
def test_the_exported_tokenizer_gives_our_ids_in_four_languages(kind, rule):
    rng, model = random.Random(0), io.BytesIO()
    texts = [" ".join(each[rng.randrange(20) :] for each in rng.sample(SENTENCES, 3)) for _ in range(200)]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts[:100]),
        model_writer=model,
        model_type=kind,
        vocab_size=400,
        hard_vocab_limit=False,
        byte_fallback=True,
        split_digits=True,
        normalization_rule_name=rule,
        remove_extra_whitespaces=rule != "identity",
        minloglevel=2,
    )
    ours = sentencepiece.SentencePieceProcessor.from_proto(model.getvalue())
    theirs = Tokenizer.from_str(json.dumps(tokenizer_json(model.getvalue())))
    theirs.encode_special_tokens = True
    for text in texts[100:] + (ODD if kind == "bpe" else []):
        assert theirs.encode(text).ids == ours.encode(text)
        assert theirs.decode(ours.encode(text)) == ours.decode(ours.encode(text))


@pytest.mark.parametrize("fault", ["spaces as suffixes", "unused pieces"])
def test_a_tokenizer_whose_plain_text_would_get_other_ids_is_refused(tokenizer, fault):
    model = ModelProto.FromString(tokenizer)
    if fault == "unused pieces":
        model.pieces[20].type = model.pieces[20].UNUSED
    else:
        model.trainer_spec.treat_whitespace_as_suffix = True
    with pytest.raises(BadInput, match=fault):
        tokenizer_json(model.SerializeToString())


@pytest.mark.parametrize(("rule", "differs"), [("identity", False), ("nmt_nfkc", True)])
def test_the_export_names_the_rare_texts_that_get_other_ids(rule, differs):
    model, options = io.BytesIO(), {"model_type": "bpe", "byte_fallback": True, "vocab_size": 420, "minloglevel": 2}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(SENTENCES), model_writer=model, normalization_rule_name=rule, **options
    )
    differing = texts_that_differ(sentencepiece.SentencePieceProcessor.from_proto(model.getvalue()))
    assert ["ｶﾞ" in text for text in differing] == [True] * differs


def test_sampling_with_the_cache_equals_sampling_without(run):
    model, prompt = load_model(run), [2, 20, 21, 130]
    sampled = list(generate(model, prompt, temperature=10, top_k=2, seed=0))
    assert len(prompt + sampled) == run.shape.context + 1
    logits = (model(torch.tensor([prompt + sampled[:-1]])) @ model.head.T)[0, len(prompt) - 1 :]
    ranks = (logits > logits.gather(1, torch.tensor(sampled)[:, None]) + 1e-4).sum(1)
    assert set(ranks.tolist()) == {0, 1}
    texts = [continue_text(model, load_tokenizer(run), "abc", 20, seed=seed) for seed in (0, 0, 1)]
    assert texts[0] == texts[1] != texts[2]
    with pytest.raises(BadInput, match="The prompt has"):
        continue_text(model, load_tokenizer(run), "abc " * 400)


def test_the_package_alone_works_on_a_folder_from_other_tools(tmp_path, write_shards, articles):
    shards = write_shards(
        tmp_path / "shards", train_000=articles(4), val_000=articles(2, seed=1), test_000=articles(1, seed=2)
    )
    records = [record.model_dump(exclude={"langs_sha256"}) for record in read_index(shards).shards]
    (shards / "shards_index.json").write_text(json.dumps({"shards": records}))
    for name in ("train_000", "test_000"):
        (shards / f"{name}.langs.u8").unlink()

    def command(*words):
        return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout

    for name, steps in [("a", 2), ("b", 10)]:
        changes = ["preset=tiny", f"train.steps={steps}", "batch_size=2", f"name={name}"]
        assert "val perplexity" in command("train", shards, "--runs", tmp_path, *(f"--set={each}" for each in changes))
    a, b = json.loads(command("compare", shards, tmp_path / "a", tmp_path / "b", "--json"))
    assert b["languages"] == json.loads(command("eval", shards, tmp_path / "b", "--json"))["languages"]
    assert b["languages"]["ja"]["bits_per_byte"] < a["languages"]["ja"]["bits_per_byte"]
    assert "unlabelled" in command("eval", shards, tmp_path / "b", "--split", "test")
    assert command("compare", shards, tmp_path / "a", tmp_path / "b").splitlines()[1].split() == ["steps", "2", "10"]
    assert len(command("sample", tmp_path / "b", "abc", "--tokens", 9)) > len("abc\n")
    for wrong, message in [
        ("stepz=2", "stepz: no such setting"),
        ("=", "KEY=VALUE"),
        ("language_weights.ja=2", "lack"),
    ]:
        with pytest.raises(BadInput, match=message):
            command("train", shards, "--runs", tmp_path, "--set", wrong)
