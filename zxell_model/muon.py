"""Muon (Jordan et al., 2024): momentum, orthogonalised before it is applied."""

from collections import defaultdict
from collections.abc import Iterable
from typing import cast

import torch
from torch import Tensor

NEWTON_SCHULZ_STEPS = 5
NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.7750, 2.0315)


class Muon(torch.optim.Optimizer):
    """Unlike torch's own, it batches matrices of one shape, and can work in fp32 where bf16 is slow."""

    def __init__(
        self, matrices: Iterable[Tensor], lr: float, weight_decay: float, dtype: torch.dtype, momentum: float = 0.95
    ) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        super().__init__([{"params": group} for group in by_shape.values()], {"lr": lr, "weight_decay": weight_decay})
        self.dtype, self.momentum = dtype, momentum

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        """A call for all matrices of a shape: on a GPU, a call for each would take longer than its work."""
        for group in self.param_groups:
            matrices, rate = group["params"], group["lr"]
            updates = orthogonalised(self._look_ahead(matrices).to(self.dtype)).float().contiguous()
            rows, columns = matrices[0].shape
            torch._foreach_mul_(matrices, 1 - rate * group["weight_decay"])
            torch._foreach_add_(matrices, updates.unbind(), alpha=-rate * max(1, rows / columns) ** 0.5)

    def _look_ahead(self, matrices: list[Tensor]) -> Tensor:
        """Advance the momentum, and return its Nesterov form."""
        for matrix in matrices:
            if not self.state[matrix]:
                self.state[matrix]["momentum"] = torch.zeros_like(matrix)
        momenta = [self.state[matrix]["momentum"] for matrix in matrices]
        gradients = [cast(Tensor, matrix.grad) for matrix in matrices]
        torch._foreach_lerp_(momenta, gradients, 1 - self.momentum)
        return torch.stack(torch._foreach_lerp(gradients, momenta, self.momentum))


def orthogonalised(matrices: Tensor) -> Tensor:
    """The same singular vectors, with the singular values brought near 1. The shape is (count, rows, columns)."""
    if matrices.size(1) > matrices.size(2):
        return orthogonalised(matrices.mT).mT
    a, b, c = NEWTON_SCHULZ_COEFFICIENTS
    x: Tensor = matrices / torch.linalg.matrix_norm(matrices, keepdim=True).clamp_min(1e-12)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
