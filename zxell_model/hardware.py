"""Choosing the device, the precision and how much of a batch to hold at once."""

import ctypes
import os
import platform
import re
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from zxell_model import team
from zxell_model.errors import BadInput
from zxell_model.presets import Shape
from zxell_model.settings import DEVICE_PATTERN, Precision, TrainSettings

CPU_ACTIVATION_BYTES = 256 * 2**20
# What the backward pass keeps in fp32 for one token, per layer and unit of width. bf16 needs less.
BYTES_PER_ACTIVATION = 100


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype
    """Of matrix products. Weights, gradients and optimiser state are always fp32."""
    micro_batch_size: int

    def autocast(self, enabled: bool = True) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=enabled and self.dtype == torch.bfloat16)

    def micro_batches(self, windows: NDArray[np.uint16]) -> list[tuple[Tensor, Tensor]]:
        """Inputs and targets on the device, from rows of context + 1 tokens."""
        tokens = torch.from_numpy(windows.astype(np.int64))
        if self.device.type == "cuda":  # A copy from unpinned memory would wait for the step before.
            tokens = tokens.pin_memory().to(self.device, non_blocking=True)
        return [(part[:, :-1], part[:, 1:]) for part in tokens.split(self.micro_batch_size)]


def choose_hardware(settings: TrainSettings) -> Hardware:
    hardware = hardware_to_run(settings.shape, settings.device, settings.precision)
    rows, fitting = team.rows_each(settings.batch_size), hardware.micro_batch_size
    # Equal micro-batches are compiled once.
    even = next((size for size in range(fitting, fitting // 2, -1) if rows % size == 0), fitting)
    return replace(hardware, micro_batch_size=settings.micro_batch_size or even)


def hardware_to_run(shape: Shape, device_name: str = "auto", precision: Precision = "auto") -> Hardware:
    device = choose_device(device_name)
    bf16 = _is_fast_at_bf16(device) if precision == "auto" else precision == "bf16"
    # A quarter of a card leaves room for the weights, the optimiser and a chunk of logits.
    budget = (
        torch.cuda.get_device_properties(device).total_memory // 4 if device.type == "cuda" else CPU_ACTIVATION_BYTES
    )
    width = max(shape.width, shape.heads * shape.head_width)
    fitting = max(1, budget // (BYTES_PER_ACTIVATION * shape.layers * width * shape.context))
    return Hardware(device, torch.bfloat16 if bf16 else torch.float32, fitting)


def reuse_freed_memory() -> None:
    """For the rest of the process. glibc otherwise unmaps large tensors, and each step faults its pages in anew."""
    if platform.libc_ver()[0] == "glibc":
        m_trim_threshold, m_mmap_max = -1, -4
        libc = ctypes.CDLL(None)
        libc.mallopt(m_mmap_max, 0)
        libc.mallopt(m_trim_threshold, 2**31 - 1)


def choose_device(name: str) -> torch.device:
    if not re.match(DEVICE_PATTERN, name):
        raise BadInput(f'The device must be auto, cpu, cuda or cuda:N, not "{name}".')
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if name == "auto":
        name = "cuda" if gpus else "cpu"
    if name == "cuda":
        name = f"cuda:{os.environ.get('LOCAL_RANK', 0)}"  # Under torchrun, each process has a GPU of its own.
    if name != "cpu" and int(name.partition(":")[2] or 0) >= gpus:
        raise BadInput(
            f'The device is "{name}", but PyTorch {torch.__version__} finds {gpus} CUDA devices here. '
            'Set train.device to "auto", or install a PyTorch built for CUDA.'
        )
    return torch.device(name)


def _is_fast_at_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("amx_bf16") or capabilities.get("avx512_bf16"))
