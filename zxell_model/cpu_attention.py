"""Causal attention in bf16 on a CPU, by plain products over stretches of queries.

PyTorch's fused kernel is slower at the gradients. These are operators of their own, and so left as they are by the
compiler, which is slower at the softmax and in PyTorch 2.16 gets the keys' gradient wrong for some shapes.
"""

from typing import Any

import torch
from torch import Tensor

# Each stretch skips the keys that follow it. Shorter ones would skip more, but make products too small to be fast.
QUERY_ROWS = 256


def attend_by_products(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    k, v = (x.repeat_interleave(q.size(1) // x.size(1), 1) for x in (k, v))
    mixed: Tensor = _forward(*(x.contiguous() for x in (q * q.size(-1) ** -0.5, k, v)))[0]
    return mixed


def _stretches(q: Tensor) -> list[slice]:
    return [slice(start, min(start + QUERY_ROWS, q.size(2))) for start in range(0, q.size(2), QUERY_ROWS)]


@torch.library.custom_op("zxell::attend", mutates_args=())
def _forward(q: Tensor, k: Tensor, v: Tensor) -> list[Tensor]:
    """The mixed values, and then the probabilities of each stretch."""
    results = [mixed := torch.empty_like(q)]
    for rows in _stretches(q):
        scores = q[:, :, rows] @ k[:, :, : rows.stop].mT
        scores[..., rows] += q.new_full(2 * [scores.size(2)], -torch.inf).triu(1)
        results.append(torch.softmax(scores, -1, out=scores))
        mixed[:, :, rows] = scores @ v[:, :, : rows.stop]
    return results


@torch.library.custom_op("zxell::attend_backward", mutates_args=())
def _backward(gradient: Tensor, q: Tensor, k: Tensor, v: Tensor, probabilities: list[Tensor]) -> list[Tensor]:
    of_q, of_k, of_v = torch.empty_like(q), torch.zeros_like(k), torch.zeros_like(v)
    for rows, own in zip(_stretches(q), probabilities, strict=True):
        seen = slice(rows.stop)
        of_v[:, :, seen] += own.mT @ gradient[:, :, rows]
        of_scores = torch._softmax_backward_data(gradient[:, :, rows] @ v[:, :, seen].mT, own, -1, own.dtype)
        of_q[:, :, rows] = of_scores @ k[:, :, seen]
        of_k[:, :, seen] += of_scores.mT @ q[:, :, rows]
    return [of_q, of_k, of_v]


def _keep(ctx: Any, inputs: tuple[Tensor, ...], output: list[Tensor]) -> None:
    ctx.set_materialize_grads(False)
    ctx.mark_non_differentiable(*output[1:])
    ctx.save_for_backward(*inputs, *output[1:])


def _gradients(ctx: Any, gradients: list[Tensor]) -> tuple[Tensor, ...]:
    q, k, v, *probabilities = ctx.saved_tensors
    return tuple(_backward(gradients[0].contiguous(), q, k, v, probabilities))


_forward.register_autograd(_gradients, setup_context=_keep)
_forward.register_fake(
    lambda q, k, v: [
        torch.empty_like(q),
        *(q.new_empty((*q[:, :, rows].shape[:3], rows.stop)) for rows in _stretches(q)),
    ]
)
_backward.register_fake(lambda gradient, q, k, v, probabilities: [torch.empty_like(x) for x in (q, k, v)])
