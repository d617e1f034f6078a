"""A tokenizer.json of the `tokenizers` library, with the methods of SentencePiece that zxell uses."""

import re
from importlib.util import find_spec
from typing import Any

from zxell_model.errors import BadInput

# The file does not say which of its special tokens ends a text. These do, the likelier first.
_ENDS = ("<|endoftext|>", "<|end_of_text|>", "</s>", "<eos>", "<EOS>", "<｜end▁of▁sentence｜>", "[EOS]", "[SEP]")
_UNKNOWNS = ("<unk>", "[UNK]")


class JsonTokenizer:
    def __init__(self, content: bytes) -> None:
        if not find_spec("tokenizers"):
            raise BadInput('A tokenizer.json needs another library: pip install "zxell[tokenizers]"')
        from tokenizers import Tokenizer

        try:
            self._inner: Any = Tokenizer.from_str(content.decode("utf-8-sig"))
        except Exception as error:  # It raises nothing narrower.
            raise ValueError(str(error)) from None
        self._content, self._inner.encode_special_tokens = content, True
        self._inner.no_truncation()
        self._inner.no_padding()
        special = {
            each.content: number for number, each in self._inner.get_added_tokens_decoder().items() if each.special
        }
        self._eos = next((special[name] for name in _ENDS if name in special), -1)
        self._unknown = next((special[name] for name in _UNKNOWNS if name in special), self._eos)
        self._special = {name: number for name, number in special.items() if name not in _UNKNOWNS}
        self._spelt = re.compile(
            "|".join(f"(?<={re.escape(name[0])})(?={re.escape(name[1:])})" for name in self._special)
        )
        self._openings = {name[:2] for name in self._special}
        self._size = int(max(self._inner.get_vocab().values())) + 1

    def encode(self, text: str | list[str], add_eos: bool = False) -> Any:
        texts = [text] if isinstance(text, str) else text
        encoded = [self._as_text(*pair) for pair in zip(texts, self._ids(texts), strict=True)]
        encoded = [[*ids, self._eos] for ids in encoded] if add_eos else encoded
        return encoded[0] if isinstance(text, str) else encoded

    def decode(self, ids: list[int] | list[list[int]]) -> Any:
        return self._inner.decode_batch(ids) if ids and isinstance(ids[0], list) else self._inner.decode(ids)

    def eos_id(self) -> int:
        return self._eos

    def unk_id(self) -> int:
        return self._unknown

    def get_piece_size(self) -> int:
        return self._size

    def id_to_piece(self, number: int) -> str:
        return str(self._inner.id_to_token(number))

    def is_byte(self, ids: list[int]) -> list[bool]:
        return [bool(re.fullmatch("<0x..>", self.id_to_piece(number))) for number in ids]

    def serialized_model_proto(self) -> bytes:
        return self._content

    def _ids(self, texts: list[str]) -> list[list[int]]:
        return [each.ids for each in self._inner.encode_batch_fast(texts, add_special_tokens=False)]

    def _as_text(self, text: str, ids: list[int]) -> list[int]:
        """Some models have their special tokens among their ordinary pieces too. A cut inside the word avoids them."""
        if not any(opening in text for opening in self._openings) or set(self._special.values()).isdisjoint(ids):
            return ids
        return [number for part in self._ids(self._spelt.split(text)) for number in part]
