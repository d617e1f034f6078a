"""Training a lossless SentencePiece BPE model on a language-balanced sample."""

import io
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sentencepiece import SentencePieceTrainer

from zxell_assets.kernels.hashing import hash_texts
from zxell_assets.project.folder import Project
from zxell_assets.project.workers import Task, run_all
from zxell_assets.store.articles import Articles, Rows, Selection, TextPart
from zxell_assets.store.parts import Store, store_of
from zxell_model.errors import BadInput

RESERVED_PIECES = 3 + 256
"""<unk>, <s>, </s> and the bytes."""
_CHARACTER_COVERAGE = 0.9995
_LEAST_COVERAGE = 0.98  # the least that SentencePiece takes
_LONGEST_WORD = 256
# The trainer needs about 170 bytes for each character of its distinct words.
_MOST_CHARACTERS = 6_000_000
_LONGEST_SAMPLED_ARTICLE = 200_000


def balanced_sample(articles: Articles, train: Selection, budget: float) -> Rows:
    """An equal share for each language; what a small one cannot fill goes to the others. Chosen by hash."""
    langs, sizes, hashes = (
        articles.langs.codes,
        np.minimum(articles["bytes"], _LONGEST_SAMPLED_ARTICLE),
        articles["text_hash"],
    )
    totals = np.bincount(langs[train], sizes[train])
    smallest_first, chosen = [code for code in np.argsort(totals, kind="stable") if totals[code]], []
    for done, code in enumerate(smallest_first):
        rows = np.flatnonzero(train & (langs == code))
        rows = rows[np.argsort(hashes[rows])]
        chosen.append(rows[: np.searchsorted(np.cumsum(sizes[rows]), budget / (len(smallest_first) - done)) + 1])
        budget -= sizes[chosen[-1]].sum()
    return np.sort(np.concatenate(chosen))


def count_sample(project: Project, articles: Articles, rows: Rows) -> pa.Table:
    parts = articles.text_parts
    tasks = [
        Task((store_of(project), parts[n], within), 2 * parts[n].text.size) for n, within in articles.by_part(rows)
    ]
    counts = pa.concat_tables(run_all(project, "Sampling for the tokenizer", _count_part, tasks))
    words = counts.group_by("word").aggregate([("count", "sum")]).rename_columns({"count_sum": "count"})
    # The commonest first, and the rest in an order that has nothing to do with their script.
    words = words.take(np.lexsort((hash_texts(words["word"]), -words["count"].to_numpy())))
    return words.slice(0, np.searchsorted(np.cumsum(pc.utf8_length(words["word"])), _MOST_CHARACTERS) + 1)


def count_words(texts: pa.Array) -> pa.Table:
    """No piece spans a space or a clause's end, so the trainer needs each stretch between them only once."""
    texts = pc.replace_substring(texts, " ", "\n ")
    for mark in "。、，":
        texts = pc.replace_substring(texts, mark, f"{mark}\n")
    words = pc.split_pattern(texts, "\n").values
    is_long = pc.greater(pc.binary_length(words), _LONGEST_WORD)
    cut = [word[at : at + 80] for word in words.filter(is_long).to_pylist() for at in range(0, len(word), 80)]
    counts = pa.concat_arrays([words.filter(pc.invert(is_long)), pa.array(cut, words.type)]).value_counts()
    table = pa.table({"word": counts.field("values"), "count": counts.field("counts")})
    return table.filter(pc.greater(pc.binary_length(table["word"]), 0))


def _count_part(store: Store, part: TextPart, rows: Rows) -> pa.Table:
    texts = part.read(store, rows)
    if pc.max(pc.binary_length(texts)).as_py() > _LONGEST_SAMPLED_ARTICLE:
        texts = pc.utf8_slice_codeunits(texts, 0, _LONGEST_SAMPLED_ARTICLE)
    return count_words(texts)


def train_model(words: pa.Table, vocab_size: int) -> bytes:
    model = io.BytesIO()
    lines = (
        f"{word}\t{count}" for word, count in zip(words["word"].to_pylist(), words["count"].to_pylist(), strict=True)
    )
    try:
        SentencePieceTrainer.train(
            sentence_iterator=lines,
            model_writer=model,
            input_format="tsv",
            model_type="bpe",
            vocab_size=vocab_size,
            byte_fallback=True,
            split_digits=True,
            character_coverage=_coverage(words, vocab_size),
            normalization_rule_name="identity",
            remove_extra_whitespaces=False,
            add_dummy_prefix=False,
            # Stored in the model, whose bytes must not depend on the machine.
            num_threads=4,
            minloglevel=2,
        )
    except (RuntimeError, ValueError) as error:
        if most := re.search(r"value <= (\d+)", str(error)):
            problem = f"more than the train text can fill. Set tokenizer.vocab_size = {most[1]} or less"
        elif least := re.search(r"required_chars\. \d+ vs (\d+)", str(error)):
            problem = f"too few for the train text's characters. Set tokenizer.vocab_size = {2 * int(least[1])} or more"
        else:
            raise
        raise BadInput(f"A vocabulary of {vocab_size:,} pieces is {problem}.") from None
    return model.getvalue()


def _coverage(words: pa.Table, vocab_size: int) -> float:
    """Lower than usual where single characters would crowd out the merges. The rest are spelt in bytes."""
    room = (vocab_size - RESERVED_PIECES) // 2
    characters = np.frombuffer("".join(words["word"].to_pylist()).encode("utf-32-le"), np.uint32)
    counts = np.sort(np.bincount(characters, np.repeat(words["count"], pc.utf8_length(words["word"]))))
    return float(np.clip(counts[-room:].sum() / counts.sum(), _LEAST_COVERAGE, _CHARACTER_COVERAGE))
