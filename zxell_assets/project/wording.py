"""Putting figures and users' text into messages."""

from collections.abc import Iterable
from typing import SupportsInt

from zxell_model.escaping import harmless


def excerpt(text: str, length: int = 160) -> str:
    line = harmless(text[:length]).replace("\t", " ").replace("\n", " ¶ ")
    return line + "…" if len(text) > length else line


def counted(number: SupportsInt, noun: str) -> str:
    return f"{int(number):,} {noun}{'' if int(number) == 1 else 's'}"


def percent(share: float) -> str:
    return f"{share:.2%}" if share < 0.1 else f"{share:.1%}"


def listed(names: Iterable[str], most: int = 5) -> str:
    names = [excerpt(name, 80) for name in names]
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.1f} MB"
