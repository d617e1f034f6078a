import signal
import subprocess
import sys
from dataclasses import replace

import pytest

from zxell_model.errors import BadInput, Blocked
from zxell_model.muon import Muon
from zxell_model.presets import PRESETS
from zxell_model.runs import read_log, read_run
from zxell_model.settings import TrainSettings
from zxell_model.train import train

# 14 steps of 4 windows cross into a second epoch.
SETTINGS = TrainSettings(preset="tiny", steps=14, batch_size=4, device="cpu", eval_every=4, eval_windows=1)


class Terminated(BaseException):
    pass


def stop_at(step, kind="eval"):
    def on_log(line):
        if line["step"] == step and kind in line:
            raise Terminated

    return on_log


def outcome(state):
    log = [{**line, "tok_per_s": None, "elapsed_s": None} for line in read_log(state.folder)]
    return state.checkpoint.read_bytes(), log, state.tokens, sorted(path.name for path in state.folder.glob("[!.]*"))


@pytest.mark.parametrize("changes", [{"precision": "bf16"}, {"precision": "fp32", "recipe": "reference"}])
def test_a_resumed_run_equals_an_unbroken_one_bit_for_bit(corpus, tmp_path, changes):
    settings, folder = SETTINGS.model_copy(update=changes), tmp_path / "broken"
    for step, kind in [(0, "eval"), (4, "eval"), (10, "loss"), (14, "eval")]:
        with pytest.raises(Terminated):
            train(corpus, settings, folder, stop_at(step, kind))
        assert (read_run(folder).step, read_run(folder).finished) == (step, False)
    assert outcome(train(corpus, settings, folder)) == outcome(train(corpus, settings, tmp_path / "unbroken"))
    times = [line["elapsed_s"] for line in read_log(folder) if "loss" in line]
    assert times == sorted(times)


@pytest.mark.parametrize(
    ("accident", "raised", "saved_step"),
    [
        (lambda: signal.raise_signal(signal.SIGINT), KeyboardInterrupt, 1),
        (lambda: signal.raise_signal(signal.SIGTERM), SystemExit, 1),
        (lambda: bytearray(2**62), MemoryError, 0),
    ],
)
def test_weights_are_never_saved_half_updated(corpus, tmp_path, monkeypatch, accident, raised, saved_step):
    whole_step = Muon.step
    # A shell starts background jobs with SIGINT ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # A test that has run `zxell run` leaves a handler.
    with monkeypatch.context() as patch, pytest.raises(raised):
        patch.setattr(Muon, "step", lambda self: (whole_step(self), accident()))
        train(corpus, SETTINGS, tmp_path / "run")
    assert signal.signal(signal.SIGINT, inherited) is signal.default_int_handler
    assert read_run(tmp_path / "run").step == saved_step
    assert outcome(train(corpus, SETTINGS, tmp_path / "run")) == outcome(train(corpus, SETTINGS, tmp_path / "unbroken"))


KILLED_RUN = """
import signal, sys, torch
from pathlib import Path
from zxell_model.corpus import open_corpus
from zxell_model.train import TrainSettings, train

torch.set_num_threads(1)
settings = TrainSettings.model_validate_json(sys.argv[3])
die = lambda line: line["step"] == 10 and signal.raise_signal(signal.SIGKILL)
train(open_corpus(Path(sys.argv[1])), settings, Path(sys.argv[2]), die)
"""


def test_a_killed_run_resumes_from_its_last_checkpoint(shards, corpus, tmp_path):
    folder, eager = tmp_path / "run", SETTINGS.model_copy(update={"checkpoint_minutes": 0})
    killed = subprocess.run([sys.executable, "-c", KILLED_RUN, shards, folder, eager.model_dump_json()])
    assert (killed.returncode, read_run(folder).step) == (-signal.SIGKILL, 9)
    with (folder / "log.jsonl").open("a") as log:
        log.write('{"step": 1')
    assert outcome(train(corpus, SETTINGS, folder)) == outcome(train(corpus, SETTINGS, tmp_path / "unbroken"))


def test_a_stopped_run_resumes_only_as_it_was(corpus, tmp_path):
    with pytest.raises(Terminated):
        train(corpus, SETTINGS, tmp_path / "run", stop_at(4))
    with pytest.raises(BadInput, match=r"stopped at step 4 of 14.*seed was 0"):
        train(corpus, SETTINGS.model_copy(update={"seed": 1}), tmp_path / "run")
    checkpoint = read_run(tmp_path / "run").checkpoint
    checkpoint.write_bytes(checkpoint.read_bytes()[:-4] + b"oops")
    with pytest.raises(Blocked, match="corrupt"):
        train(corpus, SETTINGS, tmp_path / "run")


def test_a_run_keeps_its_tied_head_when_it_is_resumed_or_annealed(corpus, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(Terminated):
        patch.setitem(PRESETS, "tiny", replace(PRESETS["tiny"], tied=True))
        train(corpus, SETTINGS, tmp_path / "run", stop_at(4))
    resumed = train(corpus, SETTINGS, tmp_path / "run")
    annealed = train(corpus, SETTINGS.model_copy(update={"init_from": "run"}), tmp_path / "child")
    assert [(run.finished, run.shape.tied) for run in (resumed, annealed)] == [(True, True)] * 2
    assert not train(corpus, SETTINGS, tmp_path / "new").shape.tied
