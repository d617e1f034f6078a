import json

import pyarrow.parquet as pq
import pytest
import sacrebleu
import sentencepiece

from tests.projects import Folder
from tests.translate.supplies import bare_project, downloaded, write_documents
from zxell_assets.translate import hub
from zxell_assets.translate.local_model import LocalTranslator, prepare
from zxell_assets.translate.translator import Reply, Request
from zxell_model.errors import BadInput

T5 = "google-t5/t5-small"


@pytest.fixture(scope="module")
def t5(tmp_path_factory):
    path = tmp_path_factory.mktemp("t5")
    downloaded(path, T5)
    project = bare_project(path, model=T5)
    return LocalTranslator(prepare(project, project.settings.translate), project.settings.translate)


def test_real_news_is_translated_well_and_keeps_its_paragraphs(t5, shared_data, tmp_path):
    rows, folder = pq.read_table(shared_data / "translation/parallel-ntrex.parquet").to_pylist()[::25], Folder(tmp_path)
    source = write_documents(folder, [{"id": row["doc_id"], "text": row["en"]} for row in rows])
    folder.configure(translate={"source": source, "model": T5}, compute={"workers": 1})
    folder.run("translated_documents")
    made = dict(folder.query("SELECT id, text FROM translated_documents"))
    texts = [made[row["doc_id"]] for row in rows]
    assert [text.count("\n") for text in texts] == [row["en"].count("\n") for row in rows]
    assert sacrebleu.corpus_chrf(texts, [[row["de"] for row in rows]]).score >= 50


def test_characters_that_the_vocabulary_lacks_are_put_back(t5):
    sources = ["Austria said changes are public.", "The doctors in Egypt buy oil {x} from Łódź.", "Özil is here."]
    text = " ".join(reply.text for reply in t5.translate([Request(source, "", 60) for source in sources]))
    for word in ("Österreich", "Änderungen", "Ärzte", "Ägypten", "{x}", "Łódź", "Özil"):
        assert word in text


def test_each_sentence_of_a_batch_has_its_own_limit(t5):
    source = "The bridge over the river opens in June."
    cut, whole = t5.translate([Request(source, "", 4), Request(source, "", 40)])
    assert cut == Reply("", "hit_limit")
    assert "Juni" in whole.text


def test_a_pair_that_the_model_does_not_know_is_refused(t5, tmp_path):
    project = bare_project(tmp_path, model=T5, target_lang="ja")
    with pytest.raises(BadInput, match="no task translation_en_to_ja"):
        prepare(project, project.settings.translate)


@pytest.mark.filterwarnings("ignore:Recommended")
def test_a_marian_model_gives_what_it_was_taught(tmp_path, monkeypatch, one_thread):
    """OPUS-MT's layout, with a SentencePiece model for each side and one vocabulary for both."""
    import torch
    from transformers import MarianConfig, MarianMTModel, MarianTokenizer

    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "cache"))
    taught = {"The bridge opens in June.": "Die Brücke öffnet im Juni.", "It rains.": "Es regnet."}
    folder, pieces = tmp_path / "opus", ["</s>", "<unk>"]
    folder.mkdir()
    for name, lines in (("source.spm", taught.keys()), ("target.spm", taught.values())):
        with (folder / name).open("wb") as file:
            options = {"vocab_size": 40, "model_type": "bpe", "minloglevel": 2}
            sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(lines), model_writer=file, **options)
        pieces += sentencepiece.SentencePieceProcessor(str(folder / name)).id_to_piece(list(range(3, 40)))
    vocabulary = {piece: number for number, piece in enumerate(dict.fromkeys([*pieces, "<pad>"]))}
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    tokenizer = MarianTokenizer(*(str(folder / name) for name in ("source.spm", "target.spm", "vocab.json")))
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 64}
    sizes = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    ids = {"pad_token_id": len(vocabulary) - 1, "decoder_start_token_id": len(vocabulary) - 1}
    torch.manual_seed(0)
    model = MarianMTModel(MarianConfig(vocab_size=len(vocabulary), d_model=32, scale_embedding=True, **sizes, **ids))
    batch = tokenizer(list(taught), text_target=list(taught.values()), padding=True, return_tensors="pt")
    batch["labels"][batch["labels"] == ids["pad_token_id"]] = -100
    # Long enough for the lesson to survive int8, which is coarser on processors without VNNI.
    optimiser = torch.optim.Adam(model.parameters(), 0.003)
    for _ in range(400):
        optimiser.zero_grad()
        model(**batch).loss.backward()
        model.get_input_embeddings().weight.grad[-1] = 0  # Marian starts from a zero vector.
        optimiser.step()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)

    project = bare_project(tmp_path, model="opus")
    translator = LocalTranslator(prepare(project, project.settings.translate), project.settings.translate)
    assert translator.translate([Request(text, "", 40) for text in taught]) == list(map(Reply, taught.values()))


def test_a_gpu_without_cublas_12_is_not_taken(monkeypatch, capsys):
    monkeypatch.setattr("ctranslate2.get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(hub, "_CUBLAS", "libcublas.so.missing")
    assert hub.device_for("auto") == "cpu" and "nvidia-cublas-cu12" in capsys.readouterr().err
    with pytest.raises(BadInput, match="nvidia-cublas-cu12"):
        hub.device_for("cuda")


def test_a_model_of_several_targets_gets_its_tag_or_is_refused(tmp_path, monkeypatch):
    for name in ("source.spm", "target.spm"):
        (tmp_path / name).touch()
    (tmp_path / "config.json").write_text('{"model_type": "marian", "is_encoder_decoder": true}')
    (tmp_path / "vocab.json").write_text('{">>deu<<": 0, ">>cmn_Hans<<": 1, ">>cmn_Hant<<": 2, "a": 3}')
    monkeypatch.setattr(hub, "converted", lambda folder, key: folder)

    def prefix(**chosen):
        project = bare_project(tmp_path, model=str(tmp_path), **chosen)
        return prepare(project, project.settings.translate).prefix

    assert (prefix(), prefix(target_lang="zh", prefix=">>cmn_Hant<<")) == (">>deu<<", ">>cmn_Hant<<")
    for chosen in ({"target_lang": "zh"}, {"prefix": ">>fra<<"}):
        with pytest.raises(BadInput, match=">>cmn_Hans<< >>cmn_Hant<<"):
            prefix(**chosen)
