"""Small JSON records that carry their format version and their own hash, so that any change to one is noticed."""

import json
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from zxell_assets.project.fingerprints import digest
from zxell_model.errors import BadInput
from zxell_model.files import write_atomically

FORMAT = 4


def write_sealed(path: Path, record: object, *, wait: bool = True) -> None:
    body = to_jsonable_python(record)
    write_atomically(
        path, json.dumps({"format": FORMAT, "sha256": digest(FORMAT, body), "body": body}).encode(), wait=wait
    )


def read_sealed(path: Path) -> Any:
    """None where the file is missing or is not as it was written."""
    try:
        sealed = json.loads(path.read_bytes())
        if sealed["sha256"] != digest(sealed["format"], sealed["body"]):
            return None
    except FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError:
        return None
    if sealed["format"] > FORMAT:
        raise BadInput(f"{path} was written by a later release of zxell. Upgrade to open this project.")
    return sealed["body"]
