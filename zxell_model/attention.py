"""Causal attention, by the kernel that suits the device, and the cache that spares sampling from repeating it."""

import torch
from torch import Tensor
from torch.nn import functional as F

from zxell_model.cpu_attention import attend_by_products


def attend(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """All are (batch, heads, time, head width). Several query heads may share a key head."""
    if q.is_cpu and q.dtype == torch.bfloat16:
        return attend_by_products(q, k, v)
    return F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=q.size(1) != k.size(1))


class KeyValueCache:
    """One layer's keys and values so far. It takes a whole prompt first, and then a token at a time."""

    def __init__(self, context: int) -> None:
        self.context, self.length = context, 0

    def attend(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        start, self.length = self.length, self.length + k.size(2)
        if start == 0:
            self.keys, self.values = k.new_empty((2, k.size(0), k.size(1), self.context, k.size(3)))
        self.keys[:, :, start : self.length], self.values[:, :, start : self.length] = k, v
        if start == 0:
            return attend(q, k, v)
        assert q.size(2) == 1
        keys, values = self.keys[:, :, : self.length], self.values[:, :, : self.length]
        return F.scaled_dot_product_attention(q, keys, values, enable_gqa=q.size(1) != k.size(1))
