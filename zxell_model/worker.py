"""One of the processes that torchrun starts."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from zxell_model import team
from zxell_model.corpus import Corpus, open_corpus
from zxell_model.errors import BadInput, Blocked
from zxell_model.hardware import choose_device
from zxell_model.launch import Job
from zxell_model.runs import LogLine, RunState
from zxell_model.settings import TrainSettings
from zxell_model.train import follow, train


def take_part(
    corpus: Corpus, settings: TrainSettings, folder: Path, on_log: Callable[[LogLine], None] | None = None
) -> RunState | None:
    """Only the leader writes to `folder`, and returns the run."""
    if settings.device.startswith("cuda:") and int(os.environ["LOCAL_WORLD_SIZE"]) > 1:
        raise BadInput(f'Several processes cannot share {settings.device}. Set train.device to "cuda".')
    with team.joined(choose_device(settings.device)):
        if team.rank() == 0:
            return train(corpus, settings, folder, on_log)
        # If this process stopped first, the leader's GPU would wait for it forever, and nothing could be saved.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.SIG_IGN)
        follow(corpus, settings)
        return None


def _stop_with_the_launcher() -> None:
    """The input ends when the launcher wants a stop, and also when it is killed."""
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM if os.environ["RANK"] == "0" else signal.SIGKILL)


def main(job_file: Path) -> None:
    job = Job.model_validate_json(job_file.read_bytes())
    if os.environ["LOCAL_RANK"] == "0":
        threading.Thread(target=_stop_with_the_launcher, daemon=True).start()
    try:
        corpus = open_corpus(job.shards_dir)
        if corpus.index.fingerprint != job.data_fingerprint:
            raise Blocked("The shards were rebuilt while training was starting. Start it again.")
        take_part(corpus, job.settings, job.folder)
    except (BadInput, Blocked) as error:
        job_file.with_name(f"failure_{os.environ['RANK']}").write_text(f"{error.exit_status} {error}", encoding="utf-8")
        sys.exit(error.exit_status)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
