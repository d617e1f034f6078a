"""The one place where work is spread: over this process, local worker processes, or a Dask cluster."""

import atexit
import gc
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, as_completed
from contextlib import contextmanager
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from zxell_assets.project.folder import Project
from zxell_model.errors import BadInput, ZxellError

# Starting a worker costs as much as processing this much, so smaller jobs stay in this process.
POOL_FROM_BYTES = 16_000_000
# Tasks hold some hundred megabytes each, and their libraries would each start a thread for every core.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1")
# Every task needs the same big buffers. Handing them back to the system in between costs a tenth of the time.
KEEP_MEMORY = {
    "MALLOC_MMAP_THRESHOLD_": str(2**28),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
    "MIMALLOC_PURGE_DELAY": "5000",
    # loky would take those buffers for a leak, and start the worker again.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "4e9",
}
_CLUSTER_PATIENCE_SECONDS = 30


class Task(NamedTuple):
    arguments: tuple[Any, ...]
    size: int
    """Bytes of input, for the progress bar and for choosing where to run."""
    key: object = None
    """All that decides the result, for `run_stored`. None: the result is never reused."""


def run_all[Result](
    project: Project, label: str, function: Callable[..., Result], tasks: Sequence[Task]
) -> list[Result]:
    """Results come in the order of the tasks, whoever ran them."""
    if not tasks:
        return []
    results: dict[int, Result] = {}
    with project.progress(label, sum(task.size for task in tasks)) as advance, _executor(project, tasks) as executor:
        if executor is None:
            for number, task in enumerate(tasks):
                results[number] = function(*task.arguments)
                advance(task.size)
        else:
            largest_first = sorted(enumerate(tasks), key=lambda numbered: -numbered[1].size)
            futures = {executor.submit(function, *task.arguments): number for number, task in largest_first}
            # After an error, closing the executor drops the rest. loky prints tracebacks if any was cancelled.
            for future in as_completed(futures):
                results[futures[future]] = future.result()
                advance(tasks[futures[future]].size)
    return [results[number] for number in range(len(tasks))]


@contextmanager
def _executor(project: Project, tasks: Sequence[Task]) -> Iterator[Executor | None]:
    import loky

    compute = project.settings.compute
    if compute.scheduler:
        with _cluster(compute.scheduler, project.data) as executor:
            yield executor
        return
    workers = compute.workers or loky.cpu_count()
    small = compute.workers is None and sum(task.size for task in tasks) < POOL_FROM_BYTES
    if workers == 1 or len(tasks) == 1 or small:
        yield None
        return
    pool = _pool(workers)
    try:
        yield pool
    except BaseException as error:
        # No worker may go on writing once the store's lock is released.
        pool.shutdown(kill_workers=True)
        if isinstance(error, BrokenExecutor):
            advice = "If memory ran out, lower compute.workers. The next run keeps the finished work."
            raise ZxellError(f"A worker process was killed. {advice}") from None
        raise


def _pool(workers: int) -> Any:
    import loky

    environment = ONE_THREAD | KEEP_MEMORY
    return loky.get_reusable_executor(
        workers, timeout=60, initializer=_follow, initargs=(os.getpid(),), env=environment
    )


def start_workers(project: Project, modules: Sequence[str]) -> None:
    """They import these on the other cores, while this process is still busy with its own start."""
    import loky

    compute = project.settings.compute
    if not compute.scheduler and (workers := compute.workers or loky.cpu_count()) > 1:
        for _ in range(workers):
            _pool(workers).submit(_import, modules)


def _import(modules: Sequence[str]) -> None:
    for name in modules:
        import_module(name)


@contextmanager
def _cluster(scheduler: str, data: Path) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise BadInput('compute.scheduler needs Dask: pip install "zxell[cluster]"') from None
    try:
        client = Client(scheduler, timeout=_CLUSTER_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BadInput(f"compute.scheduler: no Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CLUSTER_PATIENCE_SECONDS)
        except TimeoutError:
            raise BadInput(f"compute.scheduler: the scheduler at {scheduler} has no workers.") from None
        # Functions of the standard library, which a worker without zxell can run too.
        for worker, release in client.run(version, "zxell", on_error="return").items():
            if release != version("zxell"):
                raise BadInput(f"The Dask worker {worker} needs zxell {version('zxell')}, as installed here.")
        for worker, is_there in client.run(os.path.isdir, str(data / "store")).items():
            if not is_there:
                raise BadInput(f"The Dask worker {worker} does not see {data}. Mount the project at that path.")
        try:
            yield client.get_executor(pure=False)
        except (KilledWorker, CancelledError) as error:
            cause = "Several Dask workers died on one task" if isinstance(error, KilledWorker) else "Dask has gone"
            raise ZxellError(f"{cause}. See the cluster's logs. The next run keeps the finished work.") from None


def collect_rarely() -> None:
    """Python would search all that is imported for cycles again and again, and as it exits. That costs seconds."""
    gc.set_threshold(200_000)
    atexit.register(_spare_the_last_collection)


def _spare_the_last_collection() -> None:
    # torch loads triton, which lists on stderr each of its objects that was never collected.
    if "torch" not in sys.modules:
        gc.freeze()


def _follow(parent: int) -> None:
    """Ends a worker whose parent was killed."""
    collect_rarely()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
