"""The reference recipe, as one would write it in plain PyTorch: the baseline of `benchmarks.training`.

Eager, bf16 autocast, PyTorch's fused attention, whole logits, AdamW with clipping, warm-up and a cosine decay.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zxell_model.presets import Shape


def rotate(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    first, second = x.chunk(2, -1)
    cos, sin = cos[: x.size(2)].to(x.dtype), sin[: x.size(2)].to(x.dtype)
    return torch.cat([first * cos - second * sin, first * sin + second * cos], -1)


class Block(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.attention_norm, self.mlp_norm = nn.RMSNorm(shape.width, 1e-6), nn.RMSNorm(shape.width, 1e-6)
        self.qkv = nn.Linear(shape.width, 3 * shape.width, bias=False)
        self.attention_out = nn.Linear(shape.width, shape.width, bias=False)
        self.gate = nn.Linear(shape.width, shape.mlp_width, bias=False)
        self.up = nn.Linear(shape.width, shape.mlp_width, bias=False)
        self.mlp_out = nn.Linear(shape.mlp_width, shape.width, bias=False)

    def forward(self, x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        q, k, v = self.qkv(self.attention_norm(x)).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        mixed = F.scaled_dot_product_attention(rotate(q, cos, sin), rotate(k, cos, sin), v, is_causal=True)
        x = x + self.attention_out(mixed.transpose(1, 2).flatten(2))
        normed = self.mlp_norm(x)
        return x + self.mlp_out(F.silu(self.gate(normed)) * self.up(normed))


class ReferenceModel(nn.Module):
    def __init__(self, shape: Shape, vocab_size: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, shape.width)
        self.blocks = nn.ModuleList(Block(shape) for _ in range(shape.layers))
        self.norm = nn.RMSNorm(shape.width, 1e-6)
        frequencies = 10_000.0 ** -(torch.arange(0, shape.head_width, 2) / shape.head_width)
        angles = torch.outer(torch.arange(shape.context), frequencies)
        self.register_buffer("cos", angles.cos())
        self.register_buffer("sin", angles.sin())
        for name, weight in self.named_parameters():
            if weight.ndim == 2:
                nn.init.normal_(weight, std=0.02 / math.sqrt(2 * shape.layers) if "_out" in name else 0.02)

    @property
    def head(self) -> Tensor:
        return self.embedding.weight

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.embedding(tokens)
        for block in self.blocks:
            x = block(x, self.cos, self.sin)
        return self.norm(x)

    def loss(self, inputs: Tensor, targets: Tensor) -> Tensor:
        return F.cross_entropy(F.linear(self(inputs), self.head).flatten(0, 1), targets.flatten())


class ReferenceTrainer:
    """Trains any model that has a `loss(inputs, targets)`."""

    def __init__(self, model: nn.Module, steps: int, rate: float, warm_up: int, bf16: bool) -> None:
        self.model, self.steps, self.rate, self.warm_up, self.bf16 = model, steps, rate, warm_up, bf16
        groups = [
            {"params": [weight for weight in model.parameters() if weight.ndim == 2], "weight_decay": 0.1},
            {"params": [weight for weight in model.parameters() if weight.ndim == 1], "weight_decay": 0.0},
        ]
        self.optimiser = torch.optim.AdamW(groups, lr=rate, betas=(0.9, 0.95), fused=True)

    def rate_at(self, step: int) -> float:
        if step <= self.warm_up:
            return self.rate * step / self.warm_up
        progress = (step - self.warm_up) / (self.steps - self.warm_up)
        return self.rate * (0.1 + 0.9 * (1 + math.cos(math.pi * progress)) / 2)

    def take_step(self, step: int, batch: Tensor, micro_batch_size: int) -> None:
        for group in self.optimiser.param_groups:
            group["lr"] = self.rate_at(step)
        self.optimiser.zero_grad()
        for rows in batch.split(micro_batch_size):
            with torch.autocast(batch.device.type, torch.bfloat16, enabled=self.bf16):
                loss = self.model.loss(rows[:, :-1], rows[:, 1:])
            (loss * len(rows) / len(batch)).backward()
        nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
        self.optimiser.step()
