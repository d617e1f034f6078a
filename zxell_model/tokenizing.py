"""Tokenizers of either kind, a SentencePiece model or a tokenizer.json, behind SentencePiece's interface."""

from sentencepiece import SentencePieceProcessor

from zxell_model.json_tokenizer import JsonTokenizer
from zxell_model.shard_format import TOKENIZER_FILE, TOKENIZER_JSON

SPACE_MARK = "\u2581"
"""What SentencePiece writes for a space. In a text, it would come back as one."""


Tokenizer = SentencePieceProcessor | JsonTokenizer


def open_tokenizer(content: bytes) -> Tokenizer:
    """Raises ValueError or RuntimeError where it is neither."""
    return (
        JsonTokenizer(content)
        if file_name_of(content) == TOKENIZER_JSON
        else SentencePieceProcessor.from_proto(content)
    )


def file_name_of(content: bytes) -> str:
    return TOKENIZER_JSON if content.startswith((b"{", b"\xef\xbb\xbf{")) else TOKENIZER_FILE


def encode(processor: Tokenizer, text: str) -> list[int]:
    """SentencePiece's ids, but the space mark is spelt in bytes where the model is otherwise lossless."""
    if SPACE_MARK in text and not isinstance(processor, JsonTokenizer):
        first, *others = processor.encode(text.split(SPACE_MARK))
        mark = [processor.piece_to_id(f"<0x{byte:02X}>") for byte in SPACE_MARK.encode()]
        ids = [*first, *(token for part in others for token in (*mark, *part))]
        if processor.decode(ids) == text:
            return ids
    return list(processor.encode(text))
