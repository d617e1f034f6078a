"""The commonest words of some languages. Text that has its share of them needs no costly language check."""

import numpy as np

from zxell_assets.kernels.columns import Bytes, inner_kernel

_WORDS = {
    "en": "the and of to that with for is was are it he she they have has from this by be at not but his said",
    "de": "der die das und ist nicht mit von den dem ein eine auf für sich zu im auch bei nach wird dass sie wie "
    "als aus um er hat einen einer zum zur vom über sind",
    "fr": "le les des et est une du dans pour qui à au aux sur pas par avec ce cette il elle ont été mais plus",
    "ja": "の に を は が と で て た",
}
LANGUAGE_BITS = {lang: 1 << number for number, lang in enumerate(_WORDS)}
_SLOT_BITS = 14
_MULTIPLIER = 0x9E3779B97F4A7C15


def _table() -> tuple[np.ndarray, Bytes]:
    """A word's key is its bytes as one number, with the bit that makes ASCII letters lower case set in each."""
    keys, languages = np.zeros(1 << _SLOT_BITS, np.uint64), np.zeros(1 << _SLOT_BITS, np.uint8)
    for lang, words in _WORDS.items():
        for word in words.split():
            key = int.from_bytes(bytes(byte | 0x20 for byte in word.encode()))
            slot = key * _MULTIPLIER % 2**64 >> (64 - _SLOT_BITS)
            keys[slot], languages[slot] = key, LANGUAGE_BITS[lang]
    return keys, languages


_KEYS, _LANGUAGES = _table()


@inner_kernel
def is_function_word(key: np.uint64, language: int) -> int:
    slot = key * np.uint64(_MULTIPLIER) >> np.uint64(64 - _SLOT_BITS)
    return int((_KEYS[slot] == key) & (_LANGUAGES[slot] == language))
