"""The Dask scheduler that machines join, and the processes that join it from this one."""

import asyncio
import logging
import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from shlex import quote
from typing import Any

from zxell_model.errors import BadInput
from zxell_model.escaping import tell
from zxell_model.rounds import joining
from zxell_model.rounds.addresses import PAGES_ADDRESS, WITHOUT_PAGES, address_of
from zxell_model.rounds.keys import security_of
from zxell_model.rounds.work import Result, Work
from zxell_model.settings import OWN_SETTINGS, TrainSettings


@dataclass(frozen=True)
class Cluster:
    client: Any
    own_processes: list[subprocess.Popen[bytes]]

    def machines(self) -> dict[str, str]:
        """The address of each that is there now, by a name that is new each time that it joins."""
        workers = list(self.client.cluster.scheduler.workers.values())
        return {str(worker.name): worker.address for worker in workers if worker.status.name == "running"}

    def send(self, address: str, work: Work) -> Future[Result]:
        """Not as a task, which Dask would run again elsewhere if the machine were lost."""
        from distributed.comm import CommClosedError

        async def call() -> Result:
            try:
                result: Result = (await self.client.run(joining.do, work, workers=[address]))[address]
            except CommClosedError:
                raise ConnectionError("its connection broke") from None
            return result

        return asyncio.run_coroutine_threadsafe(call(), self.client.loop.asyncio_loop)


@contextmanager
def open_cluster(settings: TrainSettings) -> Iterator[Cluster]:
    address, security = address_of(settings.listen, settings.key_file), security_of(settings.key_file)
    import dask
    from distributed import Client, LocalCluster

    with ExitStack() as stack:
        stack.enter_context(dask.config.set(WITHOUT_PAGES))
        try:
            local = LocalCluster(
                n_workers=0,
                host=address.host,
                scheduler_port=address.port,
                protocol=address.protocol,
                security=security,
                dashboard_address=PAGES_ADDRESS,
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,
            )
        except (OSError, RuntimeError) as error:
            raise BadInput(f"train.listen: nothing can listen at {settings.listen} ({error}).") from None
        client = stack.enter_context(Client(stack.enter_context(local), security=security, set_as_default=False))
        listening = local.scheduler_address.partition("://")[2]
        key = " --key KEY_FILE" if settings.key_file else ""
        tell(f"Machines join with: python -m zxell_model join {quote(listening)}{key}")
        yield Cluster(client, [stack.enter_context(_joined(listening, settings, n)) for n in range(settings.processes)])


@contextmanager
def _joined(listening: str, settings: TrainSettings, number: int) -> Iterator[subprocess.Popen[bytes]]:
    command = [sys.executable, "-m", "zxell_model", "join", listening, f"--name={socket.gethostname()}-{number}"]
    command += [f"--key={settings.key_file}"] if settings.key_file else []
    own = settings.model_dump(mode="json", include=OWN_SETTINGS, exclude_none=True)
    command += [f"--set={key}={str(value).lower()}" for key, value in own.items()]
    threads = max(1, (os.cpu_count() or 1) // settings.processes)
    environment = {
        "OMP_NUM_THREADS": str(threads),
        **os.environ,
        "LOCAL_RANK": str(number),
        joining.ENDS_WITH_ITS_INPUT: "1",
    }
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=environment, start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()
