import random
import sys
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import roc_auc_score

from tests.projects import news
from tests.translate.supplies import bare_project, comet_stand_in, downloaded, english, go_on, write_documents
from zxell_assets.project.translate_settings import QualitySettings
from zxell_assets.show.report.page import write_report
from zxell_assets.store.manifests import read_manifest
from zxell_assets.store.parts import store_of
from zxell_assets.translate.chunking import sentences
from zxell_assets.translate.features import Features, features_of
from zxell_assets.translate.filtering import thresholds_for
from zxell_assets.translate.pilot import score_documents, stratified_sample
from zxell_assets.translate.proxy import Proxy, examples_of
from zxell_assets.translate.sentence_language import identifier
from zxell_model.errors import BadInput, Blocked


@pytest.fixture
def scored(built, server, tmp_path, monkeypatch):
    documents = [{**each, "desk": f"<b>desk {number % 3}"} for number, each in enumerate(english(70))]
    quality = comet_stand_in(tmp_path, monkeypatch) | {"pilot": 60, "thresholds": [0.45, 0.5, 0.52]}
    built.configure(translate=server.settings | {"source": write_documents(built, documents), "quality": quality})
    return built


def test_the_chosen_split_joins_the_shards_and_the_report_shows_what_it_cost(scored):
    for split, least in (("medium", 0.5), ("strict", 0.52)):
        go_on(scored, "shard_index", f"translate.quality.train_on={split}")
        scores, train = (
            scored.query("SELECT text, score FROM translated_documents JOIN translation_scores USING (id)"),
            set(scored.decoded("train")),
        )
        assert {text in train for text, _ in scores} == {True, False}
        assert all((text in train) == (score >= least) for text, score in scores)
    assert read_manifest(store_of(scored.open()), "quality_proxy").facts["held_out_spearman"] > 0.5
    write_report(scored.open())
    report = scored.open().report.read_text()
    for shown in ("Length ratios", "Untranslated text", "Scores of translations", "Topic coverage", "&lt;b&gt;desk 2"):
        assert shown in report


def test_a_proxy_that_cannot_learn_its_pilot_blocks_filtering(scored, monkeypatch):
    monkeypatch.setenv("COMET_GUESSES", "1")
    with pytest.raises(Blocked, match="proxy_correlation"):
        go_on(scored)
    with pytest.raises(Blocked, match="quality_proxy has no certificate"):
        scored.run(only="filtered_translations")
    assert go_on(scored, "filtered_translations", "translate.quality.pilot=200")["filtered_translations"]


def test_a_broken_comet_environment_is_named(tmp_path):
    project = bare_project(tmp_path, quality={"scorer": "cometkiwi", "comet_python": "missing/python"})
    with pytest.raises(BadInput, match=r"comet_python.*cannot be run"):
        score_documents(project, [("Yes.", "Ja.")])


def test_an_environment_without_comet_stops_the_run_before_anything_is_translated(scored, server):
    with pytest.raises(BadInput, match="setuptools<82"):
        go_on(scored, "translated_documents", f"translate.quality.comet_python={sys.executable}")
    assert not server.requests


def test_the_scorer_learns_what_its_raters_dislike(tmp_path):
    downloaded(tmp_path, QualitySettings().model_name)
    german = [sentence for row in news(40) if row["lang"] == "de" for sentence in sentences(row["content"], "de")][:140]
    pairs = [("A sentence.", text.replace(".", " 123.") if number % 2 else text) for number, text in enumerate(german)]
    rows = [f'"{source}";"{text}";{"0,5" if "123" in text else 90}' for source, text in pairs[:120]]
    (tmp_path / "rated.csv").write_text("\n".join(["Source;Translation;Score", *rows]))
    scores = score_documents(bare_project(tmp_path, quality={"ratings": "rated.csv"}), pairs[120:])
    assert roc_auc_score(["123" not in text for _, text in pairs[120:]], scores) > 0.9


def test_untranslated_text_is_counted_by_sentence_also_with_glotlids_labels(monkeypatch):
    english, german = "The bridge over the river will open in June.", "Die Brücke über den Fluss öffnet erst im Juli."
    labels = {english: ["__label__eng_Latn"], german: ["__label__deu_Latn"]}
    model = SimpleNamespace(predict=lambda lines: ([labels[line] for line in lines], None))
    monkeypatch.setitem(sys.modules, "fasttext", SimpleNamespace(load_model=lambda path: model))
    for path in (None, "stand-in.bin"):
        features = features_of(f"{german} {english} {german}", 130, "en", "de", identifier(path))
        assert (features.untranslated, features.other_language) == (pytest.approx(1 / 3, abs=0.02), 0)


def test_thresholds_are_the_papers_for_comet_and_quantiles_for_other_scorers():
    scores = np.arange(101) / 1000
    assert thresholds_for(QualitySettings(scorer="cometkiwi", comet_python="python"), scores) == [0.5, 0.55, 0.6]
    assert thresholds_for(QualitySettings(), scores) == [0.01, 0.025, 0.05]


def test_the_pilot_draws_on_every_bucket_and_length_ratio():
    chance, buckets = np.random.default_rng(0), np.array(["short"] * 8000 + ["long"] * 1990 + ["overflow"] * 10)
    ratios = chance.random(len(buckets))
    table = pa.table({"bucket": buckets, "length_ratio": ratios, "text_hash": chance.permutation(len(buckets))})
    rows = stratified_sample(table, 200)
    assert len(set(rows)) == 200
    assert (buckets[rows] == "overflow").sum() == 10
    assert 35 <= (buckets[rows] == "long").sum() <= 42
    assert np.ptp(np.histogram(ratios[rows], 5, (0, 1))[0]) <= 10


def test_the_proxy_ranks_damage_that_it_was_not_shown_below_sound_translations(shared_data, tmp_path):
    pairs = [
        (row["en"], row["de"]) for row in pq.read_table(shared_data / "translation/parallel-ntrex.parquet").to_pylist()
    ]

    def measure(source, text):
        return features_of(text, len(source.encode()), "en", "de", identifier(None))

    learnt, unseen = pairs[:80], pairs[80:]
    columns = dict(zip(Features._fields, np.array([measure(*pair) for pair in learnt]).T, strict=True))
    # Scores that say nothing, so that only the damage can be learnt.
    columns["score"] = [random.Random(source).uniform(0.8, 0.9) for source, _ in learnt]
    pilot = pa.table({"source": [pair[0] for pair in learnt], "text": [pair[1] for pair in learnt], **columns})
    proxy = Proxy(examples_of(bare_project(tmp_path), pilot))
    damages = {
        "every other line untranslated": lambda en, de: [
            pair[n % 2] for n, pair in enumerate(zip(en, de, strict=True))
        ],
        "cut short": lambda en, de: de[: len(de) // 2],
        "looping": lambda en, de: de[: len(de) // 2] + [sentences(de[len(de) // 2], "de")[0]] * (len(de) // 2),
    }
    sound = proxy.score(np.array([measure(*pair) for pair in unseen]))
    for name, damage in damages.items():
        spoilt = [measure(en, "\n".join(damage(en.split("\n"), de.split("\n")))) for en, de in unseen]
        scores = np.append(sound, proxy.score(np.array(spoilt)))
        assert roc_auc_score(np.repeat([1, 0], len(unseen)), scores) >= 0.9, name


def test_the_embedding_scorer_prefers_a_whole_translation(tmp_path):
    downloaded(tmp_path, QualitySettings().model_name)
    source = "The bridge over the river opens in June.\nFarmers fear another dry summer this year."
    first, second = (
        "Die Brücke über den Fluss öffnet im Juni.",
        "Bauern fürchten dieses Jahr wieder einen trockenen Sommer.",
    )
    worse = [first, f"{first}\n{source.splitlines()[1]}", f"{first}\nDer Zug nach Köln fällt heute aus.", source]
    whole, *others = score_documents(
        bare_project(tmp_path), [(source, text) for text in (f"{first}\n{second}", *worse)]
    )
    assert whole > 0.85
    assert max(others) < whole - 0.15
