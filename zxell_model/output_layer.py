"""The output layer as one step uses it: whole, or only the rows of its candidates."""

import torch
from torch import Tensor

from zxell_model.candidates import Candidates
from zxell_model.hardware import Hardware
from zxell_model.loss import loss_and_gradients


class OutputLayer:
    def __init__(self, head: Tensor, candidates: Candidates | None, hardware: Hardware) -> None:
        assert head.grad is not None
        self._gradient, self._ids, self._offsets = head.grad, None, None
        if candidates:
            self._ids = hardware.put(candidates.ids)
            self._offsets = hardware.put(candidates.offsets).to(hardware.dtype)
        self._rows = (head.detach() if self._ids is None else head.detach()[self._ids]).to(hardware.dtype)

    def backward(self, hidden: Tensor, targets: Tensor, second_next_share: float) -> Tensor:
        """Adds to the gradients of the head and of all that made `hidden`. Returns the summed loss."""
        places = targets if self._ids is None else torch.searchsorted(self._ids, targets.contiguous())
        loss, hidden_gradient, rows_gradient = loss_and_gradients(
            hidden, self._rows, places, self._offsets, second_next_share
        )
        if self._ids is None:
            self._gradient.add_(rows_gradient)
        else:
            self._gradient.index_add_(0, self._ids, rows_gradient.float())
        hidden.backward(hidden_gradient)
        return loss
