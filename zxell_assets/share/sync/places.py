"""Where shards can be copied from and to. Each place is one flat folder."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO, Protocol
from urllib.parse import unquote, urlsplit

from zxell_assets.share.sync.folder import LocalFolder
from zxell_assets.share.sync.ssh import SCP_STYLE, SshFolder
from zxell_assets.share.sync.web import WebFolder
from zxell_model.errors import BadInput


class Source(Protocol):
    def read(self, name: str, offset: int = 0) -> AbstractContextManager[IO[bytes]]:
        """Raises FileNotFoundError where there is no such file."""


class Target(Source, Protocol):
    def sizes(self) -> dict[str, int]:
        """Of every file there. A folder that does not exist is empty."""

    def sha256(self, name: str) -> str: ...

    def append(self, name: str, chunks: Iterator[bytes]) -> None:
        """Makes the file and its folder if need be. What arrives before an error either stays or is all dropped."""

    def rename(self, name: str, new_name: str) -> None:
        """Replaces `new_name` in one step."""

    def remove(self, names: Sequence[str]) -> None: ...


def local_path(address: str, here: Path) -> Path | None:
    if address.startswith("file://"):
        return Path(unquote(urlsplit(address).path))
    return None if "://" in address or SCP_STYLE.fullmatch(address) else here / Path(address).expanduser()


@contextmanager
def open_source(address: str, here: Path, ssh: str) -> Iterator[Source]:
    if address.startswith(("http://", "https://")):
        yield WebFolder(address)
    else:
        with open_target(address, here, ssh) as place:
            yield place


@contextmanager
def open_target(address: str, here: Path, ssh: str) -> Iterator[Target]:
    scheme, separator, _ = address.partition("://")
    if path := local_path(address, here):
        yield LocalFolder(path)
    elif scheme == "ssh" or not separator:
        with SshFolder.connect(address, ssh) as folder:
            yield folder
    elif scheme == "s3":
        try:
            from zxell_assets.share.sync.s3 import S3Folder
        except ImportError:
            raise BadInput('s3:// needs boto3: pip install "zxell[sync]"') from None
        with S3Folder.connect(address) as bucket:
            yield bucket
    else:
        raise BadInput(f"Shards cannot be written to {scheme}://. Name a folder, HOST:PATH, ssh://… or s3://….")
