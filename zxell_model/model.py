"""The decoder. Its arithmetic and the names of its weights are those of Qwen3 in transformers."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zxell_model.presets import Shape

ROPE_THETA = 10_000.0
NORM_EPSILON = 1e-6
INITIAL_STD = 0.02


class RMSNorm(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))

    def forward(self, x: Tensor) -> Tensor:
        return F.rms_norm(x, self.weight.shape, self.weight.to(x.dtype), NORM_EPSILON)


class Rotary(nn.Module):
    """Half-split RoPE: channel i turns together with channel i + half."""

    cos: Tensor
    signed_sin: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        frequencies = ROPE_THETA ** -(torch.arange(0, shape.head_width, 2) / shape.head_width)
        angles = torch.outer(torch.arange(shape.context), frequencies)[:, None]  # (time, 1, half)
        self.register_buffer("cos", torch.cat([angles.cos(), angles.cos()], -1), persistent=False)
        self.register_buffer("signed_sin", torch.cat([-angles.sin(), angles.sin()], -1), persistent=False)

    def forward(self, x: Tensor) -> Tensor:  # (batch, time, heads, head width)
        cos, sin = (table[: x.size(1)].to(x.dtype) for table in (self.cos, self.signed_sin))
        return torch.addcmul(x * cos, x.roll(x.size(-1) // 2, -1), sin)


class Attention(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.q_proj = nn.Linear(shape.width, shape.width, bias=False)
        self.k_proj = nn.Linear(shape.width, shape.width, bias=False)
        self.v_proj = nn.Linear(shape.width, shape.width, bias=False)
        self.o_proj = nn.Linear(shape.width, shape.width, bias=False)
        self.q_norm = RMSNorm(shape.head_width)
        self.k_norm = RMSNorm(shape.head_width)

    def forward(self, x: Tensor, rotary: Rotary) -> Tensor:
        q, k, v = (project(x).unflatten(-1, (self.heads, -1)) for project in (self.q_proj, self.k_proj, self.v_proj))
        q, k = rotary(self.q_norm(q)), rotary(self.k_norm(k))
        mixed = _attend(q.transpose(1, 2), k.transpose(1, 2), v.transpose(1, 2))
        output: Tensor = self.o_proj(mixed.transpose(1, 2).flatten(2))
        return output


def _attend(q: Tensor, k: Tensor, v: Tensor) -> Tensor:  # (batch, heads, time, head width)
    if q.is_cpu and q.size(2) <= 128:
        # On sequences this short, the CPU kernel is faster in fp32 than in bf16.
        with torch.autocast("cpu", enabled=False):
            return F.scaled_dot_product_attention(q.float(), k.float(), v.float(), is_causal=True)
    return F.scaled_dot_product_attention(q, k, v, is_causal=True)


class SwiGLU(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.gate_proj = nn.Linear(shape.width, shape.mlp_width, bias=False)
        self.up_proj = nn.Linear(shape.width, shape.mlp_width, bias=False)
        self.down_proj = nn.Linear(shape.mlp_width, shape.width, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        output: Tensor = self.down_proj(F.silu(self.gate_proj(x)) * self.up_proj(x))
        return output


class Block(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.input_layernorm = RMSNorm(shape.width)
        self.self_attn = Attention(shape)
        self.post_attention_layernorm = RMSNorm(shape.width)
        self.mlp = SwiGLU(shape)

    def forward(self, x: Tensor, rotary: Rotary) -> Tensor:
        x = x + self.self_attn(self.input_layernorm(x), rotary)
        output: Tensor = x + self.mlp(self.post_attention_layernorm(x))
        return output


class Decoder(nn.Module):
    def __init__(self, shape: Shape, vocab_size: int) -> None:
        super().__init__()
        self.shape = shape
        self.embed_tokens = nn.Embedding(vocab_size, shape.width)
        self.layers = nn.ModuleList(Block(shape) for _ in range(shape.layers))
        self.norm = RMSNorm(shape.width)
        self.rotary = Rotary(shape)

    def forward(self, tokens: Tensor) -> Tensor:
        """Hidden states, not logits: the losses apply `head` a few rows at a time."""
        x = self.embed_tokens(tokens)
        for block in self.layers:
            x = block(x, self.rotary)
        hidden: Tensor = self.norm(x)
        return hidden

    @property
    def head(self) -> Tensor:
        """The output layer, (vocabulary, width). It is tied to the embeddings."""
        return self.embed_tokens.weight

    def initialise(self, seed: int, residual_std: float) -> None:
        """`residual_std` is for the projections that write to the residual stream."""
        generator = torch.Generator().manual_seed(seed)
        for name, weight in self.named_parameters():
            if weight.ndim == 2:
                writes_residual = name.endswith(("o_proj.weight", "down_proj.weight"))
                nn.init.normal_(weight, std=residual_std if writes_residual else INITIAL_STD, generator=generator)
