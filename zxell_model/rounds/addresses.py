"""Where a coordinator listens. Whoever can reach Dask can run code through it, so only a key opens it to a network."""

from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple

from zxell_model.errors import BadInput

# Dask serves status pages, without a login, even where its dashboard is off.
WITHOUT_PAGES: dict[str, list[str]] = {"distributed.scheduler.http.routes": [], "distributed.worker.http.routes": []}
PAGES_ADDRESS = "127.0.0.1:0"


class Address(NamedTuple):
    protocol: str
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.protocol}://{self.host}:{self.port}"


def address_of(text: str, key_file: str | Path | None) -> Address:
    host, _, port = text.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16) or "/" in host:
        raise BadInput(f'"{text}" is no address. Write HOST:PORT, such as 192.168.1.10:8786.')
    if key_file is None and not _is_loopback(host):
        raise BadInput(
            f"{text} is beyond this machine, which needs the project's key. Make it with `python -m zxell_model key "
            "FILE`, name it in train.key_file, and give each machine a copy for `join --key FILE`."
        )
    return Address("tls" if key_file else "tcp", host, int(port))


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
