"""Decisions as TOML that can be pasted as it is, from the terminal, the web UI or an alert."""

import json
import re
from collections.abc import Sequence
from datetime import date

from zxell_assets.project.folder import Project
from zxell_assets.project.settings import SETTINGS_FILE, Decision, Keep

# An alert must defuse these, and would then no longer name what it means.
_ACTIVE_IN_CHATS = "@<`("


def inline_lists(project: Project) -> frozenset[str]:
    """Those of `exclude` and `keep` that zxell.toml has as a list on a line, to which no table can be added."""
    above_the_tables = re.split(r"(?m)^\s*\[", (project.folder / SETTINGS_FILE).read_text(encoding="utf-8-sig"))[0]
    return frozenset(re.findall(r"""(?m)^\s*["']?(exclude|keep)["']?\s*=""", above_the_tables))


def remedy(lead: str, rules: Sequence[Decision], inline: frozenset[str]) -> list[str]:
    """Lines. `lead` is the start of a sentence, and the rules are all of one kind."""
    key = "keep" if isinstance(rules[0], Keep) else "exclude"
    if key in inline:
        entries = (f"{{ {', '.join(keys_of(rule))} }}," for rule in rules)
        return [f"{lead} by adding this right after `{key} = [` in zxell.toml:", "", *entries, ""]
    tables = (line for rule in rules for line in (f"[[{key}]]", *keys_of(rule), ""))
    return [f"{lead} by adding this to the end of zxell.toml:", "", *tables]


def keys_of(rule: Decision) -> list[str]:
    return [f"{key} = {_toml(value)}" for key, value in rule.model_dump(exclude_defaults=True).items()]


def _toml(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    return "".join(map(_escaped, json.dumps(value, ensure_ascii=False)))


def _escaped(character: str) -> str:
    if character.isprintable() and character not in _ACTIVE_IN_CHATS:
        return character
    return f"\\u{ord(character):04x}" if ord(character) < 0x10000 else f"\\U{ord(character):08x}"
