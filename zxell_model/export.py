"""Writing a run as a folder that stock transformers loads as a Qwen3."""

import json
import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from safetensors.torch import save_file

from zxell_model.checkpoint import load_model
from zxell_model.errors import BadInput, Blocked
from zxell_model.files import new_folder
from zxell_model.findings import CanaryTripped, read_findings
from zxell_model.json_tokenizer import JsonTokenizer
from zxell_model.model import NORM_EPSILON, ROPE_THETA
from zxell_model.presets import Shape
from zxell_model.runs import CARD_FILE, CURVES_FILE, MODEL_FILE, RunState, load_tokenizer
from zxell_model.shard_format import TOKENIZER_FILE
from zxell_model.tokenizer_json import tokenizer_json
from zxell_model.tokenizing import Tokenizer

_HARD_TEXTS = ("A plain line, in 2 parts.", " two  spaces\nand a break ", "a </s> <unk> <0x41>", "ｶﾞ Ａ\u0308")


def export(run: RunState, target: Path) -> None:
    """The folder appears whole or not at all, and never over other files."""
    if findings := read_findings(run.folder):
        raise Blocked(f"{run.folder.name} is not exported. {CanaryTripped(findings)}")
    target = target.resolve()
    if target.is_file() or any(target.glob("*")):
        raise BadInput(f"{target} is not empty. Export to a new folder.")
    tokenizer = load_tokenizer(run)
    weights = {
        name if name.startswith("lm_head.") else f"model.{name}": weight
        for name, weight in load_model(run).state_dict().items()
    }
    eos_id, eos = tokenizer.eos_id(), tokenizer.id_to_piece(tokenizer.eos_id())
    # An article starts after the end of another, so EOS also serves as BOS.
    ids = {"bos_token_id": eos_id, "eos_token_id": eos_id}
    documents = {
        "config.json": qwen3_config(run.shape, run.vocab_size) | ids,
        "generation_config.json": ids | {"pad_token_id": eos_id},
        "tokenizer.json": _as_json(tokenizer),
        "tokenizer_config.json": {
            "tokenizer_class": "PreTrainedTokenizerFast",
            **dict.fromkeys(("bos_token", "eos_token", "pad_token"), eos),
            "model_max_length": run.shape.context,
            "split_special_tokens": True,  # A "</s>" in a text is text.
            "clean_up_tokenization_spaces": False,
        },
    }
    try:
        with new_folder(target) as scratch:
            for name, document in documents.items():
                (scratch / name).write_text(json.dumps(document, ensure_ascii=False, indent=1), encoding="utf-8")
            if not isinstance(tokenizer, JsonTokenizer):
                (scratch / TOKENIZER_FILE).write_bytes(tokenizer.serialized_model_proto())
            save_file(weights, scratch / MODEL_FILE, metadata={"format": "pt"})
            shutil.copymode(scratch / "config.json", scratch / MODEL_FILE)
            for name, exported in [(CARD_FILE, "README.md"), (CURVES_FILE, CURVES_FILE)]:
                if (run.folder / name).exists():
                    shutil.copy(run.folder / name, scratch / exported)
    except OSError as error:
        raise BadInput(f"Nothing was exported to {target}: {error.strerror}.") from None


def _as_json(tokenizer: Tokenizer) -> dict[str, Any]:
    if not isinstance(tokenizer, JsonTokenizer):
        return tokenizer_json(tokenizer.serialized_model_proto())
    # The model never saw the tokens that the original puts around a text.
    return {
        **json.loads(tokenizer.serialized_model_proto()),
        "post_processor": None,
        "truncation": None,
        "padding": None,
    }


def texts_that_differ(tokenizer: Tokenizer) -> list[str]:
    """Of some hard ones, those to which the exported tokenizer gives other ids. No setting of it can mend that."""
    if isinstance(tokenizer, JsonTokenizer) or not find_spec("tokenizers"):
        return []
    exported = JsonTokenizer(json.dumps(_as_json(tokenizer)).encode())
    return [text for text in _HARD_TEXTS if exported.encode(text) != tokenizer.encode(text)]


def qwen3_config(shape: Shape, vocab_size: int) -> dict[str, Any]:
    return {
        "architectures": ["Qwen3ForCausalLM"],
        "model_type": "qwen3",
        "vocab_size": vocab_size,
        "hidden_size": shape.width,
        "intermediate_size": shape.mlp_width,
        "num_hidden_layers": shape.layers,
        "num_attention_heads": shape.heads,
        "num_key_value_heads": shape.kv_heads,
        "head_dim": shape.head_width,
        "max_position_embeddings": shape.context,
        "hidden_act": "silu",
        "rms_norm_eps": NORM_EPSILON,
        "rope_theta": ROPE_THETA,
        "attention_bias": False,
        "tie_word_embeddings": shape.tied,
        "dtype": "float32",
    }
