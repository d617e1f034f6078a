"""A folder on another machine, through the user's own `ssh`: its keys, known hosts and jump hosts all apply."""

import re
import shlex
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import batched
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Self

from zxell_model.errors import BadInput, ZxellError

_HOST = r"(?P<host>(?:\w[\w.-]*@)?(?:\w[\w.-]*|\[[\da-fA-F:]+\]))"
SCP_STYLE = re.compile(rf"{_HOST}:(?P<path>.*)", re.DOTALL)
_URL = re.compile(rf"ssh://{_HOST}(?::(?P<port>\d+))?(?P<path>/.*)", re.DOTALL)
_NO_SUCH_FILE = 44
# Before this, a login script may print what it likes.
_START = b"zxell-answer\n"


@dataclass(frozen=True)
class SshFolder:
    ssh: list[str]
    host: str
    path: str

    @classmethod
    @contextmanager
    def connect(cls, address: str, command: str) -> Iterator[Self]:
        """All commands share one connection, so a password is asked for once."""
        if not (found := (_URL if address.startswith("ssh://") else SCP_STYLE).fullmatch(address)):
            raise BadInput("Write an SSH address as [USER@]HOST:PATH or ssh://[USER@]HOST[:PORT]/PATH.")
        host, path = re.sub(r"[][]", "", found["host"]), re.sub(r"^/?~(/|$)", "", found["path"])
        port = found.groupdict().get("port")
        with TemporaryDirectory(prefix="zxell-") as sockets:
            ssh = [*shlex.split(command), *(["-p", port] if port else []), "-T", "-S", f"{sockets}/ssh"]
            ssh += ["-oControlMaster=auto", "-oControlPersist=60", "-oServerAliveInterval=20"]
            try:
                yield cls(ssh, host, path if path.startswith("/") else f"./{path}")
            finally:
                subprocess.run([*ssh, "-O", "exit", host], capture_output=True, check=False)

    @contextmanager
    def read(self, name: str, offset: int = 0) -> Iterator[IO[bytes]]:
        file = self._quoted(name)
        with self._run(f"[ -f {file} ] || exit {_NO_SUCH_FILE}; tail -c +{offset + 1} {file}") as (_, output):
            yield output

    def sizes(self) -> dict[str, int]:
        listing = "find -L . -maxdepth 1 -type f -exec wc -c {} +"
        lines = self._output(f"[ -e {self._quoted()} ] || exit 0; cd {self._quoted()} && {listing}")
        return {name: int(size) for size, name in re.findall(r"(?m)^ *(\d+) \./(.*)$", lines)}

    def sha256(self, name: str) -> str:
        return self._output(f"sha256sum < {self._quoted(name)}")[:64]

    def append(self, name: str, chunks: Iterator[bytes]) -> None:
        script = f"mkdir -p {self._quoted()} && cat >> {self._quoted(name)}"
        # Where the other side stops reading, its own message says why.
        with self._run(script) as (stream, output), suppress(BrokenPipeError):
            stream.writelines(chunks)
            stream.close()
            output.read()

    def rename(self, name: str, new_name: str) -> None:
        self._output(f"mv -f {self._quoted(name)} {self._quoted(new_name)}")

    def remove(self, names: Sequence[str]) -> None:
        for some in batched(names, 200, strict=False):
            self._output(f"rm -f {' '.join(map(self._quoted, some))}")

    def _quoted(self, name: str = "") -> str:
        return shlex.quote(f"{self.path}/{name}")

    def _output(self, script: str) -> str:
        with self._run(script) as (_, output):
            return output.read().decode(errors="replace")

    @contextmanager
    def _run(self, script: str) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        remote = f"sh -c {shlex.quote(f'echo {_START.decode().strip()}; {script}')}"
        with TemporaryFile() as errors:
            pipe = subprocess.PIPE
            process = subprocess.Popen([*self.ssh, self.host, remote], stdin=pipe, stdout=pipe, stderr=errors)
            assert process.stdin and process.stdout
            try:
                any(line.endswith(_START) for line in process.stdout)
                yield process.stdin, process.stdout
            finally:
                with suppress(BrokenPipeError):
                    process.stdin.close()
                unread = process.stdout.read(1)
                process.stdout.close()
                if unread:
                    process.terminate()
                status = process.wait()
            if status == _NO_SUCH_FILE:
                raise FileNotFoundError(self.path)
            if status and not unread:
                errors.seek(0)
                raise ZxellError(f"ssh {self.host}: {errors.read()[-500:].decode(errors='replace').strip() or status}")
