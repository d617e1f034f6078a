"""The run folder: `run.json` says what a run is and how far it has come, and `log.jsonl` how it went."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field, JsonValue, ValidationError

from zxell_model.articles import Hashes
from zxell_model.errors import BadInput, Blocked
from zxell_model.escaping import harmless
from zxell_model.files import write_atomically
from zxell_model.presets import Shape
from zxell_model.settings import TrainSettings
from zxell_model.shard_format import ShardIndex, tokenizer_in
from zxell_model.tokenizing import Tokenizer, open_tokenizer

STATE_FILE = "run.json"
LOG_FILE = "log.jsonl"
MODEL_FILE = "model.safetensors"
TRAINED_ON_FILE = "trained_on.u64"
CARD_FILE = "model_card.md"
CURVES_FILE = "curves.png"

LogLine = dict[str, Any]


class RunState(BaseModel, frozen=True):
    """The content of `run.json`: the run as of its last checkpoint."""

    format: Literal[1, 2] = 2
    """From 2 on, the head may be untied."""
    folder: Path = Field(exclude=True)
    """Where it was read from. It is not stored, so that a run can be moved."""
    data_fingerprint: str
    tokenizer_sha256: str | None
    trained_on_sha256: str | None = None
    """Of the file that identifies the train articles."""
    parent_sha256: str | None = None
    """Of the checkpoint that `init_from` named."""
    settings: dict[str, JsonValue]
    """Those that decide the weights."""
    shape: Shape
    vocab_size: int
    parameters: int
    steps: int
    step: int = 0
    tokens: int = 0
    """Trained on so far."""
    elapsed_s: float = 0
    hardware: list[str] = []
    """Each device and precision that has trained it."""
    finished: bool = False
    perplexities: dict[str, float] = {}
    """Of the last evaluation: "all", and each language in val. Empty where val is."""
    checkpoint_file: str = MODEL_FILE
    checkpoint_sha256: str | None = None
    """None until the first checkpoint is written."""

    @property
    def checkpoint(self) -> Path:
        return self.folder / self.checkpoint_file

    def matches(self, index: ShardIndex, settings: TrainSettings) -> bool:
        return not self.differences(index, settings)

    def differences(self, index: ShardIndex, settings: TrainSettings) -> list[str]:
        wanted = settings.deciding()
        found = [
            f"{key} was {self.settings.get(key, 'unset')} and is now {wanted.get(key, 'unset')}"
            for key in sorted(self.settings | wanted)
            if self.settings.get(key) != wanted.get(key)
        ]
        if self.tokenizer_sha256 != index.tokenizer_sha256:
            found.append("the tokenizer has changed")
        elif self.data_fingerprint != index.fingerprint:
            found.append("the shards have changed")
        if self.has_another_parent(settings):
            found.append(f"{settings.init_from} has another checkpoint now")
        return found

    def may_know_held_out_text(self, index: ShardIndex) -> bool:
        """In another version. Within one set of shards, the search for leaks has ruled that out."""
        return self.data_fingerprint != index.fingerprint or self.parent_sha256 is not None

    def has_another_parent(self, settings: TrainSettings) -> bool:
        parent = read_run(self.folder.parent / settings.init_from) if settings.init_from else None
        return bool(parent and self.parent_sha256 not in (None, parent.checkpoint_sha256))


def run_folder(runs_dir: Path, index: ShardIndex, settings: TrainSettings) -> Path:
    parent = parent_run(runs_dir, index, settings)
    ancestry = [parent.checkpoint_sha256] if parent else []
    identity = json.dumps([index.fingerprint, settings.deciding(), *ancestry], sort_keys=True)
    return runs_dir / (settings.name or f"{settings.preset}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}")


def parent_run(runs_dir: Path, index: ShardIndex, settings: TrainSettings) -> RunState | None:
    """The run that `init_from` names."""
    if settings.init_from is None:
        return None
    parent = read_run(runs_dir / settings.init_from)
    if parent is None or parent.checkpoint_sha256 is None:
        raise BadInput(f"train.init_from names {runs_dir / settings.init_from}, which holds no checkpoint.")
    if parent.settings["preset"] != settings.preset:
        raise BadInput(f"train.init_from names a run of preset {parent.settings['preset']}, not {settings.preset}.")
    if index.tokenizer_sha256 not in (None, parent.tokenizer_sha256):
        theirs = tokenizer_in(parent.folder).name
        raise BadInput(f"train.init_from names a run with another tokenizer. Build the shards with its {theirs}.")
    return parent


def read_run(folder: Path) -> RunState | None:
    """None where no run has begun. Blocked where `run.json` is damaged or a finished run has lost its checkpoint."""
    path = folder / STATE_FILE
    try:
        state = RunState.model_validate({**json.loads(path.read_bytes()), "folder": folder})
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValidationError, ValueError, TypeError):
        raise Blocked(f"{path} is damaged or from a later release. {restore_advice(folder)}") from None
    if state.finished and not state.checkpoint.is_file():
        raise Blocked(f"{state.checkpoint} is missing. {restore_advice(folder)}")
    return state


def runs_in(runs_dir: Path) -> list[RunState]:
    """The oldest first. One that is damaged is left out: whoever opens it is told so."""
    runs = []
    for path in sorted(runs_dir.glob(f"[!.]*/{STATE_FILE}"), key=lambda path: path.stat().st_mtime):
        with suppress(Blocked):
            runs.append(open_run(path.parent))
    return runs


def open_run(folder: Path) -> RunState:
    state = read_run(folder)
    if state is None:
        raise BadInput(f"{folder} is no run: it has no {STATE_FILE}.")
    return state


def load_tokenizer(state: RunState) -> Tokenizer:
    return open_tokenizer(_read_verified(state, tokenizer_in(state.folder).name, state.tokenizer_sha256))


def trained_on(state: RunState) -> Hashes:
    """Every article in the train shards of the run, and of those that it was annealed from."""
    return np.frombuffer(_read_verified(state, TRAINED_ON_FILE, state.trained_on_sha256), "<u8")


def write_trained_on(folder: Path, hashes: Hashes) -> str:
    """Returns the file's sha256."""
    content = hashes.astype("<u8").tobytes()
    write_atomically(folder / TRAINED_ON_FILE, content)
    return hashlib.sha256(content).hexdigest()


def _read_verified(state: RunState, name: str, sha256: str | None) -> bytes:
    path = state.folder / name
    if path.is_file() and hashlib.sha256(content := path.read_bytes()).hexdigest() == sha256:
        return content
    raise Blocked(f"{path} is missing or corrupt. {restore_advice(state.folder)}")


def restore_advice(folder: Path) -> str:
    return f"Restore it from a copy, or move {folder} away to train again."


def write_run(state: RunState) -> None:
    write_atomically(state.folder / STATE_FILE, state.model_dump_json(indent=1).encode())


def run_to_continue(folder: Path, index: ShardIndex, settings: TrainSettings) -> RunState | None:
    """The folder's run, finished or not, or None where a new one may start. BadInput if it holds another's work."""
    advice = "Set train.name to a new name, or move that folder away."
    state = read_run(folder)
    if state is None:
        if folder.is_file() or any(folder.glob("[!.]*")):
            raise BadInput(f"{folder} is in use but has no {STATE_FILE}, so it is no run to resume. {advice}")
        return None
    if state.checkpoint_sha256 is None:  # Nothing was saved, so nothing is lost.
        return None
    if state.matches(index, settings):
        return state
    kind = "a finished run" if state.finished else f"a run stopped at step {state.step:,} of {state.steps:,}"
    changes = "; ".join(state.differences(index, settings))
    raise BadInput(f"{folder} holds {kind}, which is never overwritten, and {changes}. {advice}")


def read_log(folder: Path) -> list[LogLine]:
    """Safe while the run trains, and after a crash: a last line that is not whole is left out."""
    path = folder / LOG_FILE
    try:
        return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1] if line.strip()]
    except FileNotFoundError:
        return []
    except ValueError:
        raise Blocked(f"{path} is damaged. Delete the line that is not JSON.") from None


def perplexities_in(line: LogLine) -> dict[str, float]:
    return {name: value for name, value in line.items() if name not in ("step", "eval")} if "eval" in line else {}


def describe_line(line: LogLine) -> str:
    if "eval" in line:
        figures = ", ".join(f"{name} {value:,.1f}" for name, value in perplexities_in(line).items())
        return f"Step {line['step']:,}: val perplexity {figures}"
    machines = line.get("machines", [])
    total = sum(machine["windows"] for machine in machines)
    shares = "".join(f", {harmless(machine['name'])} {machine['windows'] / total:.0%}" for machine in machines)
    return f"Step {line['step']:,}: loss {line['loss']:.3f}, {line['tok_per_s']:,} tokens/s{shares}"


def append_log(folder: Path, line: LogLine) -> None:
    with (folder / LOG_FILE).open("a", encoding="utf-8") as log:
        log.write(json.dumps(line) + "\n")


def rewrite_log(folder: Path, lines: list[LogLine]) -> None:
    write_atomically(folder / LOG_FILE, "".join(json.dumps(line) + "\n" for line in lines).encode())
