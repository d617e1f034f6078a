import pyarrow.parquet as pq
import pytest
import sacrebleu

from tests.projects import Folder
from tests.translate.supplies import bare_project, downloaded, write_documents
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
