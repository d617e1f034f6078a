"""Training in rounds, with machines that are processes of their own on a real Dask cluster."""

import signal
import sys
from contextlib import ExitStack

import numpy as np
import psutil
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.processes import started, wait_for
from tests.sources.servers import free_port
from zxell_model.errors import BadInput
from zxell_model.model import Decoder
from zxell_model.rounds.keys import make_key
from zxell_model.rounds.machine import Machine
from zxell_model.rounds.merging import SharedWeights, fault_of
from zxell_model.rounds.packing import pack
from zxell_model.rounds.planning import Backlog, Pace, shares_of
from zxell_model.rounds.work import Work, digest_of, set_weights, weights_of
from zxell_model.runs import read_log, read_run
from zxell_model.settings import TrainSettings
from zxell_model.train import train

COMMAND = [sys.executable, "-m", "zxell_model"]
# Its weights turn to NaN in every round.
BROKEN_MACHINE = """
from zxell_model import __main__, learner

def update(self):
    self.model.head.data.fill_(float("nan"))

learner.Learner.update = update
__main__.app()
"""


def test_what_rounding_leaves_out_arrives_later():
    torch.manual_seed(0)
    changes, owed = torch.randn(50, 1000), torch.zeros(1000)
    sent = [pack(change, owed) for change in changes]
    assert sent[0].nbytes < 0.56 * 1000
    assert (sum(each.unpacked() for each in sent) - changes.sum(0)).abs().max() < 0.4


@settings(derandomize=True, max_examples=50)
@given(st.integers(1, 200), st.integers(1, 40), st.randoms(use_true_random=False))
def test_each_window_is_trained_on_once_whatever_comes_back(total, at_once, rng):
    kept, trained = {}, []
    while (backlog := Backlog(total, kept)).done < total:
        handed_out = backlog.first(at_once).tolist()
        returned = rng.sample(handed_out, rng.randint(1, len(handed_out)))
        backlog.remove(np.array(returned))
        trained += returned
        assert backlog.done == len(trained)
    assert sorted(trained) == list(range(total))


def test_work_follows_speed_and_a_link_that_is_too_slow_gets_none():
    assert shares_of(90, [Pace(4, 0), Pace(4, 0), Pace(1, 0)]) == ([40, 40, 10], 10)
    assert shares_of(70, [Pace(4, 0), Pace(6, 5), Pace(9, 11)]) == ([40, 30, 0], 10)


def test_a_delta_far_outside_the_others_is_a_fault():
    assert "50 times" in fault_of(50, [1, 1.2, 0.9, float("nan")])
    assert fault_of(2, [1, 50, 0.9]) is fault_of(50, []) is None


def test_without_a_key_it_listens_on_loopback_alone(corpus, tmp_path):
    with pytest.raises(BadInput, match="needs the project's key"):
        train(corpus, TrainSettings(preset="tiny", mode="rounds", listen="0.0.0.0:0"), tmp_path / "run")


def test_its_own_processes_learn_what_one_machine_does(corpus, tmp_path):
    alone = TrainSettings(preset="tiny", steps=60, batch_size=4, device="cpu", eval_windows=2)
    in_rounds = alone.model_copy(update={"mode": "rounds", "round_steps": 4, "processes": 2})
    single, run = train(corpus, alone, tmp_path / "single"), train(corpus, in_rounds, tmp_path / "run")
    rounds = [line["machines"] for line in read_log(run.folder) if "machines" in line]
    assert sum(machine["windows"] for machines in rounds for machine in machines) == 60 * 4
    assert len(rounds[0]) == 2 and run.hardware == single.hardware
    assert run.perplexities["all"] < 1.2 * single.perplexities["all"] < 10
    assert not [child for child in psutil.Process().children() if "join" in child.cmdline()]


def test_a_run_outlasts_whatever_happens_to_its_machines(shards, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    key, other_key, folder, address = tmp_path / "key", tmp_path / "other", tmp_path / "a", f"127.0.0.1:{free_port()}"
    make_key(key), make_key(other_key)
    values = {"preset": "tiny", "steps": 100_000, "batch_size": 4, "name": "a", "checkpoint_minutes": 0}
    values |= {"mode": "rounds", "round_steps": 5, "processes": 0, "listen": address, "key_file": key}
    coordinator = [*COMMAND, "train", shards, "--runs", tmp_path, *(f"--set={k}={v}" for k, v in values.items())]

    def entries(name):
        machines = (machine for line in read_log(folder) for machine in line.get("machines", []))
        return [machine for machine in machines if machine["name"] == name]

    def goes_on(name):
        before = sum(entry["windows"] for entry in entries(name))
        wait_for(lambda: sum(entry["windows"] for entry in entries(name)) > before + 50, f"{name} to train")

    with ExitStack() as stack:

        def join(name, key=key, command=COMMAND):
            arguments = ["join", address, f"--key={key}", f"--name={name}", "--time-share=0.2", "--set=device=cpu"]
            return stack.enter_context(started([*command, *arguments], tmp_path / f"{name}.log"))

        leader, first = stack.enter_context(started(coordinator, tmp_path / "leader.log")), join("first")
        goes_on("first")
        late, stranger = join("late"), join("stranger", other_key)
        join("broken", command=[sys.executable, "-c", BROKEN_MACHINE])
        goes_on("late")
        assert stranger.wait() == 2 and "did not admit" in (tmp_path / "stranger.log").read_text()
        wait_for(lambda: "It gets no more work" in (tmp_path / "leader.log").read_text(), "the broken one to be barred")
        assert {(each["windows"], each["dropped"]) for each in entries("broken")} == {(0, "its delta is not finite")}
        assert {port.laddr.ip for each in (leader, late) for port in each.net_connections()} == {"127.0.0.1"}

        late.send_signal(signal.SIGSTOP)
        goes_on("first")
        late.send_signal(signal.SIGCONT)
        goes_on("late")
        first.kill()
        goes_on("late")
        leader.kill(), leader.wait()
        stopped_at = read_run(folder).step
        leader = stack.enter_context(started(coordinator, tmp_path / "leader.log"))
        wait_for(lambda: read_run(folder).step > stopped_at + 10, "the run to go on")
        leader.terminate(), leader.wait()

    rounds = [line for line in read_log(folder) if "machines" in line]
    windows = np.cumsum([sum(machine["windows"] for machine in line["machines"]) for line in rounds])
    assert (windows // 4).tolist() == [line["step"] for line in rounds]
    assert rounds[-1]["loss"] < rounds[0]["loss"] / 2 and not entries("stranger")
    assert {each.get("dropped") for each in entries("first")} <= {
        None,
        "its connection broke",
        "it did not answer in time",
    }


def work_on(windows, chosen, steps, seconds, distinct_tokens=256):
    """With the same weights every time, and a vocabulary of 256."""
    model = Decoder(chosen.shape, 256)
    model.initialise(0, residual_std=0.02)
    rows = np.random.default_rng(0).integers(distinct_tokens, size=(windows, 129), dtype=np.uint16)
    update = SharedWeights(weights_of(model), {}).update_from(None)
    return Work(chosen, chosen.shape, 256, update, rows, digest_of(rows), steps, seconds)


def test_after_its_trial_a_machine_compiles_nothing_whatever_its_share():
    chosen = TrainSettings(preset="tiny", mode="rounds", device="cpu", compile=True, micro_batch_size=6)
    machine = Machine({})
    machine.do(work_on(3, chosen, range(1), seconds=None))
    with torch.compiler.set_stance("fail_on_recompile"):
        for share in range(1, 9):
            result = machine.do(work_on(share, chosen, range(1), seconds=60))
            assert result.windows == share and np.isfinite(result.loss)


def test_a_machine_that_joins_late_spares_the_tokens_that_it_has_not_seen():
    chosen = TrainSettings(preset="tiny", mode="rounds", device="cpu", compile=False)
    machine, change = Machine({}), Decoder(chosen.shape, 256)
    for seconds in (None, 60):
        result = machine.do(work_on(6, chosen, range(1000, 1003), seconds, distinct_tokens=8))
    set_weights(change, result.delta.unpacked())
    seen, unseen = change.head[:8].abs().mean(), change.head[8:].abs().mean()
    assert unseen < seen / 2
