"""`--set KEY=VALUE`."""

import tomllib
from typing import Any

from zxell_model.errors import BadInput


def apply_override(values: dict[str, Any], override: str) -> None:
    key, equals, text = override.partition("=")
    *tables, name = key.strip().split(".")
    if not (equals and name):
        raise BadInput(f"--set takes KEY=VALUE, such as train.steps=200, not {override!r}.")
    for table in tables:
        values = values.setdefault(table, {})
        if not isinstance(values, dict):
            raise BadInput(f"--set cannot reach {key}: {table} is not a table. Edit zxell.toml instead.")
    # Pydantic reads numbers and booleans from bare text, so only lists, tables and quotes need a parser.
    try:
        values[name] = tomllib.loads(f"value = {text}")["value"] if text.startswith(("[", "{", '"')) else text
    except tomllib.TOMLDecodeError:
        raise BadInput(f'--set {key}: {text} is not a TOML value. Write a list as ["a", "b"].') from None
