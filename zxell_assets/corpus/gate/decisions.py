"""What a person has decided: the articles that [[exclude]] leaves out, and the rules that [[keep]] overrules."""

from collections.abc import Iterable
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from zxell_assets.corpus.gate.matching import Candidates, matching, with_ids
from zxell_assets.corpus.gate.remedies import inline_lists, keys_of
from zxell_assets.project.folder import Project
from zxell_assets.project.settings import Decision, Settings
from zxell_assets.project.wording import excerpt, listed
from zxell_assets.steps.runner import Overruling
from zxell_assets.store.articles import Articles, Selection
from zxell_assets.store.manifests import Check
from zxell_assets.store.reasons import BOILERPLATE, COPIES, QUALITY_MEANINGS, REPAIR_MEANINGS, SUSPECTS, Reason
from zxell_model.errors import BadInput
from zxell_model.shard_format import TRANSLATED_SUFFIX


class Decisions:
    def __init__(self, articles: Articles, project: Project) -> None:
        _check_reasons(settings := project.settings)
        self._settings, self._nothing = settings, np.zeros(len(articles), np.bool_)
        self._candidates = Candidates.of(articles) if settings.exclude or settings.keep else None
        self._exclusions = [(self._matching(rule), rule) for rule in settings.exclude]
        self.overrulings = [Overruling(self._matching(rule), rule.reasons) for rule in settings.keep]
        self.inline = inline_lists(project)

    def excluded(self, suspect: NDArray[np.uint16], texts: NDArray[np.uint64]) -> Selection:
        """An id stands for a text, so its exact copies go too. A channel's wire stories are not its own."""
        found = self._nothing.copy()
        for rows, rule in self._exclusions:
            bits = sum(reason.bit for reason in SUSPECTS if reason.name in rule.reasons)
            named = rows & (suspect & bits > 0) if rule.reasons else rows
            found |= named | (np.isin(texts, texts[named]) & (texts != 0)) if rule.ids else named
        return found

    def check_that_they_match(self) -> Check:
        """A misspelt name would otherwise leave in what a person believes to be out."""
        lines = []
        for key, rules in (("exclude", self._settings.exclude), ("keep", self._settings.keep)):
            for rule in (rule for rule in rules if not (rule.lang or "").endswith(TRANSLATED_SUFFIX)):
                if cause := self._what_is_unknown(rule):
                    lines.append(f"[[{key}]] in zxell.toml: {cause}.")
        message = "\n".join(lines) or "Every [[exclude]] and [[keep]] names articles that are there."
        return Check(name="decisions_match", passed=not lines, blocking=False, message=message)

    def _what_is_unknown(self, rule: Decision) -> str | None:
        assert self._candidates
        channels = self._candidates.channels.names
        if unknown := [name for name in rule.channels if name not in channels]:
            close = [name for name in channels if name.casefold() == unknown[0].casefold()]
            return f"no article has the channel {listed(unknown)}" + f" (did you mean {listed(close)}?)" * bool(close)
        if rule.ids and (missing := sorted(set(rule.ids) - with_ids(self._candidates, rule.ids)[1])):
            return f"no article has the id {listed(missing)}"
        return None if self._matching(rule).any() else f"no article matches {excerpt(', '.join(keys_of(rule)))}"

    def _matching(self, rule: Decision) -> Selection:
        assert self._candidates
        return matching(self._candidates, rule)

    def accepted(self, reason: str) -> Selection:
        """Where a person has agreed to what this rule takes."""
        return self._any(rows for rows, rule in self._exclusions if reason in rule.reasons)

    def overruled(self, reason: str) -> Selection:
        return self._any(rule.rows for rule in self.overrulings if rule.covers(reason))

    def _any(self, selections: Iterable[Selection]) -> Selection:
        return reduce(np.logical_or, selections, self._nothing)


def _check_reasons(settings: Settings) -> None:
    """A project's own steps tell their reasons only as they run, so with those any name may be right."""
    rules = [*(reason.name for reason in SUSPECTS), Reason.generated_code.name, Reason.only_a_number.name, BOILERPLATE]
    rules += QUALITY_MEANINGS
    copies = [reason.name for reason in COPIES]
    for key, tables, known in (("exclude", settings.exclude, rules), ("keep", settings.keep, rules + copies)):
        for name in (name for table in tables for name in table.reasons if name not in known):
            if not settings.clean.steps or name in REPAIR_MEANINGS or name in Reason.__members__:
                raise BadInput(f"{key}.reasons in zxell.toml: {name} is not one of {', '.join(known)}.")
