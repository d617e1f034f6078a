"""Scoring by a multilingual embedding model: how alike a translation and its source are in meaning.

This is no trained quality estimator. It sees what is missing or off the subject, and little of grammar.
"""

from collections.abc import Iterator, Sequence
from itertools import batched
from typing import Any, NamedTuple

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
_TEXTS_AT_ONCE, _PAIRS_IN_MEMORY = 32, 256


class Embedded(NamedTuple):
    ids: list[int]
    states: np.ndarray
    """One for each token."""
    vector: np.ndarray
    """For the whole text, of length 1."""


def score_by_embedding(project: Project, pairs: Sequence[tuple[str, str]]) -> list[float]:
    """The cosine, less the share that was copied: a text that was not translated at all is most like its source."""
    cosines = [(source.vector @ translation.vector).clip(0, 1) for source, translation in embedded(project, pairs)]
    return [float(cosine) * (1 - _copied_share(*pair)) for cosine, pair in zip(cosines, pairs, strict=True)]


def _copied_share(source: str, translation: str) -> float:
    """Runs of four words, which few names are."""
    known, own = (
        list(zip(*(WORD.findall(text)[skip:] for skip in range(4)), strict=False)) for text in (source, translation)
    )
    return sum(map(set(known).__contains__, own)) / max(1, len(own))


def embedded(project: Project, pairs: Sequence[tuple[str, str]]) -> Iterator[tuple[Embedded, Embedded]]:
    import loky

    settings = settings_of(project)
    folder = hub.model_folder(project, _KEY, settings.quality.model_name)
    by_first_token = hub.read_config(folder, _KEY, "1_Pooling/config.json").get("pooling_mode_cls_token")
    # LaBSE's dense layer is its pooler.
    pooling = "mean" if not by_first_token else "pooler" if (folder / "2_Dense").is_dir() else "first"
    if not (folder / "tokenizer.json").is_file():
        raise BadInput(f"{_KEY}: {settings.quality.model_name} has no tokenizer.json.")
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MOST_TOKENS)
    threads = project.settings.compute.workers or loky.cpu_count()
    device = hub.device_for(settings.device)
    encoder = ctranslate2.Encoder(str(hub.converted(folder, _KEY)), device, compute_type="auto", intra_threads=threads)
    with project.progress("Scoring the pilot", len(pairs)) as advance:
        for some in batched(pairs, _PAIRS_IN_MEMORY, strict=False):
            ids = [tokenizer.encode(text).ids for pair in some for text in pair]
            found = _run(encoder, ids, pooling)
            yield from zip(found[0::2], found[1::2], strict=True)
            advance(len(some))


def _run(encoder: Any, ids: list[list[int]], pooling: str) -> list[Embedded]:
    found = {}
    for batch in batched(sorted(range(len(ids)), key=lambda number: len(ids[number])), _TEXTS_AT_ONCE, strict=False):
        output = encoder.forward_batch([ids[number] for number in batch])
        states = _as_array(output.last_hidden_state)
        firsts = _as_array(output.pooler_output) if pooling == "pooler" else states[:, 0]
        for row, number in enumerate(batch):
            own = states[row, : len(ids[number])]
            vector = own.mean(axis=0) if pooling == "mean" else firsts[row]
            found[number] = Embedded(ids[number], own, vector / np.linalg.norm(vector))
    return [found[number] for number in range(len(ids))]


def _as_array(view: Any) -> np.ndarray:
    return np.array(view.to(ctranslate2.DataType.float32).to_device(ctranslate2.Device.cpu))
