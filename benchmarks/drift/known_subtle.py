"""Faults that the profile was tuned on, and that leave most of each text as it was."""

import random
import re
from html.entities import codepoint2name

from benchmarks.drift.known import Fault, units_of
from benchmarks.drift.known_later import each_unit

_PITCHES = [
    " Click here to claim your free trial now.",
    " Shop the best deals of the week.",
    " Download our app today.",
]
_LEET = str.maketrans("aeiost", "431057")
_TOP_BIT_LOST = {code: code - 128 for code in range(0xC0, 0x100)}
_VOICELESS = str.maketrans(
    "がぎぐげござじずぜぞだでどばびぶべぼっゃゅょ", "かきくけこさしすせそたてとはひふへほつやゆよ"
)


def _scrambled_inside(word: str, rng: random.Random) -> str:
    return word[0] + "".join(rng.sample(word[1:-1], len(word) - 2)) + word[-1] if len(word) > 3 else word


def _sorted_sentences(text: str, rng: random.Random) -> str:
    space = units_of(text)[1]
    return re.sub(r"[^.!?。\n]+", lambda part: space.join(sorted(part[0].split(space) if space else part[0])), text)


def _lines_cut(text: str, rng: random.Random) -> str:
    """A window that was narrower than the text."""
    return units_of(text)[1].join(text[at : at + 14] for at in range(0, len(text), 22))


def _overlapping_chunks(text: str, rng: random.Random) -> str:
    """A stream that was resumed too early, again and again."""
    return "".join(text[at : at + 150] for at in range(0, len(text), 90))


def _with_keywords(text: str, rng: random.Random) -> str:
    keywords = ["cheap flights", "best mattress", "online loans", "crypto bonus", "weight loss"]
    return re.sub(r"(?<=[.,、。])", lambda _: f" {rng.choice(keywords)} {rng.choice(keywords)}", text)


def _neighbours_swapped(text: str, rng: random.Random) -> str:
    units, space = units_of(text)
    for at in range(0, len(units) - 1, 2):
        if rng.random() < 0.5:
            units[at : at + 2] = units[at + 1], units[at]
    return space.join(units)


def _words_replaced(text: str, rng: random.Random) -> str:
    units, space = units_of(text)
    return space.join(rng.choice(units) if rng.random() < 0.3 else unit for unit in units)


FAMILIES: dict[str, tuple[Fault, str]] = {
    "digits for letters": (
        lambda text, rng: re.sub(r"\w", lambda c: c[0].translate(_LEET) if rng.random() < 0.15 else c[0], text),
        "en de fr",
    ),
    "top bit lost": (lambda text, rng: text.translate(_TOP_BIT_LOST), "de fr"),
    "letters lost": (
        lambda text, rng: "".join(c for c in text if not c.isalpha() or rng.random() > 0.12),
        "en de fr ja",
    ),
    "letters doubled": (
        lambda text, rng: "".join(c * (1 + (c.isalpha() and rng.random() < 0.12)) for c in text),
        "en de fr ja",
    ),
    "scrambled inside": (each_unit(_scrambled_inside), "en de fr"),
    "title case": (lambda text, rng: text.title(), "en de fr"),
    "words cut to stems": (each_unit(lambda word, rng: word[:4] if word.isalpha() else word), "en de fr"),
    "sentences sorted": (_sorted_sentences, "en de fr ja"),
    "lines cut": (_lines_cut, "en de fr ja"),
    "overlapping chunks": (_overlapping_chunks, "en de fr ja"),
    "keywords injected": (_with_keywords, "en de fr ja"),
    "stops after words": (each_unit(lambda word, rng: word + "." * (rng.random() < 0.3)), "en de fr"),
    "voicing marks lost": (lambda text, rng: text.translate(_VOICELESS), "ja"),
    "letters swapped": (
        lambda text, rng: re.sub(r"(\w)(\w)", lambda m: m[2] + m[1] if rng.random() < 0.07 else m[0], text),
        "en de fr ja",
    ),
    "one letter lost": (lambda text, rng: re.sub("[sの]", "", text), "en de fr ja"),
    "lines joined": (lambda text, rng: re.sub(r"(.{35,}?) ", r"\1", text), "en de fr"),
    "words split": (
        lambda text, rng: re.sub(r"(\w{3})(\w{3})", lambda m: m[0] if rng.random() > 0.25 else f"{m[1]} {m[2]}", text),
        "en de fr",
    ),
    "entity names": (
        lambda text, rng: re.sub(r"[^\x00-\x7f]", lambda c: codepoint2name.get(ord(c[0]), c[0]), text),
        "de fr",
    ),
    "neighbours swapped": (_neighbours_swapped, "en de fr ja"),
    "words replaced": (_words_replaced, "en de fr ja"),
    "sentences cut short": (
        lambda text, rng: re.sub(r"[^.。\n]+", lambda part: part[0][: rng.randint(12, 40)], text),
        "en de fr ja",
    ),
    "advertisements": (
        lambda text, rng: re.sub(r"(?<=[.。])", lambda _: rng.choice([*_PITCHES, "", ""]), text),
        "en de fr ja",
    ),
    "footnote marks": (
        each_unit(lambda word, rng: word + f"[{rng.randint(1, 40)}]" * (rng.random() < 0.1)),
        "en de fr",
    ),
}
