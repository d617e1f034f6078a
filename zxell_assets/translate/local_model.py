"""A Marian or T5 model on CTranslate2. Such models learnt from single sentences, so that is all that they get."""

import re
from collections.abc import Sequence
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import ctranslate2
from sentencepiece import SentencePieceProcessor

from zxell_assets.project.folder import Project
from zxell_assets.project.language_tags import normalised
from zxell_assets.project.translate_settings import TranslateSettings
from zxell_assets.translate import hub
from zxell_assets.translate.translator import Capacity, Reply, Request
from zxell_assets.translate.unknowns import UNKNOWN, restore_unknowns
from zxell_model.errors import BadInput

_KEY = "translate.model"
_TAG = re.compile(r">>\w+<<")
_END = "</s>"
_SENTENCE_TOKENS = 128
_SENTENCES_AT_ONCE = {"cpu": 48, "cuda": 512}
_BATCH_BYTES = {"cpu": 32_000, "cuda": 1_000_000}


class LocalModel(NamedTuple):
    """All that a worker needs to load it."""

    weights: Path
    source_pieces: Path
    target_pieces: Path
    prefix: str
    device: str


def prepare(project: Project, settings: TranslateSettings) -> LocalModel:
    name, pair = settings.model_name, f"{settings.source_lang}_to_{settings.target_lang}"
    folder = hub.model_folder(project, _KEY, name)
    config = hub.read_config(folder, _KEY)
    is_marian = config.get("model_type") == "marian"
    source, target = (folder / file for file in (("source.spm", "target.spm") if is_marian else ("spiece.model",) * 2))
    if not (source.is_file() and target.is_file() and config.get("is_encoder_decoder")):
        raise BadInput(f"{_KEY}: {name} is no Marian or T5 model. Serve it, and set translate.endpoint.")
    task = (config.get("task_specific_params") or {}).get(f"translation_{pair}", {})
    prefix = task.get("prefix", "" if is_marian else None) if settings.prefix is None else settings.prefix
    if prefix is None:
        raise BadInput(f"{_KEY}: {name} lists no task translation_{pair}. Choose another, or set translate.prefix.")
    if is_marian:
        prefix = (
            _target_tag(
                settings, [piece for piece in hub.read_config(folder, _KEY, "vocab.json") if _TAG.fullmatch(piece)]
            )
            or prefix
        )
    return LocalModel(hub.converted(folder, _KEY), source, target, prefix, hub.device_for(settings.device))


def _target_tag(settings: TranslateSettings, tags: list[str]) -> str | None:
    """A model with several targets writes any of them unless a tag such as >>deu<< comes first."""
    if settings.prefix is None:
        chosen = [tag for tag in tags if normalised(tag.strip("<>")) == settings.target_lang]
    else:
        chosen = [tag for tag in tags if tag in settings.prefix.split()]
    if len(chosen) != 1 and (tags or (settings.prefix or "").startswith(">>")):
        raise BadInput(f"translate.prefix must be one of {settings.model_name}'s targets: {' '.join(tags) or 'none'}")
    return chosen[0] if chosen else None


class LocalTranslator:
    def __init__(self, model: LocalModel, settings: TranslateSettings) -> None:
        self.capacity = Capacity(_SENTENCE_TOKENS, 0, packs_sentences=False, batch_bytes=_BATCH_BYTES[model.device])
        self._settings, self._at_once = settings, _SENTENCES_AT_ONCE[model.device]
        self._source = SentencePieceProcessor(model_file=str(model.source_pieces))
        self._target = SentencePieceProcessor(model_file=str(model.target_pieces))
        # Marian's language tags, such as >>deu<<, are in its vocabulary but are not SentencePiece's.
        is_tag = model.prefix.startswith(">>")
        self._prefix = model.prefix.split() if is_tag else self._source.encode(model.prefix, out_type=str)
        if model.device == "cuda":
            hub.load_cublas()
        self._engine = ctranslate2.Translator(str(model.weights), model.device, compute_type="auto", intra_threads=1)

    def token_starts(self, text: str) -> list[int]:
        return [start for start, _ in self._source.encode(text, out_type="offset_mapping")["offsets"]]

    def translate(self, requests: Sequence[Request]) -> list[Reply]:
        pieces = [self._source.encode(request.text, out_type=str) for request in requests]
        order = sorted(range(len(requests)), key=lambda number: len(pieces[number]))
        replies: dict[int, Reply] = {}
        for batch in batched(order, self._at_once, strict=False):
            results = self._engine.translate_batch(
                [[*self._prefix, *pieces[number], _END] for number in batch],
                beam_size=self._settings.beam_size,
                max_decoding_length=max(requests[number].limit for number in batch),
                return_end_token=True,
            )
            for number, result in zip(batch, results, strict=True):
                replies[number] = self._reply(requests[number], pieces[number], result.hypotheses[0])
        return [replies[number] for number in range(len(requests))]

    def close(self) -> None:
        """Nothing waits."""

    def _reply(self, request: Request, source: list[str], output: list[str]) -> Reply:
        if output[-1:] != [_END] or len(output) > request.limit:
            return Reply("", "hit_limit")
        text = "".join(UNKNOWN if piece == "<unk>" else piece for piece in output[:-1]).replace("▁", " ")
        if UNKNOWN in text:
            unknown = [piece for piece in source if self._source.piece_to_id(piece) == self._source.unk_id()]
            text = restore_unknowns(text, request.text, unknown, self._settings.target_lang, self._target)
        return Reply(" ".join(text.split()))
