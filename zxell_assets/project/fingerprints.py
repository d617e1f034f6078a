"""Hashes of whatever decides a result."""

import hashlib
import json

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
