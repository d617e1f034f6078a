import math
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import ValidationError

from zxell_model.corpus import open_corpus
from zxell_model.errors import BadInput, Blocked
from zxell_model.runs import read_log, read_run, run_folder
from zxell_model.settings import TrainSettings
from zxell_model.train import train


def tiny(**changes):
    return TrainSettings(**{"preset": "tiny", "steps": 2, "batch_size": 2, "device": "cpu", **changes})


def contents(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.glob("[!.]*")}


@pytest.mark.parametrize("recipe", ["muon", "reference"])
def test_a_short_run_learns_every_language_and_logs_it(corpus, tmp_path, recipe):
    folder, heard = tmp_path / "run", []
    state = train(corpus, tiny(steps=25, batch_size=4, recipe=recipe), folder, heard.append)
    assert (state, heard) == (read_run(folder), read_log(folder))
    assert (state.finished, state.step, state.tokens) == (True, 25, 25 * 4 * 128)
    assert sorted(contents(folder)) == [
        "log.jsonl",
        "model.safetensors",
        "run.json",
        "tokenizer.model",
        "trained_on.u64",
    ]
    assert (folder / "tokenizer.model").read_bytes() == corpus.tokenizer
    assert state.checkpoint.stat().st_mode == (folder / "run.json").stat().st_mode

    steps, evaluations = [line for line in heard if "loss" in line], [line for line in heard if "eval" in line]
    assert [line["step"] for line in steps] == [10, 20, 25]
    assert list(steps[0]) == ["step", "loss", "lr", "grad_norm", "tok_per_s", "elapsed_s"]
    assert [line["step"] for line in evaluations] == [0, 5, 10, 15, 20, 25]
    assert evaluations[-1] == {"step": 25, "eval": "val", **state.perplexities}
    for name in ["all", "en", "de", "fr", "ja"]:
        assert state.perplexities[name] < 0.8 * evaluations[0][name]


def test_all_weighs_the_languages_in_val_by_their_tokens(tmp_path, write_shards, articles):
    val = [("en", [10 + place % 50 for place in range(8999)]), ("ja", [250] * 999)]
    corpus = open_corpus(write_shards(tmp_path, train_000=articles(8, ["en", "ja"]), val_000=val))
    found = train(corpus, tiny(steps=8), tmp_path / "run").perplexities
    assert list(found) == ["all", "en", "ja"]
    assert math.log(found["all"]) == pytest.approx(0.9 * math.log(found["en"]) + 0.1 * math.log(found["ja"]), abs=1e-3)


def test_a_corpus_without_val_trains_unevaluated(tmp_path, write_shards, articles):
    state = train(open_corpus(write_shards(tmp_path, train_000=articles(1), val_000=[])), tiny(), tmp_path / "run")
    assert (state.finished, state.perplexities) == (True, {})


def test_the_default_name_changes_with_what_decides_the_weights(corpus, tmp_path, write_shards, articles):
    other = open_corpus(write_shards(tmp_path / "other", train_000=articles(2))).index
    retokenized = corpus.index.model_copy(update={"tokenizer_sha256": "0" * 64})
    changes = [{}, {"steps": 3}, {"seed": 1}, {"batch_size": 3}, {"recipe": "reference"}, {"learning_rate": 0.1}]
    folders = [run_folder(tmp_path, corpus.index, tiny(**change)) for change in changes]
    folders += [run_folder(tmp_path, index, tiny()) for index in (other, retokenized)]
    assert len(set(folders)) == 8
    assert run_folder(tmp_path, corpus.index, tiny(device="cuda", eval_every=7, micro_batch_size=1)) == folders[0]
    assert run_folder(tmp_path, corpus.index, tiny(name="first")) == tmp_path / "first"


@pytest.mark.parametrize("bad", [{"name": "../out"}, {"name": ""}, {"steps": 0}, {"device": "gpu"}, {"stepz": 1}])
def test_bad_settings_are_refused(bad):
    with pytest.raises(ValidationError):
        tiny(**bad)


def test_a_finished_run_is_never_overwritten(corpus, tmp_path, write_shards, articles):
    folder = tmp_path / "run"
    state = train(corpus, tiny(), folder)
    before = contents(folder)
    assert train(corpus, tiny(), folder) == state
    with pytest.raises(BadInput, match=r"finished run.*steps was 2 and is now 3.*train.name"):
        train(corpus, tiny(steps=3), folder)
    with pytest.raises(BadInput, match="the shards have changed"):
        train(open_corpus(write_shards(tmp_path / "other", train_000=articles(2))), tiny(), folder)
    assert contents(folder) == before


def test_a_folder_with_other_files_is_left_alone(corpus, tmp_path):
    (tmp_path / "log.jsonl").write_text("mine\n")
    with pytest.raises(BadInput, match=r"no run\.json"):
        train(corpus, tiny(), tmp_path)
    assert (tmp_path / "log.jsonl").read_text() == "mine\n"


def test_a_run_can_be_moved_and_its_damage_is_noticed(corpus, tmp_path):
    train(corpus, tiny(), tmp_path / "run")
    state = read_run(shutil.move(tmp_path / "run", tmp_path / "moved"))
    assert train(corpus, tiny(), state.folder) == state
    state.checkpoint.write_bytes(state.checkpoint.read_bytes()[:-4] + b"oops")
    with pytest.raises(Blocked, match="corrupt"):
        train(corpus, tiny(), state.folder)
    state.checkpoint.unlink()
    with pytest.raises(Blocked, match="missing"):
        read_run(state.folder)
    (state.folder / "run.json").write_text("[]")
    with pytest.raises(Blocked, match="damaged"):
        read_run(state.folder)


def test_a_second_trainer_is_kept_out_of_the_folder(corpus, tmp_path):
    def try_to_join(line):
        with pytest.raises(BadInput, match="Another process"):
            train(corpus, tiny(), tmp_path / "run")

    with ThreadPoolExecutor() as thread:  # Training also works off the main thread, where signals cannot be handled.
        assert thread.submit(train, corpus, tiny(), tmp_path / "run", try_to_join).result().finished


def test_a_missing_gpu_is_reported_before_anything_is_written(corpus, tmp_path):
    with pytest.raises(BadInput, match="CUDA devices"):
        train(corpus, tiny(device="cuda:999"), tmp_path / "run")
    assert contents(tmp_path / "run") == {}


def test_a_diverged_run_stops_and_can_be_retried_under_its_name(corpus, tmp_path):
    with pytest.raises(Blocked, match="diverged"):
        train(corpus, tiny(steps=10, eval_every=10, learning_rate=1e20), tmp_path / "run")
    assert not list((tmp_path / "run").glob("*.safetensors"))
    assert train(corpus, tiny(), tmp_path / "run").finished
