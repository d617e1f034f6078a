"""More faults that the profile was tuned on, most of them of the order of words."""

import random
import re
from itertools import pairwise

from benchmarks.drift.known import Fault, units_of

_LOOK_ALIKES = str.maketrans("aeopcxy", "аеорсху")
_CRUMBS = ["Share", "Advertisement", "Read more", "Menu", "Print", "Subscribe", "Comments", "Top"]
_NEIGHBOURS = dict(zip("qwertyuioasdfghjkzxcvbn", "wertyuiopsdfghjklxcvbnm", strict=True))
_HIRAGANA_TO_KATAKANA = {code: code + 0x60 for code in range(0x3041, 0x3097)}


def _columns_interleaved(text: str, rng: random.Random) -> str:
    """Two columns of a PDF file, read straight across."""
    half, width = len(text) // 2, 14
    return " ".join(f"{text[at : at + width]} {text[half + at : half + at + width]}" for at in range(0, half, width))


def each_unit(change: Fault) -> Fault:
    def fault(text: str, rng: random.Random) -> str:
        units, space = units_of(text)
        return space.join(filter(None, (change(unit, rng) for unit in units)))

    return fault


def _reversed_sentences(text: str, rng: random.Random) -> str:
    space = units_of(text)[1]
    return re.sub(r"[^.!?。\n]+", lambda part: space.join(reversed(part[0].split(space) if space else part[0])), text)


def _from_a_chain(text: str, rng: random.Random) -> str:
    """Each word is one that followed a word with the same initial."""
    units, space = units_of(text)
    following: dict[str, list[str]] = {}
    for first, second in pairwise(units):
        following.setdefault(first[:1], []).append(second)
    written = units[:1]
    for _ in units[1:]:
        written.append(rng.choice(following.get(written[-1][:1], units)))
    return space.join(written)


FAMILIES: dict[str, tuple[Fault, str]] = {
    "look-alike letters": (
        lambda text, rng: "".join(c.translate(_LOOK_ALIKES) if rng.random() < 0.3 else c for c in text),
        "en de fr",
    ),
    "upper case": (lambda text, rng: text.upper(), "en de fr"),
    "no vowels": (lambda text, rng: re.sub(r"(?<=\w)[aeiou]", "", text), "en de fr"),
    "typing slips": (
        lambda text, rng: "".join(_NEIGHBOURS.get(c, c) if rng.random() < 0.05 else c for c in text),
        "en de fr",
    ),
    "letter spacing": (each_unit(lambda word, rng: " ".join(word) if rng.random() < 0.25 else word), "en de fr"),
    "columns interleaved": (_columns_interleaved, "en de fr ja"),
    "words dropped": (each_unit(lambda word, rng: word * (rng.random() > 0.4)), "en de fr ja"),
    "short words dropped": (each_unit(lambda word, rng: word * (len(word) > 3)), "en de fr"),
    "stutter": (each_unit(lambda word, rng: f"{word} {word}" if rng.random() < 0.3 else word), "en de fr"),
    "sentences backwards": (_reversed_sentences, "en de fr ja"),
    "menu crumbs": (
        each_unit(lambda word, rng: f"{word} {rng.choice(_CRUMBS)}" if rng.random() < 0.2 else word),
        "en de fr",
    ),
    "words masked": (
        each_unit(lambda word, rng: "x" * len(word) if len(word) > 4 and rng.random() < 0.6 else word),
        "en de fr",
    ),
    "kana swapped": (lambda text, rng: text.translate(_HIRAGANA_TO_KATAKANA), "ja"),
    "chain of words": (_from_a_chain, "en de fr ja"),
}
