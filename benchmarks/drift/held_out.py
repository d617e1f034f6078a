"""Faults that were written after the profile's rules had been frozen. Do not tune on them: write new ones."""

import random
import re
import unicodedata

from benchmarks.drift.known import Fault, units_of
from benchmarks.drift.known_later import each_unit

_OTHER_KEYBOARD = str.maketrans("qawzmQAWZM", "aqzw,AQZW?")
_FILLERS = ["um", "uh", "like", "you know", "so", "okay"]
_BYLINES = ["Photo: agency", "View gallery", "Image 1 of 12", "Credit: archive", "Tap to enlarge"]


def _sentences_twice(text: str, rng: random.Random) -> str:
    return re.sub(r"[^.。\n]+[.。]", lambda part: part[0] * rng.choice([1, 2, 2]), text)


def _two_sources_mixed(text: str, rng: random.Random) -> str:
    """Two requests wrote to one buffer."""
    units, space = units_of(text)
    half = len(units) // 2
    return space.join(unit for at in range(0, half, 2) for unit in (*units[at : at + 2], *units[half + at :][:2]))


def _right_to_left(text: str, rng: random.Random) -> str:
    """Some lines were laid out in the wrong direction."""
    return "".join(text[at : at + 60][:: rng.choice([1, 1, -1])] for at in range(0, len(text), 60))


def _caption_frames(text: str, rng: random.Random) -> str:
    """Live captions, where each frame repeats the end of the one before."""
    units, space = units_of(text)
    return "\n".join(space.join(units[at : at + 8]) for at in range(0, len(units), 5))


FAMILIES: dict[str, tuple[Fault, str]] = {
    "another keyboard": (lambda text, rng: text.translate(_OTHER_KEYBOARD), "en de fr"),
    "first letters lost": (each_unit(lambda word, rng: word[rng.random() < 0.3 :]), "en de fr"),
    "spaces misplaced": (
        lambda text, rng: re.sub(r"(\w) (\w)", lambda m: f"{m[1]}{m[2]} " if rng.random() < 0.3 else m[0], text),
        "en de fr",
    ),
    "accents apart": (
        lambda text, rng: re.sub("[\u0300-\u036f\u3099\u309a]", '"', unicodedata.normalize("NFD", text)),
        "de fr ja",
    ),
    "blanks for glyphs": (lambda text, rng: "".join("_" if rng.random() < 0.06 else c for c in text), "en de fr ja"),
    "random capitals": (
        lambda text, rng: "".join(c.upper() if rng.random() < 0.15 else c for c in text),
        "en de fr",
    ),
    "spoken fillers": (
        each_unit(lambda word, rng: f"{word} {rng.choice(_FILLERS)}" if rng.random() < 0.15 else word),
        "en de fr",
    ),
    "captions strewn": (
        lambda text, rng: re.sub(r"(?s).{90}", lambda part: f"{part[0]} {rng.choice(_BYLINES)} ", text),
        "en de fr ja",
    ),
    "sentences twice": (_sentences_twice, "en de fr ja"),
    "two sources mixed": (_two_sources_mixed, "en de fr ja"),
    "right to left": (_right_to_left, "en de fr ja"),
    "caption frames": (_caption_frames, "en de fr ja"),
}
