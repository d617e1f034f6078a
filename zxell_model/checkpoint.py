"""Checkpoints, as safetensors. One counts only once `run.json` names it, so a crash leaves the one before."""

import shutil

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from zxell_model.errors import Blocked
from zxell_model.files import replacing, sha256_of
from zxell_model.findings import CanaryTripped, Finding, Findings
from zxell_model.learner import Learner
from zxell_model.model import Decoder
from zxell_model.runs import MODEL_FILE, STATE_FILE, RunState, restore_advice, write_run

_WEIGHTS = "model."
_KEPT = "kept."


def save_checkpoint(learner: Learner, state: RunState) -> RunState:
    """Commit the learner as `state`. A finished run keeps its weights alone."""
    if not all(weight.isfinite().all() for weight in learner.model.parameters()):
        raise diverged(state.step)
    tensors = learner.model.state_dict(prefix=_WEIGHTS) if state.finished else snapshot(learner)
    path = state.folder / (MODEL_FILE if state.finished else f"checkpoint_{state.step:06}.safetensors")
    with replacing(path) as scratch:
        save_file(tensors, scratch, metadata={"format": "pt"})
        shutil.copymode(state.folder / STATE_FILE, scratch)  # safetensors makes files that only their owner can read.
    saved = state.model_copy(update={"checkpoint_file": path.name, "checkpoint_sha256": sha256_of(path)})
    write_run(saved)
    if state.checkpoint != path:
        state.checkpoint.unlink(missing_ok=True)
    return saved


def diverged(step: int) -> CanaryTripped:
    message = "Training diverged: its numbers are no longer finite. Lower train.learning_rate."
    return CanaryTripped(Findings(step=step, findings=[Finding(kind="diverged", message=message)]))


def snapshot(learner: Learner) -> dict[str, Tensor]:
    """The weights and the optimisers' state, on the CPU."""
    tensors = learner.model.state_dict(prefix=_WEIGHTS)
    names: dict[Tensor, str] = {weight: name for name, weight in learner.model.named_parameters()}
    for optimiser in learner.optimisers:
        for weight, moments in optimiser.state.items():
            tensors |= {_moments_prefix(names[weight]) + key: value for key, value in moments.items()}
    tensors |= {_KEPT + name: tensor for name, tensor in learner.kept.items()}
    return {name: tensor.cpu() for name, tensor in tensors.items()}


def restore_learner(learner: Learner, state: RunState) -> None:
    restore_snapshot(learner, _read(state), state.step)


def restore_snapshot(learner: Learner, tensors: dict[str, Tensor], step: int) -> None:
    learner.model.load_state_dict(_under(_WEIGHTS, tensors))
    names = {weight: name for name, weight in learner.model.named_parameters()}
    for optimiser in learner.optimisers:
        for group in optimiser.param_groups:
            for weight in group["params"]:
                moments = _under(_moments_prefix(names[weight]), tensors)
                optimiser.state[weight] = {key: value.to(weight.device, copy=True) for key, value in moments.items()}
    learner.step = step
    # In place, since the sampler and a coordinator hold this dictionary too.
    learner.kept.clear()
    learner.kept |= {name: kept.clone() for name, kept in _under(_KEPT, tensors).items()}


def load_model(state: RunState, device: torch.device | str = "cpu") -> Decoder:
    model = Decoder(state.shape, state.vocab_size)
    load_weights(model, state)
    return model.to(device)


def load_weights(model: Decoder, state: RunState) -> None:
    model.load_state_dict(_under(_WEIGHTS, _read(state)))


def verify_checkpoint(state: RunState) -> None:
    if state.checkpoint_sha256 is None:
        raise Blocked(f"The run in {state.folder} has saved no checkpoint yet. Train it first.")
    if not state.checkpoint.is_file() or sha256_of(state.checkpoint) != state.checkpoint_sha256:
        raise Blocked(
            f"{state.checkpoint} is missing or corrupt: it lacks the sha256 that {STATE_FILE} lists. "
            + restore_advice(state.folder)
        )


def _read(state: RunState) -> dict[str, Tensor]:
    verify_checkpoint(state)
    return load_file(state.checkpoint)


def _moments_prefix(weight_name: str) -> str:
    return f"optimiser.{weight_name}."


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
