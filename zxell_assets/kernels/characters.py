"""What kind of character each code point is, as a table that compiled loops can read."""

import unicodedata

import numpy as np
from numba import uint64

from zxell_assets.kernels.columns import Bytes, inner_kernel

SPACE, LOWER, UPPER, DIGIT, PUNCTUATION, SYMBOL, UNSPACED, GARBLED = range(8)
"""UNSPACED is a letter of a script that puts no spaces between words. Letters without case count as LOWER."""

FIRST_KATAKANA = 0x30A0
KATAKANA = range(FIRST_KATAKANA, 0x3100)
"""From here on, unspaced letters spell a text's subject. Its grammar is in the alphabets before, such as hiragana."""
_UNSPACED_SCRIPTS = (
    (0x0E00, 0x109F),  # Thai, Lao, Tibetan, Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x2E80, 0x9FFF),  # kana and Han
    (0xF900, 0xFAFF),
    (0xFF21, 0xFF9F),  # full-width Latin, half-width kana
)
# The three Han characters are what the lead bytes of kana in UTF-8 become when read as Shift_JIS.
_GARBLED = "\ufffd縺繧繝"


def _classes() -> Bytes:
    by_category = {"Lu": UPPER, "Lt": UPPER, "Nd": DIGIT, "Cc": GARBLED, "Cf": PUNCTUATION}
    by_group = {"L": LOWER, "M": LOWER, "P": PUNCTUATION, "Z": SPACE}
    categories = map(unicodedata.category, map(chr, range(0x10000)))
    table = np.array([by_category.get(name, by_group.get(name[0], SYMBOL)) for name in categories], np.uint8)
    for first, last in _UNSPACED_SCRIPTS:
        script = table[first : last + 1]
        script[(script == LOWER) | (script == UPPER)] = UNSPACED
    table[: ord(" ")] = SPACE
    table[0xFE00:0xFE10] = PUNCTUATION  # They choose an emoji's look, and are no letters.
    table[[ord(character) for character in _GARBLED]] = GARBLED
    return table


CLASSES = _classes()


@inner_kernel
def decode(data: Bytes, at: int) -> tuple[int, int]:
    """The code point that starts at `at`, and its length in bytes.

    Those beyond the table stand in as a Han character or as a symbol, which is what nearly all of them are.
    """
    place = uint64(at)
    lead = int(data[place])
    if lead < 0x80:
        return lead, 1
    second = int(data[place + uint64(1)]) & 0x3F
    if lead < 0xE0:
        return (lead & 0x1F) << 6 | second, 2
    if lead < 0xF0:
        return (lead & 0x0F) << 12 | second << 6 | int(data[place + uint64(2)]) & 0x3F, 3
    return (0x2605 if lead == 0xF0 and second == 0x1F else 0x4E00), 4
