"""The model sizes."""

from dataclasses import dataclass
from typing import Literal

Preset = Literal["tiny", "S", "M", "L", "qwen3-0.6b"]


@dataclass(frozen=True)
class Shape:
    """A size that is left at 0 follows from the others."""

    layers: int
    width: int
    heads: int
    context: int
    kv_heads: int = 0
    """Fewer than `heads` for grouped queries."""
    head_width: int = 0
    mlp_width: int = 0
    """By default 8/3 of the width, rounded up to 64."""
    tied: bool = True
    """Whether the embeddings are also the output layer."""

    def __post_init__(self) -> None:
        usual = {"kv_heads": self.heads, "head_width": self.width // self.heads, "mlp_width": -(-self.width // 24) * 64}
        for name, size in usual.items():
            object.__setattr__(self, name, getattr(self, name) or size)

    def multiplications(self, vocab_size: int) -> int:
        """By weights, to predict one token."""
        attention = 2 * (self.heads + self.kv_heads) * self.head_width
        return self.width * (vocab_size + self.layers * (attention + 3 * self.mlp_width))


PRESETS: dict[Preset, Shape] = {
    "tiny": Shape(layers=2, width=64, heads=2, context=128, tied=False),
    "S": Shape(layers=6, width=384, heads=6, context=1024, tied=False),
    "M": Shape(layers=12, width=768, heads=12, context=1024, tied=False),
    "L": Shape(layers=24, width=1280, heads=20, context=2048),
    "qwen3-0.6b": Shape(layers=28, width=1024, heads=16, context=2048, kv_heads=8, head_width=128, mlp_width=3072),
}
