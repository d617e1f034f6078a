"""A SentencePiece model as the `tokenizer.json` that transformers and model servers read."""

from base64 import b64encode
from typing import Any

from sentencepiece.sentencepiece_model_pb2 import ModelProto, TrainerSpec

from zxell_model.errors import BadInput

Json = dict[str, Any]

SPACE = "▁"


def tokenizer_json(sentencepiece_model: bytes) -> Json:
    model = ModelProto.FromString(sentencepiece_model)
    if model.trainer_spec.model_type not in (TrainerSpec.BPE, TrainerSpec.UNIGRAM) or any(
        entry.type == entry.USER_DEFINED and len(entry.piece) > 1 for entry in model.pieces
    ):
        raise BadInput("Only BPE and unigram tokenizers without user-defined words can be exported with the same ids.")
    if model.trainer_spec.treat_whitespace_as_suffix or any(piece.type == piece.UNUSED for piece in model.pieces):
        raise BadInput(
            "A tokenizer with spaces as suffixes, or with unused pieces, cannot be exported with the same ids."
        )
    flags = {"special": True, **dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)}
    decoders: list[Json] = [_replace({"String": SPACE}, " "), {"type": "ByteFallback"}, {"type": "Fuse"}]
    if model.normalizer_spec.add_dummy_prefix:
        decoders.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": number, "content": entry.piece, **flags}
            for number, entry in enumerate(model.pieces)
            if entry.type in (entry.CONTROL, entry.UNKNOWN)
        ],
        "normalizer": {"type": "Sequence", "normalizers": _normalisers(model.normalizer_spec)},
        "pre_tokenizer": None,
        "post_processor": None,
        "decoder": {"type": "Sequence", "decoders": decoders},
        "model": {"byte_fallback": model.trainer_spec.byte_fallback, **_vocabulary(model)},
    }


def _normalisers(spec: Any) -> list[Json]:
    steps: list[Json] = []
    if spec.precompiled_charsmap:
        steps.append({"type": "Precompiled", "precompiled_charsmap": b64encode(spec.precompiled_charsmap).decode()})
    if spec.remove_extra_whitespaces:
        steps += [_replace({"Regex": " {2,}"}, " "), _replace({"Regex": r"\A | \z"}, "")]
    if spec.add_dummy_prefix:
        steps.append({"type": "Prepend", "prepend": SPACE})
    return [*steps, _replace({"String": " "}, SPACE)]


def _replace(pattern: Json, content: str) -> Json:
    return {"type": "Replace", "pattern": pattern, "content": content}


def _vocabulary(model: Any) -> Json:
    unknown = model.trainer_spec.unk_id
    if model.trainer_spec.model_type == TrainerSpec.UNIGRAM:
        return {"type": "Unigram", "unk_id": unknown, "vocab": [[entry.piece, entry.score] for entry in model.pieces]}
    # SentencePiece joins any two neighbours that make a piece, the piece with the highest score first.
    scores = {entry.piece: entry.score for entry in model.pieces if entry.type == entry.NORMAL}
    merges = [
        [piece[:cut], piece[cut:]]
        for piece in sorted(scores, key=lambda piece: -scores[piece])
        for cut in range(len(piece) - 1, 0, -1)
        if piece[:cut] in scores and piece[cut:] in scores
    ]
    vocab = {entry.piece: number for number, entry in enumerate(model.pieces)}
    return {"type": "BPE", "unk_token": model.pieces[unknown].piece, "fuse_unk": True, "vocab": vocab, "merges": merges}
