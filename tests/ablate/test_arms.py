import numpy as np
import pytest

from tests.projects import SETTINGS, Folder, news
from tests.translate.server import serving
from tests.translate.supplies import comet_stand_in, go_on
from zxell_assets.ablate import stage
from zxell_assets.show.report.page import write_report
from zxell_assets.show.status import standings
from zxell_assets.store.building import materialize
from zxell_assets.store.manifests import read_manifest
from zxell_assets.store.parts import store_of
from zxell_model.corpus import open_corpus
from zxell_model.errors import BadInput, Blocked
from zxell_model.evaluation import evaluate
from zxell_model.loader import Loader
from zxell_model.runs import open_run

ARMS = {"even": {}, "no_ja": {"language_weights": {"ja": 0}}}


@pytest.fixture(autouse=True)
def no_report(monkeypatch, one_thread):
    monkeypatch.setattr("zxell_assets.defs.certified_asset.refresh_report", lambda project: None)


def table(folder):
    return read_manifest(store_of(folder.open()), "ablation_table").facts


def test_a_control_takes_as_many_translations_at_random_and_an_arm_can_train_in_rounds(built, tmp_path, monkeypatch):
    given, launch = {}, stage.launch

    def spy(shards, corpus, settings, folder, on_log):
        grades = [shard for shard in corpus.of_split("train") if shard.record.stem in ("train_grade2", "train_grade3")]
        given[folder.name.partition("-")[0]] = settings.mode, [shard.record for shard in grades]
        return launch(shards, corpus, settings.model_copy(update={"mode": "steps"}), folder, on_log)

    monkeypatch.setattr(stage, "launch", spy)
    quality = comet_stand_in(tmp_path, monkeypatch) | {"thresholds": [0.45, 0.5, 0.52]}
    arms = {"best": {"translations": "medium"}, "any": {"translations": "medium", "at_random": True, "mode": "rounds"}}
    with serving() as server:
        translate = server.settings | {"quality": quality, "max_documents": 30}
        built.configure(translate=translate, ablate={"seeds": 1, "arms": arms})
        go_on(built, "ablations")
    (steps, best), (rounds, control) = given["best"], given["any"]
    assert (steps, rounds) == ("steps", "rounds")
    assert [each.docs for each in best] == [each.docs for each in control] and best != control


def test_each_arm_reads_its_own_text_and_as_many_tokens(built, tmp_path, monkeypatch):
    read, launch = {}, stage.launch

    def spy(shards, corpus, settings, folder, on_log):
        loader = Loader(corpus, settings)
        read[folder.name.partition("-")[0]] = loader.rows_from(1, 2 * loader.windows_per_epoch).tobytes()
        return launch(shards, corpus, settings, folder, on_log)

    monkeypatch.setattr(stage, "launch", spy)
    quality = comet_stand_in(tmp_path, monkeypatch) | {"thresholds": [0.45, 0.5, 0.52]}
    with serving() as server:
        built.configure(translate=server.settings | {"quality": quality, "max_documents": 30}, ablate={"seeds": 2})
        go_on(built, "ablation_table")

    def share_read(arm, condition):
        texts = [text for (text,) in built.query(f"SELECT text FROM {condition}")]
        stretches = [np.array(ids[20:70], "<u2") for ids in built.tokenizer().encode(texts)]
        # A window may end within a stretch, but not within both of its halves.
        return np.mean([any(half.tobytes() in read[arm] for half in np.array_split(own, 2)) for own in stretches])

    native = "unique_articles JOIN article_splits USING (id, lang) WHERE lang = '{}' AND split = '{}'"
    scored = "translated_documents JOIN translation_scores USING (id) WHERE score {} 0.5"
    groups = [native.format("de", "train"), scored.format(">="), scored.format("<"), native.format("en", "train")]
    shares = {arm: [round(share_read(arm, group)) for group in groups] for arm in read}
    assert shares == {"native": [1, 0, 0, 0], "all": [1, 1, 1, 0], "filtered": [1, 1, 0, 0]}

    rows, runs = table(built)["ablations"], table(built)["runs"]
    assert [(row["arm"], row["tokens"]) for row in rows] == [(arm, 3 * 2 * 128) for arm in shares]
    corpus = open_corpus(built.shards_dir)
    bits = [
        evaluate(open_run(built.open().runs_dir / run["run"]), corpus, "val").languages["de"].bits_per_byte
        for run in runs[::3]
    ]
    assert rows[0]["bits_per_byte"] == f"{np.mean(bits):.3f} ± {np.std(bits, ddof=1):.3f}"
    write_report(built.open())
    assert "Arms of the ablation" in built.open().report.read_text()


def test_the_table_waits_for_every_partition_and_finished_runs_are_kept(built):
    built.configure(ablate={"arms": ARMS, "seeds": 1})
    materialize(built.open(), "ablations", lambda *given: stage.train_arms(*given, ["no_ja-seed0"]), hold_lock=False)
    (first,) = built.open().runs_dir.glob("*/model.safetensors")
    written = first.stat().st_mtime_ns
    assert standings(built.open())["ablations"].state == "stale"
    with pytest.raises(Blocked, match="even-seed0: not trained yet"):
        built.run(only="ablation_table")
    built.run(only="ablations")
    built.run(only="ablation_table")
    assert first.stat().st_mtime_ns == written
    assert "ja_bits_per_byte" in table(built)["ablations"][0]
    assert not any(go_on(built, "ablation_table").values())


def test_arms_anneal_a_checkpoint_and_answer_tasks_that_stay_out_of_train(built):
    ((asked,),) = built.query("SELECT text FROM unique_articles WHERE lang = 'de' ORDER BY pub_date LIMIT 1")
    (built.path / "arc.csv").write_text(f'question,A,B,answer\n"{asked[:200]}",ja,nein,A\nWer?,ich,du,B\n')
    (built.path / "piqa.jsonl").write_text('{"goal": "Wie?", "sol1": "so", "sol2": "anders", "label": 1}')
    ablate = {"arms": ARMS, "seeds": 1, "init_from": "base", "tasks": {"arc": "arc.csv", "piqa": "piqa.jsonl"}}
    built.configure(ablate=ablate, train=SETTINGS["train"] | {"name": "base"})
    built.run("s_baseline_checkpoint")
    go_on(built, "ablation_table")
    assert asked not in built.decoded("train")
    for run in table(built)["runs"]:
        state = open_run(built.open().runs_dir / run["run"])
        assert state.parent_sha256 == open_run(built.open().runs_dir / "base").checkpoint_sha256
        assert run["mean of tasks %"] == (run["arc %"] + run["piqa %"]) / 2


def test_an_arm_from_other_shards_is_not_scored_on_what_it_trained_on(built, tmp_path):
    tokenizer = {"model": str(built.shards_dir / "tokenizer.model")}
    other = Folder.create(
        tmp_path / "other", news(), tokenizer=tokenizer, split={"val_articles": 1, "test_articles": 1}
    )
    other.run()
    built.configure(ablate={"arms": {"ours": {}, "theirs": {"shards": str(other.shards_dir)}}, "seeds": 1})
    with pytest.raises(Blocked, match="val has no article left"):
        go_on(built, "ablation_table")
    assert built.run(None, "ablate.split=test", only="ablation_table")["ablation_table"]


@pytest.mark.parametrize(
    ("ablate", "message"),
    [
        ({}, "ablate.arms is empty"),
        ({"arms": {"a": {"translations": "all"}}}, r"needs a \[translate\] table"),
        ({"arms": {"a": {"language_weights": {"xx": 2}}}}, "names xx"),
        ({"arms": ARMS, "languages": ["th"]}, "val has none in th"),
    ],
)
def test_an_ablation_that_cannot_work_is_refused_before_training(built, ablate, message):
    built.configure(ablate=ablate)
    with pytest.raises(BadInput, match=message):
        built.run(only="ablations")
    assert not built.open().runs_dir.exists()
