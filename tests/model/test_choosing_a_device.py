"""What is said of a card that cannot be used. No such card is at hand, so PyTorch's answers about it are given."""

import warnings

import pytest
import torch

from zxell_model.errors import BadInput
from zxell_model.hardware import choose_device
from zxell_model.settings import TrainSettings
from zxell_model.train import train


def pascal_card(monkeypatch):
    answers = {"is_available": True, "device_count": 1, "get_device_capability": (6, 1)}
    answers |= {"get_device_name": "NVIDIA GeForce GTX 1050", "get_arch_list": ["sm_75", "sm_90a", "compute_120"]}
    for name, answer in answers.items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, answer=answer: answer)


def old_driver(monkeypatch):
    message = "CUDA initialization: The NVIDIA driver on your system is too old (found version 12020)."
    monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(warnings.warn(message, stacklevel=1)))


@pytest.mark.parametrize(("machine", "cause"), [(pascal_card, "2.14.0"), (old_driver, "driver is too old")])
def test_auto_takes_the_cpu_and_says_why_and_cuda_is_refused(machine, cause, monkeypatch, capsys):
    machine(monkeypatch)
    assert choose_device("auto").type == "cpu"
    assert cause in capsys.readouterr().err
    with pytest.raises(BadInput, match=cause):
        choose_device("cuda")


def test_a_run_prints_and_records_its_device_and_precision(corpus, tmp_path, capsys):
    settings = TrainSettings(preset="tiny", steps=1, batch_size=1, device="cpu", precision="fp32")
    assert train(corpus, settings, tmp_path / "run").hardware == ["the CPU in fp32"]
    assert "the CPU in fp32" in capsys.readouterr().err
