"""Choosing the device, the precision and how much of a batch to hold at once."""

import ctypes
import os
import platform
import re
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from zxell_model import team
from zxell_model.errors import BadInput
from zxell_model.escaping import tell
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

    def __str__(self) -> str:
        name = torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else "the CPU"
        return f"{name} in {'bf16' if self.dtype == torch.bfloat16 else 'fp32'}"

    def autocast(self, enabled: bool = True) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=enabled and self.dtype == torch.bfloat16)

    def put(self, values: NDArray[Any]) -> Tensor:
        tensor = torch.from_numpy(values)
        # A copy from unpinned memory would wait for the step before.
        return tensor.pin_memory().to(self.device, non_blocking=True) if self.device.type == "cuda" else tensor

    def micro_batches(self, windows: NDArray[np.uint16]) -> list[tuple[Tensor, Tensor]]:
        """Inputs and targets on the device, from rows of context + 1 tokens."""
        return [(part[:, :-1], part[:, 1:]) for part in self.put(windows.astype(np.int64)).split(self.micro_batch_size)]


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
    if name == "cpu":
        return torch.device("cpu")
    # Where several processes train on a machine, each has a GPU of its own.
    number = int(name.partition(":")[2] or os.environ.get("LOCAL_RANK", "0"))
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
        fault = _fault_of(torch.device("cuda", number)) if number < gpus else None
    if any("driver" in str(each.message) and "too old" in str(each.message) for each in warned):
        fault = f"The NVIDIA driver is too old for PyTorch {torch.__version__}. Update it."
    if name == "auto" and (fault or not gpus):
        if fault:
            tell(f"{fault} Until then, the CPU is used.")
        return torch.device("cpu")
    if number >= gpus and not fault:
        fault = (
            f'The device is "cuda:{number}", but PyTorch {torch.__version__} finds {gpus} CUDA devices here. '
            'Set train.device to "auto", or install a PyTorch built for CUDA.'
        )
    if fault:
        raise BadInput(fault)
    return torch.device("cuda", number)


def _fault_of(device: torch.device) -> str | None:
    """PyTorch counts a card whether or not it has code for it."""
    major, minor = torch.cuda.get_device_capability(device)
    built_for = [int(re.sub(r"\D", "", name)) for name in torch.cuda.get_arch_list()]
    if 10 * major + minor < min(built_for, default=0):
        card = f"{torch.cuda.get_device_name(device)} (sm_{major}{minor})"
        return (
            f"PyTorch {torch.__version__} has no code for the {card}. "
            "The last that has for Pascal cards is torch 2.14.0+cu126: install that."
        )
    try:
        torch.ones(1, device=device).add(1).item()
    except RuntimeError as error:
        return f"The GPU {device} fails at a first sum: {str(error).splitlines()[0]}. Free or mend it."
    return None


def _is_fast_at_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("amx_bf16") or capabilities.get("avx512_bf16"))
