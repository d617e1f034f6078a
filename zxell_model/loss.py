"""The output layer and cross-entropy in one, a few rows at a time: a batch's logits would outweigh all else."""

from collections.abc import Iterator

import torch
from torch import Tensor

_CPU_ROWS, _ROWS_MULTIPLE = 1024, 256
# A card of 2 GB must hold two chunks beside the model.
_CHUNKS_IN_A_CARD = 32


@torch.no_grad()
def loss_and_gradients(
    hidden: Tensor, head: Tensor, targets: Tensor, offsets: Tensor | None = None, second_next_share: float = 0
) -> tuple[Tensor, Tensor, Tensor]:
    """The summed cross-entropy of `hidden @ head.T + offsets`, and its gradients for `hidden` and `head`.

    In the gradients, `second_next_share` of each target goes to the one that follows it. Products are in `head`'s type.
    The gradients are taken while a chunk's probabilities are at hand, so nothing is computed twice.
    """
    following = torch.cat([targets[:, 1:], targets[:, -1:]], 1).view(-1, 1) if second_next_share else None
    states, targets = hidden.flatten(0, -2).to(head.dtype), targets.reshape(-1, 1)
    states_gradient, head_gradient = torch.empty_like(states), torch.empty_like(head)
    total = torch.zeros((), device=hidden.device)
    for rows, losses, probabilities in _predictions(states, head, targets, offsets):
        total += losses.sum()
        # The gradient of the logits is the probabilities, less each target's share.
        # Not `scatter_`, which on a CPU converts the whole chunk to fp32 and back.
        errors, each = probabilities, torch.arange(len(losses), device=hidden.device)[:, None]
        errors[each, targets[rows]] = (torch.expm1(-losses) + second_next_share).to(head.dtype)
        if following is not None:
            errors[each, following[rows]] -= second_next_share
        torch.mm(errors, head, out=states_gradient[rows])
        head_gradient.addmm_(errors.T, states[rows], beta=1 if rows.start else 0)
    return total, states_gradient.view_as(hidden).to(hidden.dtype), head_gradient


@torch.no_grad()
def token_losses(hidden: Tensor, head: Tensor, targets: Tensor, dtype: torch.dtype) -> Tensor:
    """The cross-entropy of each position, shaped like `targets`, without gradients."""
    chunks = _predictions(hidden.flatten(0, -2).to(dtype), head.to(dtype), targets.reshape(-1, 1))
    return torch.cat([losses for _, losses, _ in chunks]).view_as(targets)


def _predictions(
    hidden: Tensor, head: Tensor, targets: Tensor, offsets: Tensor | None = None
) -> Iterator[tuple[slice, Tensor, Tensor]]:
    """Each chunk's rows, losses (rows, 1) and probabilities (rows, vocabulary). The next chunk overwrites those."""
    size = min(len(hidden), _rows_at_once(head))
    # Fresh buffers of this size cost more in page faults than the softmax does.
    logits = hidden.new_empty((size, len(head)))
    # The CPU's softmax may overwrite its input. CUDA's kernels make no such promise.
    probabilities = torch.empty_like(logits) if hidden.is_cuda else logits
    for start in range(0, len(hidden), size):
        rows, count = slice(start, start + size), min(size, len(hidden) - start)
        if offsets is None:
            torch.mm(hidden[rows], head.T, out=logits[:count])
        else:
            torch.addmm(offsets, hidden[rows], head.T, out=logits[:count])
        torch.softmax(logits[:count], -1, out=probabilities[:count])
        # A probability in bf16 is within 0.4%, so its logarithm is within 0.004: closer than a log-softmax in bf16.
        likelihoods = probabilities[:count].gather(1, targets[rows]).float()
        yield rows, -likelihoods.clamp_min(torch.finfo(torch.float32).tiny).log(), probabilities[:count]


def _rows_at_once(head: Tensor) -> int:
    if not head.is_cuda:
        return _CPU_ROWS
    room = torch.cuda.get_device_properties(head.device).total_memory // _CHUNKS_IN_A_CARD
    return max(1, int(room) // (len(head) * head.element_size() * _ROWS_MULTIPLE)) * _ROWS_MULTIPLE
