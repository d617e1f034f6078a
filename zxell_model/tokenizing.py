"""Text to ids, without the one loss that SentencePiece has of its own."""

from sentencepiece import SentencePieceProcessor

SPACE_MARK = "\u2581"
"""What SentencePiece writes for a space. In a text, it would come back as one."""


def encode(processor: SentencePieceProcessor, text: str) -> list[int]:
    """SentencePiece's ids, but the space mark is spelt in bytes where the model is otherwise lossless."""
    if SPACE_MARK in text:
        first, *others = processor.encode(text.split(SPACE_MARK))
        mark = [processor.piece_to_id(f"<0x{byte:02X}>") for byte in SPACE_MARK.encode()]
        ids = [*first, *(token for part in others for token in (*mark, *part))]
        if processor.decode(ids) == text:
            return ids
    return list(processor.encode(text))
