import pytest
import torch
from safetensors.torch import load_file

from zxell_model.corpus import open_corpus
from zxell_model.findings import CanaryTripped
from zxell_model.launch import launch
from zxell_model.runs import read_log, read_run
from zxell_model.settings import TrainSettings
from zxell_model.train import train

ALONE = TrainSettings(preset="tiny", steps=12, batch_size=5, device="cpu", precision="fp32", eval_every=4)
TWO = ALONE.model_copy(update={"processes": 2})


def stop_at(step):
    def on_log(line):
        if line["step"] >= step:
            raise KeyboardInterrupt

    return on_log


def test_two_processes_finish_a_run_as_one_would(shards, corpus, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train(corpus, ALONE, tmp_path / "two", stop_at(4))
    heard = []
    two, one = launch(shards, corpus, TWO, tmp_path / "two", heard.append), train(corpus, ALONE, tmp_path / "one")
    torch.testing.assert_close(load_file(two.checkpoint), load_file(one.checkpoint), atol=2e-4, rtol=0)
    assert heard == [line for line in read_log(two.folder) if line["step"] > 4]
    for found, wanted in zip(read_log(two.folder), read_log(one.folder), strict=True):
        for key in {"step", "loss", "grad_norm", "all"} & wanted.keys():
            assert found[key] == pytest.approx(wanted[key], rel=1e-3)


def test_stopping_the_launcher_saves_a_checkpoint(shards, corpus, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        launch(shards, corpus, TWO.model_copy(update={"steps": 10**5, "compile": False}), tmp_path / "run", stop_at(10))
    state = read_run(tmp_path / "run")
    assert state.step >= 10
    assert state.checkpoint.is_file()


def test_the_leaders_refusal_reaches_the_caller(tmp_path, write_shards, articles):
    shards = write_shards(tmp_path / "shards", train_000=articles(4), val_000=articles(2, ["ja"]))
    with pytest.raises(CanaryTripped, match="no article in val"):
        launch(shards, open_corpus(shards), TWO, tmp_path / "run", print)
