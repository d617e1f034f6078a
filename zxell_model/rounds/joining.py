"""Lending this machine to a coordinator, for as long as the command runs."""

import asyncio
import logging
import os
import socket
import threading
from pathlib import Path
from typing import Any

from zxell_model.errors import BadInput
from zxell_model.escaping import tell
from zxell_model.rounds.addresses import PAGES_ADDRESS, WITHOUT_PAGES, Address, address_of
from zxell_model.rounds.keys import security_of
from zxell_model.rounds.machine import Machine
from zxell_model.rounds.work import Result, Work

RETRY_SECONDS, ADMISSION_SECONDS = 1, 20
# Set for the processes that a coordinator starts, which must not outlast it even if it is killed.
ENDS_WITH_ITS_INPUT = "ZXELL_ENDS_WITH_ITS_INPUT"

# Work for a coordinator that has died may still be under way when its successor sends more.
_one_at_a_time = threading.Lock()


def join(coordinator: str, key_file: Path | None, machine: Machine, name: str | None = None) -> None:
    """Outlasts a coordinator: it waits for one that is restarted, and for the next run."""
    address, security = address_of(coordinator, key_file), security_of(key_file)
    import dask.distributed

    if os.environ.get(ENDS_WITH_ITS_INPUT):
        threading.Thread(target=lambda: os.read(0, 1) or os._exit(0), daemon=True).start()
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    with dask.config.set(WITHOUT_PAGES):
        asyncio.run(_serve(address, security, machine, name or socket.gethostname()))


async def do(work: Work, dask_worker: Any) -> Result:
    """What the coordinator calls. Dask passes its worker."""

    def alone() -> Result:
        with _one_at_a_time:
            result: Result = dask_worker.machine.do(work)
        return result

    return await asyncio.to_thread(alone)


async def _serve(address: Address, security: Any, machine: Machine, name: str) -> None:
    from distributed import Worker

    while True:
        tell(f"Waiting for a coordinator at {address.host}:{address.port}.")
        while not (own_host := _way_to(address)):
            await asyncio.sleep(RETRY_SECONDS)
        # Dask refuses a name that it still knows, as after a sleep.
        options = {"name": f"{name}#{os.urandom(4).hex()}", "host": own_host, "nthreads": 1, "memory_limit": 0}
        worker = Worker(
            str(address), security=security, dashboard_address=PAGES_ADDRESS, death_timeout=ADMISSION_SECONDS, **options
        )
        worker.machine = machine
        try:
            await worker
        except (OSError, RuntimeError):
            if _way_to(address):
                raise BadInput("The coordinator did not admit this machine. Give --key its train.key_file.") from None
        else:
            tell(f"Joined as {name}.")
            await worker.finished()


def _way_to(address: Address) -> str | None:
    """This machine's address as a coordinator sees it, if one listens. Dask would listen on every interface."""
    try:
        with socket.create_connection((address.host, address.port), RETRY_SECONDS) as probe:
            return str(probe.getsockname()[0])
    except OSError:
        return None
