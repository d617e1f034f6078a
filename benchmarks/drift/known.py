"""The faults that the profile was tuned on. Each takes a text and a source of chance."""

import random
import re
import unicodedata
from collections.abc import Callable

type Fault = Callable[[str, random.Random], str]

_MISREAD = {"e": "c", "l": "1", "m": "rn", "i": "l", "o": "0", "h": "b", "t": "f", "n": "ri", "a": "o", "u": "ii"}
_MISREAD |= dict(zip("のにはをたがでてとしいな", "ゐこほさだかてでどじりか", strict=True))
_CIPHER = {code: code + 1 for code in (*range(97, 122), *range(65, 90), *range(0x3041, 0x3093), *range(0x4E00, 0x9FA0))}
_SPUN = [
    "{Our|This|The} {amazing|trusted|leading} {casino|pharmacy|agency} {offers|brings} you the {best|top} deals.",
    "{Many|Most|Countless} {players|clients|people} {say|report|agree} that it is {easy|simple} to {join|win} today.",
    "{Do not|Never} {miss|lose} the {chance|opportunity} to {claim|get} a {free|special|welcome} {gift|reward}.",
    "It is {important|essential|vital} to {choose|pick} a {site|provider|service} that is {safe|secure} and fast.",
    "{With|Thanks to} {years|decades} of {experience|success}, the {team|staff} will {help|guide} you at every step.",
    "{You can|Anyone can|Visitors can} {pay|deposit} by {card|transfer|wallet} and start within {minutes|seconds}.",
]


def units_of(text: str) -> tuple[list[str], str]:
    """Words, or letters where the script has no spaces, and what joins them."""
    return (text.split(" "), " ") if 12 * text.count(" ") > len(text) else (list(text), "")


def _shuffled(text: str, rng: random.Random) -> str:
    units, space = units_of(text)
    places = [at for at, unit in enumerate(units) if unit.isalpha() and not unit[0].isupper()]
    for at, unit in zip(places, rng.sample([units[at] for at in places], len(places)), strict=True):
        units[at] = unit
    return space.join(units)


def _spun(text: str, rng: random.Random) -> str:
    template = " ".join(rng.sample(_SPUN, len(_SPUN)))
    return re.sub(r"\{(.*?)\}", lambda choice: rng.choice(choice[1].split("|")), template)


FAMILIES: dict[str, tuple[Fault, str]] = {
    "OCR noise": (
        lambda text, rng: "".join(_MISREAD.get(c, c) if rng.random() < 0.12 else c for c in text),
        "en de fr",
    ),
    "lost spaces": (lambda text, rng: re.sub(" ", lambda _: " " * (rng.random() > 0.4), text), "en de fr"),
    "dropped umlauts": (lambda text, rng: text.encode("ascii", "ignore").decode(), "de fr"),
    "stripped accents": (lambda text, rng: re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)), "fr de"),
    "paragraphs twice": (lambda text, rng: "\n".join(f"{line}\n{line}" for line in text.split("\n")), "en de fr ja"),
    "letter cipher": (lambda text, rng: text[:200] + text[200:].translate(_CIPHER), "en de fr ja"),
    "spun spam": (_spun, "en"),
    "shuffled words": (_shuffled, "en de fr ja"),
    "lower case": (lambda text, rng: text.lower(), "en de fr"),
    "no punctuation": (lambda text, rng: re.sub(r"[.,!?、。]", "", text), "en de fr ja"),
    "broken words": (
        lambda text, rng: re.sub(r"(\w{3})(\w{3})", lambda m: m[0] if rng.random() > 0.4 else f"{m[1]}- {m[2]}", text),
        "en de fr",
    ),
}
"""With the languages in which each can happen."""
