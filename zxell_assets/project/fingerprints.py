"""Hashes of whatever decides a result."""

import hashlib
import json
import unicodedata
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from pydantic_core import to_jsonable_python

from zxell_assets.project.folder import Project
from zxell_model.errors import BadInput
from zxell_model.files import sha256_of


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(to_jsonable_python(values), sort_keys=True).encode()).hexdigest()


def hash_of_named_file(project: Project, key: str, path: str) -> str:
    try:
        return sha256_of(project.resolve(path))
    except OSError as error:
        raise BadInput(f"{key} names {project.resolve(path)}, which cannot be read: {error.strerror}.") from None


def stamps_below(project: Project, pattern: str) -> list[tuple[str, int, int]]:
    """Name, size and time of each file that a file's name, a folder's or a glob stands for."""
    path = project.resolve(pattern)
    roots = [path] if path.exists() else Path(path.anchor).glob(str(path.relative_to(path.anchor)))
    files = sorted(file for root in roots for file in (root, *root.rglob("*")) if file.is_file())
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]


class Code(NamedTuple):
    """The program that decides a result."""

    packages: tuple[str, ...] = ()
    """Folders of zxell_assets."""
    libraries: tuple[str, ...] = ()

    def with_(self, *packages: str, libraries: tuple[str, ...] = ()) -> Code:
        return Code(self.packages + packages, self.libraries + libraries)


@cache
def hash_of_code(code: Code) -> str:
    root = Path(__file__).parent.parent
    files = [sha256_of(file) for package in code.packages for file in sorted((root / package).rglob("*.py"))]
    return digest(files, [version(library) for library in code.libraries], unicodedata.unidata_version)
