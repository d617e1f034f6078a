"""Training in rounds beside one machine: perplexity at the same tokens, bytes, waiting and speed.

    python -m benchmarks.rounds SHARDS [--seeds 1 2 3] [--only quality]

Three machines are processes with one thread each, held to speeds of 1, 1 and 1/4 by `--time-share`.
"""

import argparse
import os
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from zxell_model.corpus import open_corpus
from zxell_model.evaluation import evaluate
from zxell_model.runs import RunState, open_run, read_log

COMMAND = [sys.executable, "-m", "zxell_model"]
SPEEDS = (1, 1, 0.25)


def run(options: argparse.Namespace, folder: Path, time_shares: list[float], **settings: object) -> RunState:
    """In rounds where there are `time_shares`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    settings = {
        "preset": "tiny",
        "steps": options.steps,
        "batch_size": options.batch_size,
        "name": folder.name,
    } | settings
    settings |= {"compile": "false"} | ({"mode": "rounds", "processes": 0, "listen": address} if time_shares else {})
    quiet = {"env": os.environ | {"OMP_NUM_THREADS": "1"}, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with ExitStack() as stack:
        for number, share in enumerate(time_shares):
            own = [f"--name={number}", f"--time-share={share}", "--set=compile=false"]
            stack.callback(stack.enter_context(subprocess.Popen([*COMMAND, "join", address, *own], **quiet)).kill)
        changes = [f"--set={key}={value}" for key, value in settings.items()]
        subprocess.run([*COMMAND, "train", options.shards, "--runs", folder.parent, *changes], check=True, **quiet)
    return open_run(folder)


def compare_quality(options: argparse.Namespace, scratch: Path) -> None:
    corpus, ratios = open_corpus(options.shards), []
    for seed in options.seeds:
        alone = run(options, scratch / f"alone-{seed}", [], seed=seed)
        shared = run(options, scratch / f"rounds-{seed}", [options.fastest * speed for speed in SPEEDS], seed=seed)
        single, ours = (evaluate(each, corpus, "val").with_all for each in (alone, shared))
        ratios.append({name: ours[name].perplexity / single[name].perplexity - 1 for name in ours})
        print(f"Seed {seed}, perplexity:", *(f"{name} {ratio:+.1%}" for name, ratio in ratios[-1].items()))
        describe(shared)
    print("Mean:", *(f"{name} {fmean(each[name] for each in ratios):+.1%}" for name in ratios[0]))


def describe(state: RunState) -> None:
    rounds = [line["machines"] for line in read_log(state.folder) if "machines" in line]
    entries = [entry for machines in rounds for entry in machines]
    # In a ring, the machines together send each fp32 gradient 2 (n - 1) times.
    all_reduce = state.steps * 2 * (len(SPEEDS) - 1) * 4 * state.parameters
    first_weights = len(SPEEDS) * 4 * state.parameters
    sent = first_weights + sum(entry["bytes"] for entry in entries)
    waited = fmean(entry.get("waited", 1) for entry in entries)
    print(
        f"  {len(rounds)} rounds, 1/{all_reduce / sent:.0f} of an all-reduce's bytes, waited {waited:.1%}", flush=True
    )


def compare_speed(options: argparse.Namespace, scratch: Path) -> None:
    """Over ten rounds, without the start."""
    speeds = []
    for name, shares in (("one", SPEEDS[:1]), ("three", SPEEDS)):
        state = run(options, scratch / name, [options.fastest * speed for speed in shares], steps=12 * 30)
        lines = [line for line in read_log(state.folder) if "machines" in line]
        speeds.append((lines[-2]["step"] - lines[1]["step"]) / (lines[-2]["elapsed_s"] - lines[1]["elapsed_s"]))
    print(f"Three machines are {speeds[1] / speeds[0]:.2f} times as fast as one of the fast ones")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shards", type=Path, help="With about 4,000 pieces.")
    parser.add_argument("--only", choices=["quality", "speed"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--steps", type=int, default=1500)
    parser.add_argument("--batch-size", type=int, default=32)
    parser.add_argument("--fastest", type=float, default=0.5, help="The time share of a fast machine.")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        if options.only != "speed":
            compare_quality(options, Path(scratch))
        if options.only != "quality":
            compare_speed(options, Path(scratch))


if __name__ == "__main__":
    main()
