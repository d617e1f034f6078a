"""Writing a new project's zxell.toml, sized to its sources."""

import math
import os
import re
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import tomlkit
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from zxell_assets.project.settings import SETTINGS_FILE, Settings, TokenizerSettings, validated
from zxell_assets.project.source_settings import DATABASE_URL
from zxell_assets.sources.survey import survey
from zxell_assets.tokens.tokenizer.training import RESERVED_PIECES, count_words
from zxell_model.errors import BadInput
from zxell_model.files import write_atomically
from zxell_model.overrides import apply_override
from zxell_model.settings import TrainSettings

_BYTES_PER_TOKEN = 4.5
_SHARD_TOKENS = 50_000_000
# Below this, preset S has far more parameters than the text can train.
_FEWEST_TOKENS_FOR_S = 10_000_000
_BYTES_PER_PIECE = 1000


def create_project(folder: Path, paths: list[str], base: Path, options: list[str]) -> list[str]:
    """Returns what was understood of the sources, whose paths are relative to `base`."""
    folder = folder.expanduser().resolve()
    if (folder / SETTINGS_FILE).exists():
        raise BadInput(f"{folder / SETTINGS_FILE} exists, and is left as it is. Edit it, or choose another folder.")
    sources: list[dict[str, Any]] = [source_at(path, base, folder) for path in paths]
    for source in sources:
        for option in options:
            apply_override(source, option)
    settings = validated({"sources": sources}, "--source or --with")
    surveys = [survey(source, folder) for source in settings.sources]
    text_bytes = sum(found.text_bytes for found in surveys)
    if not text_bytes:
        raise BadInput("\n".join(["The sources hold no text.", *(line for found in surveys for line in found.lines)]))
    chosen = _sized(text_bytes, pa.concat_tables(found.sample for found in surveys))
    if any(found.is_start_only for found in surveys):
        chosen["tokenizer"]["vocab_size"] = min(TokenizerSettings().vocab_size, text_bytes // _BYTES_PER_PIECE)
    write_atomically(folder / SETTINGS_FILE, "\n".join(_lines(settings, chosen)).encode())
    (folder / "data").mkdir(exist_ok=True)
    sizes = ", ".join(f"{table}.{key} = {value}" for table, keys in chosen.items() for key, value in keys.items())
    understood = [f"{'  ' * bool(number)}{line}" for found in surveys for number, line in enumerate(found.lines)]
    return [*understood, f"Sized to them: {sizes}"]


def source_at(path: str, base: Path, folder: Path) -> dict[str, Any]:
    if "://" in path:
        return {"url" if re.match(DATABASE_URL, path) else "path": path}
    place = Path(os.path.normpath(base.resolve() / Path(path).expanduser()))
    return {"path": str(place.relative_to(folder) if place.is_relative_to(folder) else place)}


def _sized(text_bytes: int, sample: pa.Table) -> dict[str, dict[str, object]]:
    tokens = text_bytes / _BYTES_PER_TOKEN
    train = TrainSettings() if tokens >= _FEWEST_TOKENS_FOR_S else TrainSettings(preset="tiny", batch_size=16)
    steps = min(train.steps, max(100, round(int(tokens / train.tokens_per_step), -1)))
    return {
        "tokenizer": {"vocab_size": _vocab_size(text_bytes, sample)},
        "shards": {"train": max(2, math.ceil(tokens / _SHARD_TOKENS))},
        "train": {"preset": train.preset, "steps": steps, "batch_size": train.batch_size},
    }


def _vocab_size(text_bytes: int, sample: pa.Table) -> int:
    """Each distinct word gives at least one piece. Two thirds of them allows for what the stages remove."""
    texts = pc.coalesce(sample["content"], sample["description"], sample["title"]).drop_null().combine_chunks()
    words = count_words(pc.replace_substring_regex(texts, r"<[^>]*>|[\pN\pP\pS\s]+", " "))["word"]
    letters = len(set("".join(words.to_pylist())))
    unspaced = pc.sum(pc.utf8_length(words.filter(pc.match_substring_regex(words, r"[\p{Han}\p{Thai}]")))).as_py() or 0
    fillable = RESERVED_PIECES + letters + (len(words) + unspaced // 8) * 2 // 3
    size = min(Settings.model_fields["tokenizer"].default.vocab_size, fillable)
    size = min(size, max(RESERVED_PIECES + 2 * letters + 200, text_bytes // _BYTES_PER_PIECE))
    return int(max(280, size if size < 1000 else size // 100 * 100))


def _lines(settings: Settings, chosen: Mapping[str, Mapping[str, object]]) -> Iterator[str]:
    yield "# Keys that are commented out show their defaults. `zxell run --set KEY=VALUE` overrides one for a run."
    for source in settings.sources:
        yield "\n[[sources]]"
        yield from _keys(source, source.model_dump(mode="json", exclude_defaults=True))
    for name in Settings.model_fields:
        if isinstance(section := getattr(settings, name), BaseModel):
            yield f"\n[{name}]"
            yield from _keys(section, chosen.get(name, {}))
    yield "\n# To grow German by translating English, and to prove whether it helps:\n# [translate]\n# [ablate]"
    yield '\n# To leave articles out, add tables like this one:\n# [[exclude]]\n# channels = ["example.org"]\n'


def _keys(section: BaseModel, chosen: Mapping[str, object]) -> Iterator[str]:
    defaults = section.model_dump(mode="json")
    for key, field in type(section).model_fields.items():
        yield from textwrap.wrap(field.description or "", 118, initial_indent="# ", subsequent_indent="# ")
        yield (
            f"{key} = {toml_value(chosen[key])}" if key in chosen else f"# {key} = {toml_value(defaults[key])}".rstrip()
        )


def toml_value(value: object) -> str:
    value = to_jsonable_python(value)
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        return table.as_string()
    return "" if value is None else tomlkit.item(value).as_string()
