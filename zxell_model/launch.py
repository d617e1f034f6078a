"""Training as the settings say: in this process, or in several that torchrun starts."""

import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from zxell_model.corpus import Corpus
from zxell_model.errors import BadInput, Blocked, ZxellError
from zxell_model.escaping import tell
from zxell_model.findings import CanaryTripped, read_findings
from zxell_model.interrupts import sigterm_as_exit
from zxell_model.runs import LogLine, RunState, read_log, read_run, run_to_continue
from zxell_model.settings import TrainSettings

MEETING_FILE_VARIABLE = "ZXELL_MEETING_FILE"
POLL_SECONDS = 1
SHOWN_OUTPUT = 3000


class Job(BaseModel, frozen=True):
    """What each process reads. One that fails leaves its exit status and message beside it, in `failure_RANK`."""

    shards_dir: Path
    data_fingerprint: str
    settings: TrainSettings
    folder: Path


def launch(
    shards_dir: Path, corpus: Corpus, settings: TrainSettings, folder: Path, on_log: Callable[[LogLine], None]
) -> RunState | None:
    """Like `train`, through torchrun where several processes are wanted. None on a machine that only takes part."""
    if settings.mode == "rounds" or (settings.processes == 1 and not settings.torchrun_options):
        from zxell_model.train import train

        return train(corpus, settings, folder, on_log)
    earlier = run_to_continue(folder, corpus.index, settings)
    job = Job(shards_dir=shards_dir, data_fingerprint=corpus.index.fingerprint, settings=settings, folder=folder)
    with tempfile.TemporaryDirectory(prefix="zxell-") as name, sigterm_as_exit():
        scratch = Path(name)
        (scratch / "job.json").write_text(job.model_dump_json(), encoding="utf-8")
        with _start_torchrun(settings, scratch) as torchrun:
            try:
                _relay_log(torchrun, folder, earlier.step if earlier else -1, on_log)
            finally:
                torchrun.communicate()  # Closes their input, at which the processes save and stop.
        if torchrun.returncode:
            raise _failure(scratch, folder)
    if run := read_run(folder):
        tell(f"Trained on {', '.join(run.hardware)}.")
    return run


def _start_torchrun(settings: TrainSettings, scratch: Path) -> subprocess.Popen[bytes]:
    options = settings.torchrun_options
    environment = {"OMP_NUM_THREADS": str(max(1, (os.cpu_count() or 1) // settings.processes)), **os.environ}
    if not options:
        # PyTorch's TCP store listens on every interface, so processes on one machine meet through files instead.
        options = ["--rdzv-backend=c10d", f"--rdzv-endpoint={scratch / 'agents'}", "--rdzv-conf=store_type=file"]
        options += ["--local-addr=127.0.0.1"]
        loopback = socket.if_indextoname(1)
        environment |= {"GLOO_SOCKET_IFNAME": loopback, "NCCL_SOCKET_IFNAME": loopback}
        environment |= {"TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1", MEETING_FILE_VARIABLE: str(scratch / "workers")}
    command = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={settings.processes}", *options]
    command += ["-m", "zxell_model.worker", str(scratch / "job.json")]
    with (scratch / "output").open("wb") as output:
        # In a session of its own, Ctrl-C does not reach torchrun, which would allow a save only 30 seconds.
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=output, stderr=output, env=environment, start_new_session=True
        )


def _relay_log(torchrun: subprocess.Popen[bytes], folder: Path, step: int, on_log: Callable[[LogLine], None]) -> None:
    told = (step, True)
    while torchrun.returncode is None:
        with suppress(subprocess.TimeoutExpired):
            torchrun.wait(POLL_SECONDS)
        for line in read_log(folder):
            if (place := (line["step"], "eval" in line)) > told:
                told = place
                on_log(line)


def _failure(scratch: Path, folder: Path) -> ZxellError:
    for path in sorted(scratch.glob("failure_*")):
        status, _, message = path.read_text(encoding="utf-8").partition(" ")
        findings = read_findings(folder)
        if findings and str(tripped := CanaryTripped(findings)) == message:
            return tripped
        return (BadInput if int(status) == BadInput.exit_status else Blocked)(message)
    output = (scratch / "output").read_text(encoding="utf-8", errors="replace")
    start = max(0, output.find("Traceback"))
    return ZxellError(f"torchrun failed:\n{output[start:][:SHOWN_OUTPUT]}")
