"""After any accident, the next run gives the same shards, and what was certified before is still whole.

ZXELL_KILLS=50 gives the long form.
"""

import errno
import itertools
import multiprocessing
import os
import random
import signal
import subprocess
import time
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace

import psutil
import pytest

from tests.projects import ZXELL, Folder, news
from zxell_assets.project.workers import Task, run_all
from zxell_assets.show.status import standings
from zxell_assets.sources.stage import read_sources
from zxell_assets.store.building import materialize
from zxell_model.corpus import open_corpus
from zxell_model.errors import Blocked, ZxellError

KILLS = int(os.environ.get("ZXELL_KILLS", 8))


def counting_writes(at=None, accident=None):
    """Every write ends in an fsync and a rename. The accident comes before the `at`-th of these calls."""
    calls = itertools.count()

    def wrap(real):
        def wrapped(*arguments):
            if next(calls) == at:
                accident()
            return real(*arguments)

        return wrapped

    return calls, {"fsync": wrap(os.fsync), "replace": wrap(os.replace)}


@contextmanager
def patched(functions):
    with pytest.MonkeyPatch.context() as patch:
        for name, function in functions.items():
            patch.setattr(os, name, function)
        yield


def build_until_killed(path, at):
    with patched(counting_writes(at, lambda: os.kill(os.getpid(), signal.SIGKILL))[1]):
        Folder(path).build()


def fill_the_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture(scope="module", params=["first build", "update"])
def case(request, tmp_path_factory, _built):
    """A project with work to do, the shards that it must end with, and seeded moments spread over that work."""
    base = tmp_path_factory.mktemp("faults")
    start = _built.copy(base / "start") if request.param == "update" else Folder.create(base / "start")
    start.write("more", news(10, seed=1, faults=True))
    finished = start.copy(base / "finished")
    calls, functions = counting_writes()
    with patched(functions):
        finished.build()
    stride, rng = (next(calls) - 4) / (KILLS // 2), random.Random(request.param)
    return start, finished.shard_bytes(), [int(stride * (n + rng.random())) for n in range(KILLS // 2)]


def assert_recovers(folder, start, shards):
    """Until the next run, the folder holds the old shards, the new ones, or nothing that training would open."""
    try:
        open_corpus(folder.shards_dir)
    except Blocked:
        assert standings(folder.open())["shard_index"].state != "built"
    else:
        assert folder.shard_bytes() in (start.shard_bytes(), shards)
    folder.build()
    assert folder.shard_bytes() == shards


def test_sigkill_at_seeded_moments(case, tmp_path):
    start, shards, moments = case
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["tests.projects"])
    for moment in moments:
        folder = start.copy(tmp_path / str(moment))
        run = processes.Process(target=build_until_killed, args=(folder.path, moment))
        run.start()
        run.join()
        assert run.exitcode == -signal.SIGKILL
        assert_recovers(folder, start, shards)


def test_a_full_disk(case, tmp_path):
    start, shards, moments = case
    for moment in moments[1::2]:
        folder = start.copy(tmp_path / str(moment))
        # Only the notes on which files were hashed may fail without a word.
        with patched(counting_writes(moment, fill_the_disk)[1]):
            try:
                folder.build()
            except OSError as error:
                assert error.errno == errno.ENOSPC
        assert not [*folder.path.rglob("*.unfinished")]
        assert_recovers(folder, start, shards)


def in_many_files(path):
    folder = Folder.create(path, news()[:20], compute={"workers": 2})
    for first in range(20, 480, 20):
        folder.write(f"part-{first:03}", news()[first : first + 20])
    return folder


def test_a_killed_worker_is_a_clear_failure(tmp_path, _built):
    folder = in_many_files(tmp_path)

    def kill_workers(amount):
        for child in psutil.Process().children():
            with suppress(psutil.NoSuchProcess):
                if any("popen_loky" in word for word in child.cmdline()):
                    child.kill()

    @contextmanager
    def progress(label, total):
        yield kill_workers

    with pytest.raises(ZxellError, match="worker process was killed"):
        materialize(replace(folder.open(), progress=progress), "raw_articles", read_sources)
    folder.build()
    assert folder.shard_bytes() == _built.shard_bytes()


def test_an_error_ends_the_workers_without_a_traceback(tmp_path, caplog):
    project = Folder.create(tmp_path, [], compute={"workers": 2}).open()
    workers = [psutil.Process(pid) for pid in set(run_all(project, "", os.getpid, [Task((), 1)] * 8))]

    def fail_once_the_queue_is_full(amount):
        time.sleep(0.5)
        fill_the_disk()

    failing = replace(project, progress=lambda label, total: nullcontext(fail_once_the_queue_is_full))
    with pytest.raises(OSError, match="No space"):
        run_all(failing, "", time.sleep, [Task((0,), 2), *[Task((3,), 1)] * 200])
    assert not any(worker.is_running() for worker in workers)
    assert not caplog.records


def test_two_runs_at_once_after_one_was_killed_with_its_workers(tmp_path, _built):
    folder = in_many_files(tmp_path)
    command = [ZXELL, "run", "-C", folder.path, "--until", "shard_index"]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as first:
        while first.poll() is None and not (folder.path / "data" / "store" / "text").exists():
            time.sleep(0.02)
        workers = first.children()
        first.kill()
    assert workers
    _, alive = psutil.wait_procs(workers, timeout=10)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)
    runs = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert folder.shard_bytes() == _built.shard_bytes()
