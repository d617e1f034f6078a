"""Spoiling translations on purpose. A pilot holds too few real failures for the proxy to learn what they look like."""

from collections.abc import Callable
from random import Random

type Damage = Callable[[str, str, float, Random], str]
"""From a source, its translation and the share of it to leave intact."""


def _partly_untranslated(source: str, text: str, intact: float, random: Random) -> str:
    if random.random() < 0.5:
        return f"{_head(text, intact)} {source[len(_head(source, intact)) :]}"
    return f"{_head(source, 1 - intact)} {text[len(_head(text, 1 - intact)) :]}"


def _cut_short(source: str, text: str, intact: float, random: Random) -> str:
    head = _head(text, intact)
    # Half of them end as a whole text would.
    return (head[: max(map(head.rfind, ".。")) + 1] or head) if random.random() < 0.5 else head


def _looping(source: str, text: str, intact: float, random: Random) -> str:
    head = _head(text, intact)
    loop = head[-random.randint(10, 200) :] + " "
    return head + " " + loop * max(2, int(random.uniform(0.5, 1.5) * (len(text) - len(head)) / len(loop)))


def _head(text: str, share: float) -> str:
    head = text[: max(1, int(share * len(text)))]
    return head.rpartition(" ")[0] or head


DAMAGES: dict[str, Damage] = {
    "partly untranslated": _partly_untranslated,
    "cut short": _cut_short,
    "looping": _looping,
}
