"""The model sizes."""

from dataclasses import dataclass
from typing import Literal

Preset = Literal["tiny", "S", "M", "L"]


@dataclass(frozen=True)
class Shape:
    layers: int
    width: int
    heads: int
    context: int

    @property
    def head_width(self) -> int:
        return self.width // self.heads

    @property
    def mlp_width(self) -> int:
        """8/3 of the width, rounded up to 64."""
        return -(-8 * self.width // (3 * 64)) * 64


PRESETS: dict[Preset, Shape] = {
    "tiny": Shape(layers=2, width=64, heads=2, context=128),
    "S": Shape(layers=6, width=384, heads=6, context=1024),
    "M": Shape(layers=12, width=768, heads=12, context=1024),
    "L": Shape(layers=24, width=1280, heads=20, context=2048),
}
