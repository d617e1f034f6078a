"""Putting back the characters that a model's vocabulary lacks. T5 writes Österreich as "<unk>sterreich"."""

import re
from os.path import commonprefix

from sentencepiece import SentencePieceProcessor

UNKNOWN = "\0"
# Capitals that vocabularies lack, and how the words go on that start with each. The first that fits is taken.
_CAPITALS = {
    "de": {"Ü": "b|pp", "Ö": "ff|k|l(?!t)|st(?!h)|rt|d|se|z", "Ä": ""},
    "fr": {"Œ": "u|il", "Î": "le|lot", "Ê": "tre|tes", "Â": "ge|me", "Ç": "a$", "É": ""},
    "ro": {"Î": "n|m", "Ț": "ar|ăr|in|es", "Ș": ""},
}
_GAP = re.compile(rf"{UNKNOWN}+(?=([^\W\d_]*))")


def restore_unknowns(text: str, source: str, unknown: list[str], lang: str, pieces: SentencePieceProcessor) -> str:
    """`unknown` is what the model could not read of the source, in order. A gap that nothing explains is closed."""
    waiting, at = [], 0
    for characters in unknown:
        at = max(at, source.find(characters, at) + len(characters))
        waiting.append((characters, source[at : at + 3]))
    capitals = [letter for letter in _CAPITALS.get(lang, {}) if pieces.piece_to_id(letter) == pieces.unk_id()]

    def fill(gap: re.Match[str]) -> str:
        rest = gap[1]
        for number, (_, following) in enumerate(waiting):
            if rest and len(commonprefix([rest, following])) >= min(2, len(rest)):  # noqa: RUF071
                return waiting.pop(number)[0]
        starts_word = rest[:1].islower() and not text[: gap.start()][-1:].isalpha()
        for letter in capitals if starts_word else ():
            if re.match(_CAPITALS[lang][letter], rest):
                return letter
        return waiting.pop(0)[0] if waiting else ""

    return _GAP.sub(fill, text)
