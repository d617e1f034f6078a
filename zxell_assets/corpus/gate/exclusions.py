"""The articles that [[exclude]] leaves out."""

import json
from collections.abc import Sequence
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from zxell_assets.project.settings import Exclusion
from zxell_assets.store.articles import DAY, NO_DATE, Articles, Selection
from zxell_assets.store.reasons import SUSPECTS, Reason
from zxell_model.errors import BadInput


def excluded(articles: Articles, suspect: NDArray[np.uint16], rules: Sequence[Exclusion]) -> Selection:
    found = np.zeros(len(articles), np.bool_)
    for rule in rules:
        matches = np.ones(len(articles), np.bool_)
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
        if rule.reasons:
            matches &= suspect & _bits(rule.reasons) > 0
        found |= matches
    return found


def as_toml(rule: Exclusion) -> str:
    """A table that can be added to the end of any zxell.toml."""
    values = rule.model_dump(exclude_defaults=True)
    return "\n".join(["[[exclude]]", *(f"{key} = {_toml(value)}" for key, value in values.items())])


def _toml(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    text = json.dumps(value, ensure_ascii=False)
    return "".join(character if character.isprintable() else f"\\U{ord(character):08x}" for character in text)


def _midnight(day: date) -> int:
    return (day - date(1970, 1, 1)).days * DAY


def _bits(names: Sequence[str]) -> int:
    known = [reason.name for reason in SUSPECTS]
    if unknown := [name for name in names if name not in known]:
        raise BadInput(f"exclude.reasons in zxell.toml: {unknown[0]} is not one of {', '.join(known)}.")
    return sum(Reason[name].bit for name in set(names))
