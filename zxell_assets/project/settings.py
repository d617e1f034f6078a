"""What zxell.toml can say. Every key is documented where it is declared."""

import tomllib
from collections.abc import Sequence
from datetime import date, datetime
from difflib import get_close_matches
from itertools import chain, count
from pathlib import Path
from typing import Any, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator
from pydantic_core import ErrorDetails

from zxell_assets.project.ablate_settings import AblateSettings
from zxell_assets.project.source_settings import SourceSettings
from zxell_assets.project.translate_settings import TranslateSettings
from zxell_model.errors import BadInput
from zxell_model.overrides import apply_override
from zxell_model.settings import TrainSettings
from zxell_model.shard_format import MAX_VOCAB_SIZE

SETTINGS_FILE = "zxell.toml"


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)


class CleanSettings(Section):
    rescue_dumps: bool = True
    """Recover the article from inside a page tree that a collector stored in place of the body."""
    composed_languages: tuple[str, ...] = ("ja",)
    """Languages whose text is title + description + content. Others use the content."""
    remove_boilerplate: bool = True
    """Remove lines that recur across many articles of one channel."""
    mask_personal_data: bool = False
    """Replace e-mail addresses with [email] and phone numbers with [phone]."""
    web_filters: bool = True
    """Apply the filters of Gopher, C4 and FineWeb to sources of the kind `web`."""
    blocked_hosts: tuple[str, ...] = ()
    """Files with a host on each line. Pages of `web` sources from these hosts, or any below them, are set aside."""
    steps: tuple[str, ...] = ()
    """Python files with steps of your own, such as ["rules.py"]. They run after zxell's, in their order."""


class GateSettings(Section):
    max_suspect_share: float = Field(default=0.01, ge=0, le=0.05)
    """Suspects are always set aside. Above this share of a language's bytes they also block the run."""
    min_zlib_ratio: float = Field(default=0.20, ge=0.1, lt=1)
    """A text over 4,000 bytes that zlib shrinks below this ratio is a suspect. Real news has about 0.4."""
    max_arrows: int = Field(default=2, ge=0, le=20)
    """More `=>` than this in a text, standing between keys and values, make it a suspect."""
    max_length_gap: float = Field(default=3.0, ge=1, le=20)
    """The highest mean length over median length of a language. Real news has 1.1 to 2.4."""
    min_token_zlib_ratio: float = Field(default=0.30, ge=0.1, lt=1)
    """The same rule as `min_zlib_ratio` on the shards: for the token bytes of articles over 2,000 tokens."""
    accept_fall_from: tuple[int, ...] = ()
    """A source that loses over half of its articles blocks, unless the number that it had before is among these."""


class Decision(Section):
    """Articles that a person has decided about: those that match every key given."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    sources: tuple[str, ...] = ()
    """Any of the sources with these names."""
    channels: tuple[str, ...] = ()
    """Any of these channels."""
    ids: tuple[str, ...] = ()
    """Any of these ids."""
    lang: str | None = None
    """This language."""
    since: date | None = None
    """Published on this day or later."""
    until: date | None = None
    """Published on this day or earlier."""
    reasons: tuple[str, ...] = ()


class Exclusion(Decision):
    """Articles to leave out: those that match every key given."""

    reasons: tuple[str, ...] = ()
    """Only what these rules took, which then no longer counts towards the gate. Needs `channels` or `sources`, so
    that a fault anywhere else still blocks."""

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if self.reasons and not (self.channels or self.sources):
            raise ValueError("`reasons` needs `channels` or `sources`")
        if not (self.sources or self.channels or self.ids or self.lang or self.since or self.until):
            raise ValueError("name `sources`, `channels`, `ids`, `lang`, `since` or `until`")
        return self


class Keep(Decision):
    """Articles in which a rule is overruled: those that match every key given."""

    reasons: tuple[str, ...] = ()
    """The rules to overrule. With `ids` it may be left out, and then stands for every rule of `cleaned_articles`."""

    @model_validator(mode="after")
    def _is_no_switch(self) -> Self:
        if not (self.ids or (self.reasons and (self.channels or self.sources))):
            raise ValueError("name `ids`, or `reasons` together with `channels` or `sources`")
        if kept_out := sorted({"leak", "benchmark_text", "empty", "excluded"}.intersection(self.reasons)):
            raise ValueError(f"`{kept_out[0]}` cannot be overruled")
        return self


class FilterSettings(Section):
    """A classifier that is learnt from examples, and gives each article a score from 0 to 1."""

    good: tuple[str, ...] = ()
    """Files, folders or globs of text that is wanted."""
    bad: tuple[str, ...] = ()
    """The same of text that is not."""
    examples: str | None = None
    """A table of texts with labels, beside `good` and `bad` or in their place."""
    label: str = "label"
    """Its column of labels: 1, true, yes or good, and 0, false, no or bad."""
    threshold: float = Field(default=0, ge=0, le=1)
    """Articles that score less are set aside. At 0 they are only scored."""
    sources: tuple[str, ...] = ()
    """The sources that the threshold applies to. Empty: all."""


class DedupSettings(Section):
    near_duplicates: bool = True
    """Remove near-copies as well as repeated links and exact copies."""


class Boundaries(Section):
    val_from: datetime
    """Articles published from this moment on are val, up to `test_from`."""
    test_from: datetime
    """Articles published from this moment on are test."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if (self.val_from.tzinfo is None) != (self.test_from.tzinfo is None) or self.val_from >= self.test_from:
            raise ValueError("`val_from` must come before `test_from`, both with a time zone or both without")
        return self


class SplitSettings(Section):
    test_articles: int = Field(default=8000, ge=1)
    """The newest articles of each language that go to test."""
    val_articles: int = Field(default=3000, ge=1)
    """Those before them that go to val. Both numbers shrink so that a language keeps 90% for training."""
    pinned: dict[str, Boundaries] = {}
    """Fixed boundaries by language, such as { en = { val_from = 2024-10-01, test_from = 2024-11-01 } }."""
    benchmarks: tuple[str, ...] = ()
    """Files (text, JSON, JSON Lines, CSV or Parquet) whose text must stay out of train."""


class TokenizerSettings(Section):
    vocab_size: int = Field(default=48_000, ge=280, le=MAX_VOCAB_SIZE)
    """Pieces in the vocabulary. One that zxell trains has 65,536 at most, for 16-bit ids."""
    sample_megabytes: float = Field(default=48, gt=0)
    """Train text to learn from, shared equally between the languages."""
    model: str | None = None
    """One to use instead: a SentencePiece model, a tokenizer.json, or a name on the Hugging Face hub."""


class ShardSettings(Section):
    train: int = Field(default=4, ge=1, le=10_000)
    """The number of train shards. About 50M tokens each is a handy size."""

    @property
    def names(self) -> list[str]:
        return [*(f"train_{number:03}" for number in range(self.train)), "val_000", "test_000"]


class ComputeSettings(Section):
    workers: int | None = Field(default=None, ge=1)
    """Worker processes. Unset: one for each core. The output does not depend on it."""
    scheduler: str | None = None
    """The address of a Dask scheduler whose workers see the project under the same path."""


class ScheduleSettings(Section):
    cron: str | None = None
    """When `zxell ui` brings the shards up to date, such as "0 3 * * *"."""
    timezone: str = "UTC"
    """The time zone of `cron`."""
    watch_sources: bool = False
    """Also bring them up to date whenever a source file appears, changes or goes."""
    train: bool = False
    """Go on to train after each such update."""

    @field_validator("timezone")
    @classmethod
    def _is_known(cls, name: str) -> str:
        try:
            return ZoneInfo(name).key
        except KeyError, ValueError, OSError:
            raise ValueError(f'{name!r} is not a time zone. Name one like "Europe/Berlin" or "UTC"') from None


class AlertSettings(Section):
    urls_from: tuple[str, ...] = ("ZXELL_ALERT_URLS",)
    """Environment variables that hold Apprise URLs. Alerts always go to data/alerts.log as well."""

    @field_validator("urls_from")
    @classmethod
    def _are_names(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if not all(name.isidentifier() for name in names):
            raise ValueError("give the names of environment variables, and put the URLs in those: they are secrets")
        return names


class Settings(Section):
    sources: tuple[SourceSettings, ...] = Field(min_length=1)
    exclude: tuple[Exclusion, ...] = ()
    keep: tuple[Keep, ...] = ()
    clean: CleanSettings = CleanSettings()
    gate: GateSettings = GateSettings()
    dedup: DedupSettings = DedupSettings()
    split: SplitSettings = SplitSettings()
    tokenizer: TokenizerSettings = TokenizerSettings()
    shards: ShardSettings = ShardSettings()
    train: TrainSettings = TrainSettings()
    filter: FilterSettings | None = None
    translate: TranslateSettings | None = None
    ablate: AblateSettings | None = None
    compute: ComputeSettings = ComputeSettings()
    schedule: ScheduleSettings = ScheduleSettings()
    alerts: AlertSettings = AlertSettings()

    @property
    def named_sources(self) -> dict[str, SourceSettings]:
        named: dict[str, SourceSettings] = {}
        given = {source.name for source in self.sources}
        for source in self.sources:
            names = chain([source.usual_name], (f"{source.usual_name}-{number}" for number in count(2)))
            named[source.name or next(name for name in names if name not in named and name not in given)] = source
        return named

    @model_validator(mode="after")
    def _sources_exist(self) -> Self:
        names = self.named_sources
        if len(names) < len(self.sources):
            raise ValueError("two sources have the same `name`")
        for key, rules in (
            ("exclude", self.exclude),
            ("keep", self.keep),
            ("filter", [self.filter] if self.filter else []),
        ):
            if unknown := [name for rule in rules for name in rule.sources if name not in names]:
                raise ValueError(f'{key}.sources names "{unknown[0]}", but the sources are {", ".join(names)}')
        return self

    @property
    def benchmarks(self) -> tuple[str, ...]:
        """The tasks that ablations are scored on must stay out of train too."""
        return tuple(dict.fromkeys([*self.split.benchmarks, *(self.ablate.tasks.values() if self.ablate else ())]))


def load_settings(folder: Path, overrides: Sequence[str] = ()) -> Settings:
    path = folder / SETTINGS_FILE
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError, NotADirectoryError:
        raise BadInput(f"There is no {SETTINGS_FILE} in {folder}. Make one: zxell init DIR --source PATH") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise BadInput(f"{path} is not valid TOML: {error}") from None
    for override in overrides:
        apply_override(values, override)
    return validated(values, f"{path} or --set" if overrides else str(path))


def validated(values: dict[str, Any], place: str) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problems = [problem for problem in error.errors() if not _follows_from_another(problem, error)]
        raise BadInput(f"In {place}: " + "; ".join(map(_explain, problems))) from None


def _follows_from_another(problem: ErrorDetails, error: ValidationError) -> bool:
    """A list whose only item is invalid is also reported as empty."""
    return problem["type"] == "too_short" and error.error_count() > 1


def _explain(problem: ErrorDetails) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] != "extra_forbidden":
        return ": ".join(filter(None, (key, problem["msg"].removeprefix("Value error, "))))
    schema = Settings.model_json_schema()
    known = {name for table in (schema, *schema["$defs"].values()) for name in table.get("properties", ())}
    name = str(problem["loc"][-1])
    hint = "".join(f" (did you mean {close}?)" for close in get_close_matches(name, known - {name}, 1, 0.75))
    return f"{key} is not a setting{hint}"
