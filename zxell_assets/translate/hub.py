"""Fetching a model, and converting it for CTranslate2 once for all of a user's projects."""

import ctypes
import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import ctranslate2
import huggingface_hub
from filelock import FileLock
from huggingface_hub import constants

from zxell_assets.project.fingerprints import digest
from zxell_assets.project.folder import Project
from zxell_model.errors import BadInput
from zxell_model.escaping import tell
from zxell_model.files import new_folder

_SMALL_FILES = ["*.json", "*.model", "*.spm", "vocab.txt"]
_CUBLAS = "libcublas.so.12"
_OTHER_RUNTIMES = ["onnx/*", "openvino/*"]


def model_folder(project: Project, key: str, name: str) -> Path:
    """The folder that `name` is, or the hub's model of that name. One that was fetched before needs no network."""
    if (folder := project.resolve(name)).is_dir():
        return folder
    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        cached = huggingface_hub.try_to_load_from_cache(name, "config.json")
        if isinstance(cached, str) and _converted_path(Path(cached).parent).is_dir():
            return Path(cached).parent
        has_safetensors = any(file.endswith(".safetensors") for file in huggingface_hub.list_repo_files(name))
        wanted = [*_SMALL_FILES, "*.safetensors" if has_safetensors else "pytorch_model*.bin"]
        return Path(huggingface_hub.snapshot_download(name, allow_patterns=wanted, ignore_patterns=_OTHER_RUNTIMES))
    # The hub's client passes on the errors of whichever HTTP library it uses.
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise BadInput(f"{key}: {name} is no folder, and the Hugging Face hub did not give it: {cause}") from None


def read_config(folder: Path, key: str, name: str = "config.json") -> dict[str, Any]:
    try:
        return dict(json.loads((folder / name).read_bytes()))
    except (OSError, ValueError) as error:
        raise BadInput(f"{key}: {folder} is no model that zxell can use, as {name} cannot be read: {error}") from None


def converted(folder: Path, key: str) -> Path:
    """With 8-bit weights."""
    target = _converted_path(folder)
    with FileLock(target.with_suffix(".lock")):
        if not target.is_dir():
            from transformers.utils import logging

            logging.set_verbosity_error()
            logging.disable_progress_bar()
            try:
                with new_folder(target) as scratch:
                    converter = ctranslate2.converters.TransformersConverter(str(folder))
                    converter.convert(str(scratch), quantization="int8", force=True)
            except (OSError, ValueError) as error:
                raise BadInput(f"{key}: CTranslate2 cannot convert {folder}: {str(error)[:300]}") from None
    return target


def device_for(name: str) -> str:
    has_gpu = name != "cpu" and ctranslate2.get_cuda_device_count() > 0
    if name == "cuda" and not has_gpu:
        raise BadInput('translate.device is "cuda", but CTranslate2 finds no GPU here. Set it to "auto".')
    if has_gpu and not load_cublas():
        lack = f"CTranslate2 needs {_CUBLAS} for the GPU: pip install nvidia-cublas-cu12"
        if name == "cuda":
            raise BadInput(lack)
        tell(f"{lack}\nUntil then, the CPU is used.")
        return "cpu"
    return "cuda" if has_gpu else "cpu"


def load_cublas() -> bool:
    """CTranslate2 looks for it only at its first product, and not in Python's packages. PyTorch brings version 13."""
    for library in (_CUBLAS, *(Path(folder, "nvidia", "cublas", "lib", _CUBLAS) for folder in sys.path)):
        with suppress(OSError):
            return bool(ctypes.CDLL(str(library)))
    return False


def _converted_path(folder: Path) -> Path:
    weights = sorted([*folder.glob("*.safetensors"), *folder.glob("*.bin")])
    stamps = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in weights]
    return Path(huggingface_hub.cached_assets_path("zxell", "ctranslate2")) / digest(str(folder), stamps)[:24]
