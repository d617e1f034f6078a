"""Turning whatever a source holds in a column into valid text."""

import math
import reprlib
from datetime import date
from decimal import Decimal
from typing import Any
from uuid import UUID

import pyarrow as pa
import pyarrow.compute as pc

from zxell_assets.sources.reading import Reading
from zxell_assets.sources.schema import TEXT
from zxell_model.errors import BadInput
from zxell_model.escaping import harmless

EXCERPT_CHARACTERS = 200
CASTABLE = (
    pa.types.is_string,
    pa.types.is_large_string,
    pa.types.is_string_view,
    pa.types.is_binary,
    pa.types.is_large_binary,
    pa.types.is_integer,
    pa.types.is_temporal,
    pa.types.is_null,
)

type Faults = dict[int, tuple[str, object]]


def as_text(values: Any, column: str, encoding: str, faults: Faults) -> pa.Array:
    """A Python sequence or an Arrow array as strings, with null for empty. What cannot be text goes to `faults`."""
    texts = _all_at_once(values)
    if texts is None:
        converted = []
        for index, value in enumerate(python_values(values)):
            try:
                converted.append(_text(value, column))
            except UnicodeError as error:
                faults.setdefault(index, (_encoding_fault(error, column, encoding), _around(error)))
                converted.append(None)
            except TypeError:
                # A column that was taken for an optional one by its name alone must not cost the article.
                if column == "content":
                    faults.setdefault(index, ("content is not text", value))
                converted.append(None)
        texts = pa.array(converted, TEXT)
    empty = pc.equal(pc.binary_length(texts), 0)
    return pc.if_else(empty, None, texts) if empty.true_count else texts


def _all_at_once(values: Any) -> pa.Array | None:
    try:
        if not isinstance(values, pa.Array):
            return pa.array(values, TEXT)
        if pa.types.is_dictionary(values.type):
            values = values.dictionary_decode()
        if any(test(values.type) for test in CASTABLE):
            texts = values.cast(TEXT)
            texts.validate(full=True)
            return texts
    except pa.ArrowException, UnicodeError:
        pass
    return None


def python_values(values: Any) -> Any:
    if not isinstance(values, pa.Array):
        return values
    try:
        return values.to_pylist()
    except UnicodeDecodeError:
        return [_python_value(scalar) for scalar in values]


def _python_value(scalar: pa.Scalar) -> object:
    try:
        return scalar.as_py()
    except UnicodeDecodeError as error:
        return error.object


def _text(value: object, column: str) -> str | None:
    match value:
        case None:
            return None
        case str():
            value.encode()
            return value
        case bytes():
            try:
                return value.decode()
            except UnicodeDecodeError:
                # Binary keys, such as BINARY(16), are ids all the same.
                if column == "id" and len(value) == 16:
                    return str(UUID(bytes=value))
                raise
        case bool():
            # PHP and its exports write false for a missing value.
            if not value:
                return None
        case float() | Decimal():
            return None if not math.isfinite(value) else str(int(value)) if value == int(value) else str(value)
        case int() | UUID() | date():
            return str(value)
        case list():
            parts = [text for part in value if (text := _text(part, column))]
            return "\n".join(parts if column in ("content", "description") else parts[:1])
    raise TypeError


def _encoding_fault(error: UnicodeError, column: str, encoding: str) -> str:
    if isinstance(error, UnicodeEncodeError) and error.object[error.start] < "\udc80":
        return f"lone surrogate in {column}"
    return invalid_bytes(encoding)


def invalid_bytes(encoding: str) -> str:
    return f'invalid {encoding} or a lone surrogate (another encoding is set in zxell.toml, as encoding = "cp1252")'


def unreadable_start(cause: str, start: object, reading: Reading) -> BadInput:
    if isinstance(start, bytes) and start.count(0) > len(start) // 10:
        return reading.refusal("its text is full of zero bytes, as UTF-16 is", 'encoding = "utf-16"')
    return reading.refusal(f"no article can be read from its start ({cause}): {raw_excerpt(start)[:60]}")


def _around(error: Any) -> object:
    start = max(error.start - EXCERPT_CHARACTERS // 2, 0)
    return error.object[start : start + EXCERPT_CHARACTERS]


def raw_excerpt(raw: object) -> str:
    """The start of a value, with everything that a terminal or a page might act on spelled out."""
    if isinstance(raw, bytes):
        raw = raw[: 4 * EXCERPT_CHARACTERS].decode(errors="backslashreplace")
    text = (raw if isinstance(raw, str) else reprlib.repr(raw))[:EXCERPT_CHARACTERS].strip()
    return harmless(text, spelled=True).replace("\n", "\\n").replace("\t", "\\t")
