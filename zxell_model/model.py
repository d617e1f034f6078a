"""The decoder. Its arithmetic and the names of its weights are those of Qwen3 in transformers."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zxell_model.attention import KeyValueCache, attend
from zxell_model.presets import Shape

ROPE_THETA = 10_000.0
NORM_EPSILON = 1e-6
INITIAL_STD = 0.02
# Apart, the embeddings can start as large as what the blocks add to them, and the head as an even guess.
UNTIED_EMBEDDING_STD, UNTIED_HEAD_STD = 1.0, 0.002


class RMSNorm(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))

    def forward(self, x: Tensor) -> Tensor:
        return F.rms_norm(x, self.weight.shape, self.weight.to(x.dtype), NORM_EPSILON)


def rotations(shape: Shape) -> Tensor:
    """The cosines and sines of each position: (time, 2, 1, half a head's width)."""
    frequencies = ROPE_THETA ** -(torch.arange(0, shape.head_width, 2) / shape.head_width)
    angles = torch.outer(torch.arange(shape.context), frequencies)[:, None]
    return torch.stack([angles.cos(), angles.sin()], 1)


def rotate(x: Tensor, turns: Tensor) -> Tensor:  # (batch, time, heads, head width)
    """Half-split RoPE: channel i turns together with channel i + half."""
    (cos, sin), (first, second) = turns.to(x.dtype).unbind(1), x.chunk(2, -1)
    return torch.cat([first * cos - second * sin, second * cos + first * sin], -1)


def projected(x: Tensor, *layers: nn.Linear) -> Sequence[Tensor]:
    """Compiled code makes one product of them, as joining the weights there costs no more than casting them."""
    if not torch.compiler.is_compiling():
        return [layer(x) for layer in layers]
    joined = F.linear(x, torch.cat([layer.weight for layer in layers]))
    return torch.split(joined, [layer.out_features for layer in layers], -1)


class Attention(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.head_width = shape.head_width
        self.q_proj = nn.Linear(shape.width, shape.heads * shape.head_width, bias=False)
        self.k_proj = nn.Linear(shape.width, shape.kv_heads * shape.head_width, bias=False)
        self.v_proj = nn.Linear(shape.width, shape.kv_heads * shape.head_width, bias=False)
        self.o_proj = nn.Linear(shape.heads * shape.head_width, shape.width, bias=False)
        self.q_norm = RMSNorm(shape.head_width)
        self.k_norm = RMSNorm(shape.head_width)

    def forward(self, x: Tensor, turns: Tensor, cache: KeyValueCache | None) -> Tensor:
        projections = projected(x, self.q_proj, self.k_proj, self.v_proj)
        q, k, v = (each.unflatten(-1, (-1, self.head_width)) for each in projections)
        q, k = rotate(self.q_norm(q), turns), rotate(self.k_norm(k), turns)
        mixed = (attend if cache is None else cache.attend)(q.transpose(1, 2), k.transpose(1, 2), v.transpose(1, 2))
        output: Tensor = self.o_proj(mixed.transpose(1, 2).flatten(2))
        return output


class SwiGLU(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.gate_proj = nn.Linear(shape.width, shape.mlp_width, bias=False)
        self.up_proj = nn.Linear(shape.width, shape.mlp_width, bias=False)
        self.down_proj = nn.Linear(shape.mlp_width, shape.width, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        gate, up = projected(x, self.gate_proj, self.up_proj)
        output: Tensor = self.down_proj(F.silu(gate) * up)
        return output


class Block(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.input_layernorm = RMSNorm(shape.width)
        self.self_attn = Attention(shape)
        self.post_attention_layernorm = RMSNorm(shape.width)
        self.mlp = SwiGLU(shape)

    def forward(self, x: Tensor, turns: Tensor, cache: KeyValueCache | None = None) -> Tensor:
        x = x + self.self_attn(self.input_layernorm(x), turns, cache)
        output: Tensor = x + self.mlp(self.post_attention_layernorm(x))
        return output


class Decoder(nn.Module):
    turns: Tensor

    def __init__(self, shape: Shape, vocab_size: int) -> None:
        super().__init__()
        self.shape = shape
        self.embed_tokens = nn.Embedding(vocab_size, shape.width)
        self.layers = nn.ModuleList(Block(shape) for _ in range(shape.layers))
        self.norm = RMSNorm(shape.width)
        self.lm_head = None if shape.tied else nn.Linear(shape.width, vocab_size, bias=False)
        self.register_buffer("turns", rotations(shape), persistent=False)

    def forward(self, tokens: Tensor, caches: list[KeyValueCache] | None = None) -> Tensor:
        """Hidden states, not logits: the losses apply `head` a few rows at a time."""
        x = self.embed_tokens(tokens)
        turns = self.turns[caches[0].length if caches else 0 :][: tokens.size(1)]
        for number, block in enumerate(self.layers):
            x = block(x, turns, caches[number] if caches else None)
        hidden: Tensor = self.norm(x)
        return hidden

    @property
    def blocks(self) -> list[Block]:
        return [block for block in self.layers if isinstance(block, Block)]

    @property
    def head(self) -> Tensor:
        """The output layer, (vocabulary, width)."""
        return (self.lm_head or self.embed_tokens).weight

    def initialise(self, seed: int, residual_std: float, std: float = INITIAL_STD) -> None:
        """`residual_std` is for the projections that write to the residual stream, and `std` for those that read it."""
        generator = torch.Generator().manual_seed(seed)
        nn.init.normal_(self.head, std=INITIAL_STD if self.shape.tied else UNTIED_HEAD_STD, generator=generator)
        if not self.shape.tied:
            nn.init.normal_(self.embed_tokens.weight, std=UNTIED_EMBEDDING_STD, generator=generator)
        for name, weight in self.layers.named_parameters():
            if weight.ndim == 2:
                writes_residual = name.endswith(("o_proj.weight", "down_proj.weight"))
                nn.init.normal_(weight, std=residual_std if writes_residual else std, generator=generator)
