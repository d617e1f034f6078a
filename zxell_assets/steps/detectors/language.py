"""Text in another language than its label, or in none."""

import re
from collections.abc import Iterator

import numpy as np

from zxell_assets.project.language_tags import UNKNOWN
from zxell_assets.project.source_settings import COLLECTED
from zxell_assets.sources.languages import identified_languages, identify
from zxell_assets.steps.batch import Batch
from zxell_assets.steps.scan.function_words import LANGUAGE_BITS
from zxell_assets.steps.scan.lines import lines_of
from zxell_assets.steps.step import Finding, step
from zxell_assets.store.reasons import Reason

_KIN = {"en": ("sco",)}
_NO_LANGUAGE = UNKNOWN
_FIRST_LOOK = 400
_WORD = re.compile(r"[^\W\d_]{2,}")

# Real text scores about 1,000 for each kilobyte; nonsense that merely resembles a language, a fraction of that.
_LEAST_SCORE = 250
_FEWEST_WORD_BYTES = 60
_FUNCTION_WORD_SHARE = 0.06
_BYTES_PER_FUNCTION_WORD = 100
# Articles quote posts in other languages, but none this long.
_LONGEST_QUOTATION = 800
_LONGEST_NONSENSE = 200


@step(*COLLECTED)
def detect(batch: Batch) -> Iterator[Finding]:
    signals = batch.signals
    lacks_grammar = signals["function_words"] < _FUNCTION_WORD_SHARE * signals["words"]
    is_unsure = lacks_grammar | (signals["longest_without_function_word"] >= _LONGEST_NONSENSE)
    for row, text in batch.where(is_unsure & (signals["word_bytes"] >= _FEWEST_WORD_BYTES)):
        expected = frozenset({batch.langs[row], *_KIN.get(batch.langs[row], ())})
        if not batch.language_bits[row]:
            if _is_in_doubt(text, batch.langs[row]):
                yield Finding(row, Reason.wrong_language)
        elif lacks_grammar[row] and (reason := _fault(text, expected)):
            yield Finding(row, reason)
        else:
            yield from _foreign_passages(row, text, expected, int(batch.language_bits[row]))


def _is_in_doubt(text: bytes, lang: str) -> bool:
    """The identifier confuses small languages with one another, so only two of its answers count: none at all, or
    one that it cannot mistake. Even then, the other articles with the label have the last word."""
    if lang != UNKNOWN and lang not in identified_languages():
        return False
    if _language(text[:_FIRST_LOOK]) not in (_NO_LANGUAGE, *LANGUAGE_BITS):
        return False
    found = _language(text)
    if found == _NO_LANGUAGE:
        return _fault(text, frozenset()) is not None
    return found in LANGUAGE_BITS and lang != UNKNOWN and _fault(text, frozenset({lang})) is not None


def _shares(text: bytes) -> dict[str, int]:
    """Percent of the letters by language, the largest first."""
    shares: dict[str, int] = {}
    for guess in identify(text.decode(errors="ignore"), is_plain=True).guesses:
        shares.setdefault(guess.lang if guess.score >= _LEAST_SCORE else _NO_LANGUAGE, guess.percent)
    return shares


def _language(text: bytes) -> str:
    return next(iter(_shares(text)))


def _fault(text: bytes, expected: frozenset[str]) -> Reason | None:
    shares = _shares(text)
    if sum(shares.get(code, 0) for code in expected) >= 30:
        return None
    words = _WORD.findall(text.decode())
    # Lists of names, such as line-ups and tables, are in no language and are no fault.
    if 2 * sum(word[0].isupper() and not word.isupper() for word in words) > len(words) and _has_figures(text):
        return None
    if next(iter(shares)) != _NO_LANGUAGE:
        return Reason.wrong_language
    return Reason.not_prose if len(text) >= 2 * _FEWEST_WORD_BYTES else None


def _has_figures(text: bytes) -> bool:
    return 25 * len(re.findall(rb"[\d,(]", text)) > len(text)


def _foreign_passages(row: int, text: bytes, expected: frozenset[str], language_bit: int) -> Iterator[Finding]:
    """Runs of whole lines. Short lines tell nothing, and go with the run around them."""
    lines = lines_of(text, language_bit)
    lines = lines[lines["end"] - lines["start"] >= _FEWEST_WORD_BYTES]
    starts, ends = lines["start"].tolist(), lines["end"].tolist()
    unsure = np.flatnonzero(lines["end"] - lines["start"] >= _BYTES_PER_FUNCTION_WORD * lines["function_words"])
    runs: list[tuple[int, int, Reason]] = []
    for number in unsure.tolist():
        line = text[starts[number] : ends[number]]
        if fault := _fault(line, expected):
            first = runs.pop()[0] if runs and runs[-1][1] == number - 1 else number
            is_nonsense = fault == Reason.not_prose or _language(line) == "la"
            runs.append((first, number, Reason.not_prose if is_nonsense else fault))
    for first, last, reason in runs:
        if ends[last] - starts[first] >= (_LONGEST_NONSENSE if reason == Reason.not_prose else _LONGEST_QUOTATION):
            yield Finding(row, reason, (starts[first], ends[last]))
