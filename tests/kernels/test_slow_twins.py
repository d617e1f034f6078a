"""Kernels beside plain Python that says the same. `test_characters` and `test_encoding` have two more."""

import re
import unicodedata
from collections import Counter
from itertools import pairwise

import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from zxell_assets.corpus.boilerplate import line_table
from zxell_assets.corpus.duplicates.overlap import SIDE, measure_overlaps
from zxell_assets.corpus.profile.spelling import count_spelling
from zxell_assets.corpus.profile.vocabulary import WORD_COUNTS, count_words
from zxell_assets.kernels.columns import holding, lists_of, utf8_of
from zxell_assets.kernels.hashing import hash_texts
from zxell_assets.steps.scan.habits import BREAK, habits_of
from zxell_assets.steps.scan.letters import letters_of
from zxell_assets.steps.scan.signals import measure
from zxell_assets.steps.scan.words import repeated_runs, words_of
from zxell_assets.tokens.shards.token_parts import checksums
from zxell_assets.tokens.tokenizer.encoding import copy_runs

quickly = settings(max_examples=60, deadline=None, derandomize=True)
WORDS = st.sampled_from(["tide", "gate", "basin", "lock", "größe", "Pier", "море"])
PROSE = st.lists(WORDS, min_size=1, max_size=30).map(" ".join)
TEXTS = st.lists(st.text("ab é\n日.,7$", max_size=40), min_size=1, max_size=6)


def column(texts):
    return pa.array(["before", *texts], pa.large_string())[1:]


def alike(values):
    """For each, the place of the first that equals it."""
    values = list(values)
    return [values.index(value) for value in values]


@quickly
@given(st.lists(st.text("ab é", min_size=20, max_size=90), min_size=1) | TEXTS, st.text("ab é", min_size=1, max_size=7))
def test_holding(texts, needle):
    assert holding(column(texts), needle.encode()).tolist() == [needle in text for text in texts]


@quickly
@given(TEXTS)
def test_hashes_of_texts_and_lines(texts):
    assert alike(hash_texts(column(texts))) == alike(texts)
    table, lines = line_table(column(texts), np.zeros(len(texts), np.uint64)), [text.split("\n") for text in texts]
    assert alike(lists_of(table["key"])[0]) == alike(line for own in lines for line in own)
    assert table["size"].to_pylist() == [
        [len(line.encode()) * (max(line, default="") >= "A") for line in own] for own in lines
    ]


@quickly
@given(TEXTS)
def test_habits(texts):
    patterns = {
        "letters": "[ab]",
        "accented": "[é日]",
        "digits": "7",
        "spaces": " ",
        "stops": r"\.",
        "commas": ",",
        "symbols": r"\$",
    }
    for text, found in zip(texts, habits_of(column(texts)).to_pylist(), strict=True):
        assert {kind: found[kind] for kind in patterns} == {
            kind: len(re.findall(p, text)) for kind, p in patterns.items()
        }
        words = [re.sub(".*7", "7", word) for word in re.findall("(?<=日)日|[abé7]+", text)]
        assert alike(found["words"]) == alike([*words, BREAK])


@quickly
@given(st.lists(PROSE, min_size=2, max_size=8), st.randoms())
def test_counts_against_the_vocabulary(texts, rng):
    texts = [" ".join(text.split()[:20]) for text in texts]
    words, offsets = lists_of(habits_of(column(texts))["words"])
    reference, zeros = np.array([rng.random() < 0.7 for _ in texts]), np.zeros(len(texts), np.int64)
    counts = count_words(
        lambda: iter([(slice(None), words, offsets)]), zeros, zeros, reference, np.ones(len(texts), bool)
    )
    for row, text in enumerate(texts):
        own, others = text.split(), [texts[other].split() for other in np.flatnonzero(reference) if other != row]
        seen, pairs = (
            Counter(word for other in others for word in set(other)),
            {pair for other in others for pair in pairwise(other)},
        )
        neighbours = [pair for pair in pairwise(own) if seen[pair[0]] and seen[pair[1]]]
        expected = {
            "words": len(own),
            "unknown": sum(not seen[word] for word in own),
            "plain": sum(word.islower() for word in own),
            "unknown_plain": sum(word.islower() and not seen[word] for word in own),
            "common": sum(seen[word] >= 3 for word in own),
            "neighbours": len(neighbours),
            "known_neighbours": sum(pair in pairs for pair in neighbours),
            "said_again": sum(seen[word] < 3 and word in own[:at] for at, word in enumerate(own)),
        }
        assert {name: counts[row, WORD_COUNTS.index(name)] for name in expected} == expected


@quickly
@given(st.lists(PROSE, min_size=1, max_size=4))
def test_repeated_runs(texts):
    top, again = repeated_runs(words_of(column(texts)))
    for row, words in enumerate(map(str.split, texts)):
        for length in range(2, 11):
            runs = [tuple(words[at : at + length]) for at in range(len(words) - length + 1)]
            repeated = {at + step for at, run in enumerate(runs) if run in runs[:at] for step in range(length)}
            assert again[row, length] == sum(len(words[at]) for at in repeated)
            most = max(Counter(runs).values(), default=1)
            assert top[row, length] in (
                {0} if most == 1 else {most * len("".join(run)) for run in runs if runs.count(run) == most}
            )


@quickly
@given(PROSE, PROSE)
def test_overlaps(first, second):
    def shingles(text):
        words = text.lower().split()
        return [tuple(words[max(0, at - 4) : at + 1]) for at in range(len(words))]

    overlaps = np.zeros((1, 2), SIDE)
    measure_overlaps(*utf8_of(column([first, second])), overlaps)
    for side, (own, other) in zip(overlaps[0], [(first, second), (second, first)], strict=True):
        assert side["words"] == len(own.split())
        assert np.isclose(side["shared"], np.mean([shingle in shingles(other) for shingle in shingles(own)]))


@quickly
@given(
    st.lists(
        st.lists(st.sampled_from(["tide", "the", "Gate", "größe", "basin.", "12", "and"]), min_size=1, max_size=20),
        min_size=1,
        max_size=4,
    )
)
def test_the_scan_of_plain_prose(texts):
    for words, found in zip(texts, measure(column(map(" ".join, texts)), np.ones(len(texts), np.uint8)), strict=True):
        spelt = [word for word in words if unicodedata.category(word[0])[0] == "L"]
        expected = (
            len(spelt),
            len("".join(spelt).encode()),
            words.count("12"),
            words.count("basin."),
            sum(map(words.count, ("the", "and"))),
        )
        assert (
            tuple(found[name] for name in ("words", "word_bytes", "numbers", "sentences", "function_words")) == expected
        )


@quickly
@given(st.lists(st.lists(st.integers(0, 65535), max_size=9), min_size=1, max_size=5))
def test_checksums_and_copying_of_tokens(articles):
    tokens, counts = (
        np.array([token for own in articles for token in own], np.uint16),
        np.array(list(map(len, articles))),
    )
    expected = [sum(token * (2 * at + 0x9E3779B1) for at, token in enumerate(own)) % 2**32 for own in articles]
    assert checksums(tokens, counts).tolist() == expected
    copied = np.zeros_like(tokens)
    copy_runs(tokens, np.cumsum(counts) - counts, counts, copied, len(tokens) - np.cumsum(counts))
    assert copied.tolist() == [token for own in reversed(articles) for token in own]


@quickly
@given(st.lists(PROSE, min_size=2, max_size=8), st.randoms())
def test_spelling(texts, rng):
    letters, reference = letters_of(column(texts)), np.array([rng.random() < 0.7 for _ in texts])
    samples = letters.to_pylist()
    assert alike(code for own in samples for code in own) == alike(
        ord(c) % 128 + 128 * (c > "~") for c in "".join(texts).lower()
    )
    triples = [list(zip(own, own[1:], own[2:], strict=False)) for own in samples]
    seen = Counter(run for row in np.flatnonzero(reference) for triple in triples[row] for run in (triple, triple[:2]))
    counts = count_spelling(
        lambda: iter([(slice(None), *lists_of(pa.chunked_array([letters])))]), np.zeros(len(texts), int), reference
    )
    for own, itself, (unexpected, spelling) in zip(triples, reference, counts, strict=True):
        bits = [np.log2((seen[triple[:2]] - itself + 3) / (seen[triple] - itself + 0.1)) for triple in own]
        assert spelling == 4 * len(own)
        assert abs(unexpected - 4 * np.clip(bits, 0, 12).sum() / 12) <= 1 + len(own) / 24
