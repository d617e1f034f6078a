"""Compiling the model's block, where that is possible and repays its minute."""

import os
from collections.abc import Callable

import torch
from torch import Tensor

from zxell_model.errors import BadInput
from zxell_model.files import cache_folder
from zxell_model.model import Block
from zxell_model.settings import TrainSettings

RunBlock = Callable[[Block, Tensor, Tensor], Tensor]

# The arithmetic of a run that takes several minutes uncompiled.
PAYING_FLOPS = {"cpu": 1e14, "cuda": 3e15}


def block_runner(settings: TrainSettings, vocab_size: int, device: torch.device) -> RunBlock:
    """One compiled block serves every layer, so a deep model compiles as fast as a shallow one."""
    flops = 6 * settings.shape.multiplications(vocab_size) * settings.steps * settings.tokens_per_step
    if settings.compile is False or (settings.compile == "auto" and flops < PAYING_FLOPS[device.type]):
        return _run_block
    try:
        torch.compile(torch.sin)(torch.ones(2, device=device))
    except Exception as error:  # A missing compiler, header or Triton each raise a type of their own.
        if settings.compile == "auto":
            return _run_block
        cause = str(error).partition("\n")[0]
        raise BadInput(f'train.compile is true, but nothing compiles here ({cause}). Set it to "auto".') from None
    # Fixed sizes give the fastest code. But a machine's share varies, and compiling for each would cost it a round.
    return torch.compile(_run_block, dynamic=None if settings.mode == "rounds" else False)


def _run_block(block: Block, x: Tensor, turns: Tensor) -> Tensor:
    return block.forward(x, turns)


def keep_compiled_code() -> None:
    """PyTorch's own place for it is the temporary folder, which a restart empties. Call before any optimiser exists."""
    caches = cache_folder().parent
    if os.access(caches if caches.exists() else caches.parent, os.W_OK):
        os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(cache_folder() / "compiled"))
