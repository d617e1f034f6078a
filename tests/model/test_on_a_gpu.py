"""The CUDA path, held against the CPU's."""

import numpy as np
import pytest
import torch

from zxell_model.checkpoint import load_model
from zxell_model.evaluation import evaluate
from zxell_model.hardware import choose_hardware
from zxell_model.learner import Learner
from zxell_model.loader import Loader
from zxell_model.runs import load_tokenizer
from zxell_model.sampling import continue_text
from zxell_model.settings import TrainSettings
from zxell_model.train import train

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-3), ("bf16", 5e-2)])
@pytest.mark.parametrize("compiled", [False, True])
def test_a_step_has_the_cpus_gradients(corpus, precision, tolerance, compiled):
    def gradients(**chosen):
        settings = TrainSettings(preset="tiny", batch_size=4, recipe="reference", **chosen)
        learner = Learner(settings, corpus.vocab_size, choose_hardware(settings))
        learner.compute_gradients(Loader(corpus, settings).batch(1))
        return torch.cat([weight.grad.flatten().cpu() for weight in learner.model.parameters()])

    wanted = gradients(device="cpu", precision="fp32", compile=False)
    assert (gradients(device="cuda", precision=precision, compile=compiled) - wanted).norm() < tolerance * wanted.norm()


def test_a_step_with_every_shortcut_has_the_cpus_gradients():
    batch = (np.random.default_rng(0).zipf(1.3, (2, 1025)) % 20_000).astype(np.uint16)

    def gradients(device):
        settings = TrainSettings(batch_size=2, precision="fp32", compile=False, device=device)
        learner = Learner(settings, 20_000, choose_hardware(settings))
        learner.compute_gradients(batch)
        return torch.cat([weight.grad.flatten().cpu() for weight in learner.model.parameters()])

    wanted = gradients("cpu")
    assert (gradients("cuda") - wanted).norm() < 1e-3 * wanted.norm()


def test_a_run_stops_resumes_and_is_scored_and_sampled(corpus, tmp_path):
    settings = TrainSettings(preset="tiny", steps=60, batch_size=4, device="cuda")

    def stop(line):
        if line["step"] == 20:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(corpus, settings, tmp_path / "run", stop)
    run = train(corpus, settings, tmp_path / "run")
    assert run.perplexities["all"] < 10 and torch.cuda.get_device_name() in run.hardware[0]
    on_gpu, on_cpu = (evaluate(run, corpus, "val", device).with_all["all"].loss for device in ("cuda", "cpu"))
    assert on_gpu == pytest.approx(on_cpu, abs=0.02)
    assert continue_text(load_model(run, "cuda"), load_tokenizer(run), "abcd", tokens=5, temperature=0)
