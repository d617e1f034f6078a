"""What a user can choose about a training run."""

from dataclasses import replace
from typing import Literal, Self

from pydantic import BaseModel, Field, JsonValue, NonNegativeFloat, model_validator

from zxell_model.presets import PRESETS, Preset, Shape

RecipeName = Literal["muon", "reference"]
Precision = Literal["auto", "bf16", "fp32"]

# These change the weights by rounding at most, so a run may be resumed with other values.
OWN_SETTINGS = {"device", "precision", "micro_batch_size", "compile"}
_OPERATIONAL = {
    *(*OWN_SETTINGS, "name", "processes", "torchrun_options", "listen", "key_file"),
    *("eval_every", "eval_windows", "checkpoint_minutes", "canary_exempt"),
}
DEVICE_PATTERN = r"^(auto|cpu|cuda(:[0-9]+)?)$"


class TrainSettings(BaseModel, frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False):
    preset: Preset = "S"
    """The model's size: tiny (smoke tests), S (47M parameters), M (159M), L (537M) or qwen3-0.6b (its shape)."""
    steps: int = Field(default=90_000, ge=1)
    """Optimiser steps. The warm-up, the decay and the evaluations scale with it."""
    batch_size: int = Field(default=32, ge=1)
    """Sequences a step. Each is one context long: 128 tokens for tiny, 1,024 for S and M, 2,048 for the rest."""
    recipe: RecipeName = "muon"
    """`muon` (Muon on the blocks, AdamW on the rest) or `reference` (AdamW, cosine decay, clipping)."""
    learning_rate: float | None = Field(default=None, gt=0)
    """The peak rate. Unset: 0.01 for `muon`, 0.0006 for `reference`."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Decides the initial weights and the order of the data."""
    language_weights: dict[str, NonNegativeFloat] = {}
    """How often a language's text is read beside the rest: `{ ja = 3 }` reads it three times as often, 0 never."""
    source_weights: dict[str, NonNegativeFloat] = {}
    """The same for sources, by their names. An article's weight is that of its language times that of its source."""
    init_from: str | None = Field(default=None, min_length=1)
    """Anneal the weights of this run, given by its name or its folder's absolute path, instead of starting afresh."""
    mode: Literal["steps", "rounds"] = "steps"
    """`steps`: all processes take each step together. `rounds`: machines train apart, and their deltas are added up."""
    round_steps: int = Field(default=30, ge=1)
    """The steps of a round. More send less, and learn a little less from the same tokens."""
    name: str | None = Field(default=None, pattern=r"^\w[\w.-]*$", max_length=60)
    """The run's folder. Unset: the preset and a fingerprint of the data and settings, so a change starts a new run."""
    device: str = Field(default="auto", pattern=DEVICE_PATTERN)
    """`cpu`, `cuda`, `cuda:N`, or `auto` for CUDA where there is a GPU."""
    precision: Precision = "auto"
    """Of matrix products: `bf16`, `fp32`, or `auto` for bf16 where the hardware is fast at it."""
    micro_batch_size: int | None = Field(default=None, ge=1)
    """Sequences in memory at once. Unset: chosen from the preset and the device."""
    compile: bool | Literal["auto"] = "auto"
    """`auto` compiles the model where a compiler exists and the run is long enough to gain by it."""
    processes: int = Field(default=1, ge=0)
    """Processes that train on this machine, one for each GPU. In rounds it may be 0, to only coordinate."""
    listen: str = "127.0.0.1:0"
    """In rounds, the HOST:PORT at which machines join. Any but loopback needs `key_file`."""
    key_file: str | None = Field(default=None, min_length=1)
    """In rounds, the key that a machine must hold. `python -m zxell_model key FILE` makes one."""
    torchrun_options: list[str] = []
    """For several machines, such as `["--nnodes=2", "--node-rank=0", "--master-addr=HOST"]`."""
    eval_every: int | None = Field(default=None, ge=1)
    """Steps between evaluations. Unset: a fifth of the run, and at most 500."""
    eval_windows: int | None = Field(default=None, ge=1)
    """Sequences that an evaluation reads in each language. Unset: 8 to 64, growing with the run."""
    checkpoint_minutes: float = Field(default=10, ge=0)
    """Minutes between checkpoints: the most work that a power cut or `kill -9` can cost."""
    canary_exempt: list[str] = []
    """Languages that may be absent from val, or far easier than the rest, without stopping the run."""

    @model_validator(mode="after")
    def _suits_its_mode(self) -> Self:
        if self.mode == "steps" and not self.processes:
            raise ValueError('`processes` may be 0 only with mode = "rounds"')
        if self.mode == "rounds" and self.torchrun_options:
            raise ValueError('`torchrun_options` is for mode = "steps". In rounds, machines join at `listen`')
        return self

    @property
    def shape(self) -> Shape:
        """Of a new run. The reference recipe ties the head of every preset."""
        return replace(PRESETS[self.preset], tied=True) if self.recipe == "reference" else PRESETS[self.preset]

    @property
    def tokens_per_step(self) -> int:
        return self.batch_size * self.shape.context

    @property
    def eval_interval(self) -> int:
        return self.eval_every or min(500, -(-self.steps // 5))

    @property
    def windows_per_language(self) -> int:
        return self.eval_windows or min(64, max(8, self.steps * self.batch_size // 100))

    def deciding(self) -> dict[str, JsonValue]:
        """The settings that decide the weights."""
        unused = {key for key in ("language_weights", "source_weights") if not getattr(self, key)}
        unused |= {"mode", "round_steps"} if self.mode == "steps" else set()
        return self.model_dump(mode="json", exclude=_OPERATIONAL | unused, exclude_none=True)
