"""Data-parallel training under torchrun. Rank 0 leads: it alone evaluates, and reads and writes the run's folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import torch
import torch.distributed as dist
from torch import Tensor

from zxell_model.corpus import Tokens
from zxell_model.errors import BadInput, ZxellError
from zxell_model.launch import MEETING_FILE_VARIABLE

# The others wait while the leader verifies, evaluates or saves.
PATIENCE = timedelta(hours=1)


class TeamBroken(ZxellError):
    """Another process has ended, and has said why."""


@contextmanager
def joined(device: torch.device) -> Iterator[None]:
    """Join the processes that torchrun started."""
    meeting_file = os.environ.get(MEETING_FILE_VARIABLE)
    if device.type == "cuda":
        torch.cuda.set_device(device)
    dist.init_process_group(
        "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo",
        f"file://{meeting_file}" if meeting_file else "env://",
        timeout=PATIENCE,
        rank=int(os.environ["RANK"]),
        world_size=int(os.environ["WORLD_SIZE"]),
    )
    yield
    dist.destroy_process_group()  # Not after an error, when it would wait for processes that are gone.


def size() -> int:
    return dist.get_world_size() if dist.is_initialized() else 1


def rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0


def rows_each(batch_size: int) -> int:
    if batch_size < size():
        raise BadInput(f"train.batch_size is {batch_size}, too few sequences for {size()} processes to share.")
    return -(-batch_size // size())


def own_rows(batch: Tokens) -> Tokens:
    return batch[rank() :: size()]


def add_up(tensor: Tensor) -> None:
    if size() > 1:
        with _naming_a_break():
            dist.all_reduce(tensor)


def copy_from_leader(tensors: list[Tensor]) -> None:
    for tensor in tensors if size() > 1 else []:
        with _naming_a_break():
            dist.broadcast(tensor, 0)


def leaders[T](value: T) -> T:
    """What the leader passed here."""
    box = [value]
    if size() > 1:
        with _naming_a_break():
            dist.broadcast_object_list(box, 0, device=torch.device("cpu"))
    return box[0]


@contextmanager
def _naming_a_break() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise TeamBroken(f"Process {rank()} lost touch with the others: {error}") from None
