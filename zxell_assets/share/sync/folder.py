"""A folder of this machine."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from zxell_model.files import sha256_of


@dataclass(frozen=True)
class LocalFolder:
    path: Path

    @contextmanager
    def read(self, name: str, offset: int = 0) -> Iterator[IO[bytes]]:
        with (self.path / name).open("rb") as file:
            file.seek(offset)
            yield file

    def sizes(self) -> dict[str, int]:
        return {file.name: file.stat().st_size for file in self.path.glob("*") if file.is_file()}

    def sha256(self, name: str) -> str:
        return sha256_of(self.path / name)

    def append(self, name: str, chunks: Iterator[bytes]) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        with (self.path / name).open("ab") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())

    def rename(self, name: str, new_name: str) -> None:
        (self.path / name).replace(self.path / new_name)

    def remove(self, names: Sequence[str]) -> None:
        for name in names:
            (self.path / name).unlink(missing_ok=True)
