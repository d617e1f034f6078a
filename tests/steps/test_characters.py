import random
import re
import sys
import unicodedata

import pytest

from zxell_assets.steps.repairs.characters import nfc


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        ("  one \t two  \r\n \r\n  three \n", "one two\nthree"),
        ("a\xa0b\u3000c\u2009d\u202fe\u2581\u2581f", "a b c d e f"),
        ("a\rb\u2028c\u2029d\x0ce\x85f", "a\nb\nc\nd\ne\nf"),
        ("\ufeffDonau\xaddampf\u200bschiff\x00 \x07 f\x7fährt\x92", "Donaudampfschiff fährt"),
        ("Cafe\u0301 か\u3099 \u1112\u1161\u11ab \u212b", "Café が 한 Å"),
        ("e\u200b\u0301", "é"),
        (" \n\x00\t", ""),
    ],
)
def test_whitespace_controls_and_composition(clean, raw, text):
    assert clean(raw)[0] == text


@pytest.mark.parametrize("text", ["👩\u200d🔬 می\u200cخواهم", "ｶﾞ ① ﬁ x² １２", "lost \ufffd here", "हिन्दी ภาษาไทย"])
def test_meaningful_characters_stay(clean, text):
    assert clean(text) == (text, 0)


def test_mojibake_stays_visible_to_the_detectors(clean):
    garbled = "It’s Ärger, 日本語 😀".encode().decode("latin-1")
    assert clean(garbled)[0] == garbled


def reference(text):
    text = re.sub("[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u2060\ufeff]", "", text).replace("\u2581", " ")
    lines = (" ".join(line.split()) for line in text.splitlines())
    return unicodedata.normalize("NFC", "\n".join(filter(None, lines)))


def test_every_character_is_treated_as_the_rules_say(clean_all):
    points = [*range(0x80), *range(0xA0, 0xD800), *range(0xE000, 0x20000), 0x2F800, sys.maxunicode]
    # After its own decomposition's head, a character gets its chance to compose.
    raws = [f"a{chr(point)}b" for point in points] + [unicodedata.normalize("NFD", chr(point)) for point in points]
    assert [text for text, _ in clean_all(raws)] == [reference(raw) for raw in raws]


def test_random_mixtures_match_the_rules(clean_all):
    rng = random.Random(1)
    alphabet = "ae é日か😀  \n\r\t\x00\xa0\xad\u3000\u2028\u0301\u0323\u3099"
    raws = ["".join(rng.choices(alphabet, k=rng.randrange(12))) for _ in range(10_000)]
    assert [text for text, _ in clean_all(raws)] == [reference(raw) for raw in raws]


def test_piles_of_marks_are_normalised_exactly():
    rng = random.Random(2)
    for _ in range(50):
        text = "a" + "".join(rng.choices("\u0301\u0323\u0334\u0338\u0344\u0f73=", k=200))
        assert nfc(text) == unicodedata.normalize("NFC", text)
