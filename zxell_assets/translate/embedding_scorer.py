"""Scoring by a multilingual embedding model: how alike a translation and its source are in meaning.

This is no trained quality estimator. It sees what is missing or off the subject, and little of grammar.
"""

from collections.abc import Sequence
from itertools import batched

import ctranslate2
import numpy as np
from tokenizers import Tokenizer

from zxell_assets.project.folder import Project
from zxell_assets.translate import hub
from zxell_assets.translate.branch import settings_of
from zxell_assets.translate.features import WORD
from zxell_model.errors import BadInput

_KEY = "translate.quality.model"
_MOST_TOKENS = 256
_TEXTS_AT_ONCE = 32


def score_by_embedding(project: Project, pairs: Sequence[tuple[str, str]]) -> list[float]:
    """The cosine, less the share that was copied: a text that was not translated at all is most like its source."""
    vectors = _embed(project, [text for pair in pairs for text in pair])
    cosines = (vectors[0::2] * vectors[1::2]).sum(axis=1).clip(0, 1)
    return [float(cosine) * (1 - _copied_share(*pair)) for cosine, pair in zip(cosines, pairs, strict=True)]


def _copied_share(source: str, translation: str) -> float:
    """Runs of four words, which few names are."""
    known, own = (
        list(zip(*(WORD.findall(text)[skip:] for skip in range(4)), strict=False)) for text in (source, translation)
    )
    return sum(map(set(known).__contains__, own)) / max(1, len(own))


def _embed(project: Project, texts: list[str]) -> np.ndarray:
    import loky

    settings = settings_of(project)
    folder = hub.model_folder(project, _KEY, settings.quality.model_name)
    by_first_token = hub.read_config(folder, _KEY, "1_Pooling/config.json").get("pooling_mode_cls_token")
    if not (folder / "tokenizer.json").is_file():
        raise BadInput(f"{_KEY}: {settings.quality.model_name} has no tokenizer.json.")
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MOST_TOKENS)
    threads = project.settings.compute.workers or loky.cpu_count()
    device = hub.device_for(settings.device)
    encoder = ctranslate2.Encoder(str(hub.converted(folder, _KEY)), device, compute_type="auto", intra_threads=threads)
    ids = [tokenizer.encode(text).ids for text in texts]
    order, vectors = sorted(range(len(ids)), key=lambda number: len(ids[number])), {}
    with project.progress("Scoring the pilot", sum(map(len, ids))) as advance:
        for batch in map(list, batched(order, _TEXTS_AT_ONCE, strict=False)):
            output = encoder.forward_batch([ids[number] for number in batch])
            # LaBSE's dense layer is its pooler.
            pooled = by_first_token and (folder / "2_Dense").is_dir()
            view = (output.pooler_output if pooled else output.last_hidden_state).to(ctranslate2.DataType.float32)
            for number, states in zip(batch, np.array(view.to_device(ctranslate2.Device.cpu)), strict=True):
                vectors[number] = states if pooled else states[: 1 if by_first_token else len(ids[number])].mean(axis=0)
            advance(sum(len(ids[number]) for number in batch))
    matrix = np.array([vectors[number] for number in range(len(ids))])
    return np.asarray(matrix / np.linalg.norm(matrix, axis=1, keepdims=True))
