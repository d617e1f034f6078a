"""zxell's trainer beside the reference recipe: tokens a second, memory, and tokens and time to the same loss.

    python -m benchmarks.training SHARDS [--device cuda] [--only speed]

Each contender runs in a new process. On a CPU it has one thread, time is CPU time and memory is the process's peak. On
a GPU, time is wall time and memory is the peak of tensors. All read the same windows in the same order.
"""

import argparse
import itertools
import math
import multiprocessing
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.reference import ReferenceModel, ReferenceTrainer
from zxell_model.corpus import Tokens, open_corpus
from zxell_model.evaluation import perplexities, sample_split
from zxell_model.export import qwen3_config
from zxell_model.hardware import Hardware, choose_hardware, reuse_freed_memory
from zxell_model.learner import Learner
from zxell_model.loader import Loader
from zxell_model.presets import PRESETS, Shape
from zxell_model.settings import TrainSettings

REFERENCE, KEEPING, TRANSFORMERS, ZXELL = "reference", "reference, keeping freed memory", "transformers", "zxell"
UNTIMED_STEPS = 2


@dataclass(frozen=True)
class Trial:
    contender: str
    shards: Path
    settings: TrainSettings
    micro_batch_size: int
    """Of all but zxell, which chooses its own."""
    rate: float = 6e-4
    warm_up: float = 0.1


class CompiledQwen3(nn.Module):
    def __init__(self, shape: Shape, vocab_size: int) -> None:
        from transformers import Qwen3Config, Qwen3ForCausalLM

        super().__init__()
        self.model = torch.compile(
            Qwen3ForCausalLM(Qwen3Config(**qwen3_config(replace(shape, tied=True), vocab_size), use_cache=False))
        )

    def loss(self, inputs: Tensor, targets: Tensor) -> Tensor:
        targets = targets.contiguous()
        return self.model(inputs, labels=targets, shift_labels=targets).loss


def prepare(trial: Trial, vocab_size: int, hardware: Hardware) -> tuple[Any, Callable[[int, Tokens], object]]:
    """The model, and a function that takes a step."""
    settings = trial.settings
    if trial.contender in (ZXELL, KEEPING):
        reuse_freed_memory()
    if trial.contender == ZXELL:
        learner = Learner(settings, vocab_size, hardware)
        return learner.model, lambda step, batch: (learner.compute_gradients(batch), learner.update())
    torch.manual_seed(settings.seed)
    kind = CompiledQwen3 if trial.contender == TRANSFORMERS else ReferenceModel
    model = kind(settings.shape, vocab_size).to(hardware.device)
    warm_up = math.ceil(trial.warm_up * settings.steps)
    trainer = ReferenceTrainer(model, settings.steps, trial.rate, warm_up, hardware.dtype == torch.bfloat16)

    def take_step(step: int, batch: Tokens) -> None:
        rows = torch.from_numpy(batch.astype(np.int64)).to(hardware.device, non_blocking=True)
        trainer.take_step(step, rows, trial.micro_batch_size)

    return model, take_step


def clock(hardware: Hardware) -> float:
    if hardware.device.type == "cuda":
        torch.cuda.synchronize(hardware.device)
        return time.perf_counter()
    children = resource.getrusage(resource.RUSAGE_CHILDREN)  # The compiler's time counts.
    return time.process_time() + children.ru_utime + children.ru_stime


def measure(trial: Trial, untimed: int, steps: int, eval_windows: int) -> dict[str, Any]:
    torch.set_num_threads(1)
    corpus, hardware = open_corpus(trial.shards), choose_hardware(trial.settings)
    loader, began = Loader(corpus, trial.settings), clock(hardware)
    model, take_step = prepare(trial, corpus.vocab_size, hardware)
    for step in range(1, steps + 1):
        take_step(step, loader.batch(step))
        began = clock(hardware) if step == untimed else began
    result = {"seconds": clock(hardware) - began, "parameters": sum(map(Tensor.numel, model.parameters()))}
    if hardware.device.type == "cuda":
        result["gigabytes"] = torch.cuda.max_memory_allocated(hardware.device) / 1e9
    else:
        result["gigabytes"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    reuse_freed_memory()
    for split in ("val", "test") if eval_windows else ():
        samples = sample_split(corpus, split, trial.settings.shape.context, eval_windows)
        result[split] = {name: math.log(value) for name, value in perplexities(model, samples, hardware).items()}
    return result


def in_a_new_process(trial: Trial, untimed: int, steps: int, eval_windows: int = 0) -> dict[str, Any]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, trial, untimed, steps, eval_windows).result()


def compare_speed(base: Trial, timed_steps: int) -> None:
    """The first steps of a run of the default length, once compiled."""
    print(f"{'':34}{'parameters':>12}{'tokens/s':>11}{'ratio':>7}{'GB':>7}{'ratio':>7}")
    reference = None
    for contender in (REFERENCE, *([KEEPING] if base.settings.device == "cpu" else []), TRANSFORMERS, ZXELL):
        result = in_a_new_process(replace(base, contender=contender), UNTIMED_STEPS, UNTIMED_STEPS + timed_steps)
        reference = reference or result
        print(
            f"{contender:34}{result['parameters']:12,}"
            f"{timed_steps * base.settings.tokens_per_step / result['seconds']:11,.0f}"
            f"{reference['seconds'] / result['seconds']:7.2f}"
            f"{result['gigabytes']:7.2f}{result['gigabytes'] / reference['gigabytes']:7.2f}",
            flush=True,
        )


def compare_loss(base: Trial, options: argparse.Namespace) -> None:
    """The reference at each rate and warm-up, and zxell's defaults on shares of its tokens. Compiling is timed."""

    def run(label: str, trial: Trial, steps: int) -> dict[str, Any]:
        trial = replace(trial, settings=trial.settings.model_copy(update={"steps": steps}))
        result = in_a_new_process(trial, 0, steps, options.eval_windows)
        print(f"{label}: {steps * trial.settings.tokens_per_step:,} tokens in {result['seconds']:,.0f} s")
        for split in ("val", "test"):
            print(f"  {split:5}loss", *(f"{name} {loss:.3f}" for name, loss in result[split].items()), flush=True)
        return result

    references = [
        run(f"reference, rate {rate}, warm-up {share:.0%}", replace(base, rate=rate, warm_up=share), options.steps)
        for rate, share in itertools.product(options.rates, options.warm_ups)
    ]
    best = min(references, key=lambda result: result["val"]["all"])
    for share in options.shares:
        ours = run(f"zxell, {share:.0%} of them", replace(base, contender=ZXELL), int(share * options.steps))
        worse = [
            f"{split} {name}"
            for split in ("val", "test")
            for name in best[split]
            if ours[split][name] > best[split][name]
        ]
        verdict = f"worse in {', '.join(worse)}" if worse else "no language worse"
        print(f"  {ours['seconds'] / best['seconds']:.1%} of the best reference's time, {verdict}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shards", type=Path)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--only", choices=["speed", "loss"])
    parser.add_argument("--preset", choices=PRESETS, default="S")
    parser.add_argument("--batch-size", type=int, help="4 on a CPU, 32 on a GPU")
    parser.add_argument("--micro-batch-size", type=int, default=8, help="of the others; 8 fits a 12 GB card")
    parser.add_argument("--steps", type=int, help="the reference's: 200 on a CPU, 1,000 on a GPU")
    parser.add_argument("--rates", type=float, nargs="+", default=[6e-4, 1.2e-3, 2.4e-3])
    parser.add_argument("--warm-ups", type=float, nargs="+", default=[0.1, 0.3], help="as shares of the run")
    parser.add_argument("--shares", type=float, nargs="+", default=[0.5], help="of the reference's tokens, for zxell")
    parser.add_argument("--eval-windows", type=int, default=48, help="in each language and split")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    on_cpu = options.device == "cpu"
    options.steps = options.steps or (200 if on_cpu else 1000)
    batch_size = options.batch_size or (4 if on_cpu else 32)
    settings = TrainSettings(preset=options.preset, batch_size=batch_size, device=options.device, seed=options.seed)
    base = Trial(REFERENCE, options.shards, settings, options.micro_batch_size)
    if options.only != "loss":
        compare_speed(base, timed_steps=5 if on_cpu else 50)
    if options.only != "speed":
        compare_loss(base, options)


if __name__ == "__main__":
    main()
