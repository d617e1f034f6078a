"""What a person has decided: the articles that [[exclude]] leaves out, and the rules that [[keep]] overrules."""

import json
from collections.abc import Iterable
from datetime import date
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from zxell_assets.project.settings import Decision, Keep, Settings
from zxell_assets.steps.runner import Overruling
from zxell_assets.store.articles import DAY, NO_DATE, Articles, Selection
from zxell_assets.store.reasons import BOILERPLATE, COPIES, REPAIR_MEANINGS, SUSPECTS, Reason
from zxell_model.errors import BadInput


def matching(articles: Articles, rule: Decision) -> Selection:
    """By every key but `reasons`."""
    matches = np.ones(len(articles), np.bool_)
    if rule.sources:
        matches &= articles.sources.among(rule.sources)
    if rule.channels:
        matches &= articles.channels.among(rule.channels)
    if rule.lang:
        matches &= articles.langs.among([rule.lang])
    if rule.ids:
        matches &= np.array(pc.is_in(articles.ids, pa.array(rule.ids, articles.ids.type)), np.bool_)
    if rule.since:
        matches &= (articles.dates >= _midnight(rule.since)) & (articles.dates != NO_DATE)
    if rule.until:
        matches &= articles.dates < _midnight(rule.until) + DAY
    return matches


class Decisions:
    def __init__(self, articles: Articles, settings: Settings) -> None:
        _check_reasons(settings)
        self._nothing = np.zeros(len(articles), np.bool_)
        self._exclusions = [(matching(articles, rule), rule.reasons) for rule in settings.exclude]
        self.overrulings = [Overruling(matching(articles, rule), rule.reasons) for rule in settings.keep]

    def excluded(self, suspect: NDArray[np.uint16]) -> Selection:
        found = self._nothing.copy()
        for rows, reasons in self._exclusions:
            bits = sum(reason.bit for reason in SUSPECTS if reason.name in reasons)
            found |= rows & (suspect & bits > 0) if reasons else rows
        return found

    def accepted(self, reason: str) -> Selection:
        """Where a person has agreed to what this rule takes."""
        return self._any(rows for rows, reasons in self._exclusions if reason in reasons)

    def overruled(self, reason: str) -> Selection:
        return self._any(rule.rows for rule in self.overrulings if rule.covers(reason))

    def _any(self, selections: Iterable[Selection]) -> Selection:
        return reduce(np.logical_or, selections, self._nothing)


def _check_reasons(settings: Settings) -> None:
    """A project's own steps tell their reasons only as they run, so with those any name may be right."""
    rules = [*(reason.name for reason in SUSPECTS), Reason.generated_code.name, BOILERPLATE]
    copies = [reason.name for reason in COPIES]
    for key, tables, known in (("exclude", settings.exclude, rules), ("keep", settings.keep, rules + copies)):
        for name in (name for table in tables for name in table.reasons if name not in known):
            if not settings.clean.steps or name in REPAIR_MEANINGS or name in Reason.__members__:
                raise BadInput(f"{key}.reasons in zxell.toml: {name} is not one of {', '.join(known)}.")


def as_toml(rule: Decision) -> str:
    """A table that can be added to the end of any zxell.toml."""
    values = rule.model_dump(exclude_defaults=True)
    return "\n".join(
        [
            "[[keep]]" if isinstance(rule, Keep) else "[[exclude]]",
            *(f"{key} = {_toml(value)}" for key, value in values.items()),
        ]
    )


def _toml(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    text = json.dumps(value, ensure_ascii=False)
    return "".join(character if character.isprintable() else f"\\U{ord(character):08x}" for character in text)


def _midnight(day: date) -> int:
    return (day - date(1970, 1, 1)).days * DAY
