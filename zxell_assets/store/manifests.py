"""What an asset's last build made and what its checks found. A manifest whose checks passed is its certificate."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from zxell_assets.store.parts import Files, Store
from zxell_assets.store.reasons import FIRST_OWN_REASON, Reason
from zxell_assets.store.sealed import read_sealed, write_sealed

type Facts = dict[str, Any]
"""Figures for people, as JSON. A list of dicts is shown as a table; keys that start with `_` are not shown."""


_ONE_OFF = "one-off"


class Check(BaseModel, frozen=True):
    name: str
    passed: bool
    blocking: bool = True
    """A failed check that does not block is a warning."""
    message: str
    """Plain text. The first line is the verdict; the rest explains it and gives the next step."""

    @property
    def headline(self) -> str:
        return self.message.partition("\n")[0]


@dataclass(frozen=True)
class Outcome:
    """What a stage hands back."""

    files: Files
    facts: Facts
    checks: list[Check] = field(default_factory=list)


class Manifest(BaseModel, frozen=True):
    asset: str
    built: datetime
    recipe: str
    """The fingerprint of the stage's version and of the settings that it and its checks read."""
    inputs: dict[str, str]
    """The `content` of each upstream asset."""
    content: str
    """The fingerprint of these files and of all that they were made from."""
    files: Files
    facts: Facts
    checks: list[Check]

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.blocking and not check.passed]

    @property
    def warnings(self) -> list[Check]:
        return [check for check in self.checks if not check.blocking and not check.passed]


def read_manifest(store: Store, asset: str, *, last_passed: bool = False) -> Manifest | None:
    """Unverified, so only for showing and for comparing. Data is opened through `certificates.certified`."""
    body = read_sealed(_path(store, asset, last_passed))
    return None if body is None else Manifest.model_validate(body)


def write_manifest(store: Store, manifest: Manifest, *, is_frozen: bool = False, is_one_off: bool = False) -> None:
    """What is frozen is kept for each of its settings. What `--set` made is not the last pass of the usual ones."""
    passed = _path(store, manifest.asset, last_passed=True)
    if is_frozen and (before := read_manifest(store, manifest.asset, last_passed=True)):
        write_sealed(_by_settings(store, before.asset, before.recipe), before)
    write_sealed(_path(store, manifest.asset, last_passed=False), manifest)
    if not manifest.failures:
        write_sealed(_by_settings(store, manifest.asset, _ONE_OFF) if is_one_off else passed, manifest)


def last_made_with(store: Store, asset: str, recipe: str) -> Manifest | None:
    """The last pass with this fingerprint, as far as it was kept."""
    paths = _path(store, asset, last_passed=True), *(_by_settings(store, asset, name) for name in (recipe, _ONE_OFF))
    manifests = (Manifest.model_validate(body) for body in map(read_sealed, paths) if body)
    return next((manifest for manifest in manifests if manifest.recipe == recipe), None)


def _by_settings(store: Store, asset: str, name: str) -> Path:
    return store.folder / "manifests" / f"{asset}.{name[:16]}.json"


def stored_manifests(store: Store) -> list[Path]:
    return sorted((store.folder / "manifests").glob("*.json"))


def _path(store: Store, asset: str, last_passed: bool) -> Path:
    return store.folder / "manifests" / f"{asset}{'.passed' if last_passed else ''}.json"


def reason_names(chain: Mapping[str, Manifest]) -> dict[int, str]:
    """By the numbers in the ledgers."""
    own = chain["cleaned_articles"].facts.get("_own_reasons", []) if "cleaned_articles" in chain else []
    return {reason.value: reason.name for reason in Reason} | dict(enumerate(own, FIRST_OWN_REASON))
