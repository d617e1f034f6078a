"""The output layer as one step uses it: all of its rows, or those of the step's candidates."""

from torch import Tensor

from zxell_model.candidates import Candidates
from zxell_model.hardware import Hardware
from zxell_model.loss import loss_and_gradients


class OutputLayer:
    def __init__(self, head: Tensor, hardware: Hardware, candidates: Candidates | None) -> None:
        assert head.grad is not None
        self._gradient, self._sample = head.grad, candidates and [hardware.copy_of(each) for each in candidates]
        self._rows = (head.detach()[self._sample[0]] if self._sample else head.detach()).to(hardware.dtype)

    def learn(self, hidden: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Adds to the layer's own gradient. Returns the summed loss, and its gradient for `hidden`."""
        if self._sample:
            ids, offsets, places = self._sample
            loss, onward, own = loss_and_gradients(hidden, self._rows, places[targets], offsets.to(self._rows.dtype))
            self._gradient.index_add_(0, ids, own.float())
        else:
            loss, onward, own = loss_and_gradients(hidden, self._rows, targets)
            self._gradient.add_(own)
        return loss, onward
