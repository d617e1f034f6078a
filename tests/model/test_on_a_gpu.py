"""The CUDA path, held against the CPU's."""

import numpy as np
import pytest
import torch

from tests.model.steps import gradients_of_a_step
from zxell_model.checkpoint import load_model
from zxell_model.evaluation import evaluate
from zxell_model.runs import load_tokenizer
from zxell_model.sampling import continue_text
from zxell_model.settings import TrainSettings
from zxell_model.train import train

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-3), ("bf16", 5e-2)])
@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("recipe", ["muon", "reference"])
def test_a_step_has_the_cpus_gradients(recipe, precision, tolerance, compiled):
    vocab_size = 20_000  # Large enough to be sampled.
    batch = (np.random.default_rng(0).zipf(1.3, (2, 1025)) % vocab_size).astype(np.uint16)
    wanted = gradients_of_a_step(batch, vocab_size, recipe=recipe, precision="fp32")
    found = gradients_of_a_step(batch, vocab_size, recipe=recipe, device="cuda", precision=precision, compile=compiled)
    assert (found - wanted).norm() < tolerance * wanted.norm()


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
