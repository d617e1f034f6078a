"""The warning for channels that have drifted. Their articles are suspects, and block by the gate's usual shares."""

from datetime import date
from typing import Any

from zxell_assets.corpus.gate.remedies import remedy
from zxell_assets.corpus.profile.telling import headline_of, lines_of
from zxell_assets.project.settings import Keep
from zxell_assets.sources.articles import NO_CHANNEL
from zxell_assets.store.manifests import Check
from zxell_assets.store.reasons import Reason

_NAMED = 5


def check_drifts(drifts: list[dict[str, Any]], inline: frozenset[str]) -> Check:
    if not drifts:
        return Check(
            name="drift", passed=True, blocking=False, message="No channel departs from its past or its peers."
        )
    # No figure in the first line: an alert is raised again when that changes.
    lines = [
        "; ".join(map(headline_of, drifts[:_NAMED])) + ".",
        *(line for drift in drifts for line in lines_of(drift)),
    ]
    lead = "Those articles are set aside. Mend the collector. If the change is sound, accept it"
    lines += remedy(lead, list(map(_acceptance, drifts)), inline)
    return Check(name="drift", passed=False, blocking=False, message="\n".join(lines).strip())


def _acceptance(drift: dict[str, Any]) -> Keep:
    return Keep(
        sources=(drift["source"],) if drift["channel"] == NO_CHANNEL else (),
        channels=(drift["channel"],),
        lang=drift["lang"],
        since=date.fromisoformat(drift["since"]) if drift["since"] and drift["until"] else None,
        reasons=(Reason.drift.name, Reason.stray.name),
    )
