"""The `[ablate]` table of zxell.toml."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, StringConstraints, model_validator

from zxell_assets.project.translate_settings import Strictness

_CONFIG = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,29}$")]


class Arm(BaseModel):
    model_config = _CONFIG

    translations: Literal["none"] | Strictness | None = None
    """Which translations it reads. Unset: those in the shards."""
    at_random: bool = Field(default=False, exclude_if=lambda at_random: not at_random)
    """As many translations as that split has, but chosen at random: a control for the filter."""
    language_weights: dict[str, NonNegativeFloat] = {}
    """As in [train], whose weights these take the place of, language by language."""
    shards: str | None = None
    """Another shard folder with the same tokenizer, such as that of a copy of the project with other cleaning."""

    mode: Literal["steps", "rounds"] | None = Field(default=None, exclude_if=lambda mode: mode is None)
    """As in [train], to compare ways of training."""
    processes: int | None = Field(default=None, ge=1, exclude_if=lambda count: count is None)
    """As in [train]."""

    @model_validator(mode="after")
    def _one_supply(self) -> Self:
        if self.shards and self.translations:
            raise ValueError("an arm takes `shards` or `translations`, not both")
        if self.at_random and not self.translations:
            raise ValueError("`at_random` needs `translations`, the split whose size it takes")
        return self


class AblateSettings(BaseModel):
    model_config = _CONFIG

    arms: dict[Name, Arm] = {}
    """What to compare; the first is the baseline. Unset, with [translate]: native, all and filtered."""
    seeds: int = Field(default=3, ge=1, le=100)
    """Runs of each arm, from train.seed on."""
    languages: tuple[str, ...] = ()
    """Train and measure only these. Unset: translate.target_lang, or else every language."""
    steps: int | None = Field(default=None, ge=1)
    """Of every run. Unset: train.steps."""
    init_from: str | None = Field(default=None, min_length=1)
    """Anneal this run's weights on each arm. Unset: train.init_from."""
    split: Literal["val", "test"] = "val"
    """The native text that the arms are scored on."""
    prompt: str = Field(default="Question: {question}\nAnswer:", pattern=r"\{question\}")
    """What stands before each choice. HellaSwag's continue their context, and take none."""
    tasks: dict[Name, str] = {}
    """Multiple-choice files by name, such as { mmlu = "tasks/mmlu_de.parquet" }. They join split.benchmarks."""
