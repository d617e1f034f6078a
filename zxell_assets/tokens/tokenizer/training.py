"""Training a lossless SentencePiece BPE model on a language-balanced sample."""

import io
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sentencepiece import SentencePieceTrainer
from sentencepiece.sentencepiece_model_pb2 import ModelProto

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
# The trainer reads lines of TSV and parts words at spaces. So it is shown runs of whitespace in noncharacters.
_STAND_INS = {" ": "\ufdd0", "\n": "\ufdd1", "\t": "\ufdd2", "\r": "\ufdd3"}
_RUN = re.compile(r"[ \n\t\r]{2,}|[\t\r]")
# For RE2. A text with none of these, as all news is, is counted without a look at its runs.
_LAID_OUT = r"[ \n]{2}|[\x00-\x09\x0b-\x1f\x{2581}\x{fdd0}-\x{fdd3}]"
_UNTRAINABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\u2581\ufdd0-\ufdd3]")
# A line break and seven levels of indentation. SentencePiece's own limit is 16.
_LONGEST_PIECE_WITH_RUNS = 32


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
    is_laid_out = pc.match_substring_regex(texts, _LAID_OUT)
    if is_laid_out.true_count:
        apart = pa.array(map(_with_runs_apart, texts.filter(is_laid_out).to_pylist()), texts.type)
        texts = pc.replace_with_mask(texts, is_laid_out, apart)
    texts = pc.replace_substring(texts, " ", "\n ")
    for mark in "。、，":
        texts = pc.replace_substring(texts, mark, f"{mark}\n")
    words = pc.split_pattern(texts, "\n").values
    is_long = pc.greater(pc.binary_length(words), _LONGEST_WORD)
    cut = [word[at : at + 80] for word in words.filter(is_long).to_pylist() for at in range(0, len(word), 80)]
    counts = pa.concat_arrays([words.filter(pc.invert(is_long)), pa.array(cut, words.type)]).value_counts()
    table = pa.table({"word": counts.field("values"), "count": counts.field("counts")})
    return table.filter(pc.greater(pc.binary_length(table["word"]), 0))


def _with_runs_apart(text: str) -> str:
    table = str.maketrans(_STAND_INS)
    return _RUN.sub(lambda run: f"\n{run[0].translate(table)}\n", _UNTRAINABLE.sub("\n", text))


def _count_part(store: Store, part: TextPart, rows: Rows) -> pa.Table:
    texts = part.read(store, rows)
    if pc.max(pc.binary_length(texts)).as_py() > _LONGEST_SAMPLED_ARTICLE:
        texts = pc.utf8_slice_codeunits(texts, 0, _LONGEST_SAMPLED_ARTICLE)
    return count_words(texts)


def train_model(words: pa.Table, vocab_size: int) -> bytes:
    model = io.BytesIO()
    seen = "".join(mark for mark in _STAND_INS.values() if pc.any(pc.match_substring(words["word"], mark)).as_py())
    # The space will have a piece twice, as itself and as its stand-in.
    spare = int(_STAND_INS[" "] in seen)
    for_runs: dict[str, Any] = (
        {"required_chars": seen + "\u2581" * spare, "max_sentencepiece_length": _LONGEST_PIECE_WITH_RUNS}
        if seen
        else {}
    )
    # A text may have spaces in runs alone, and the lone space must still have its piece.
    if spare:
        words = pa.concat_tables([words, pa.table({"word": [" "], "count": [1]}, words.schema)])
    lines = (
        f"{word}\t{count}" for word, count in zip(words["word"].to_pylist(), words["count"].to_pylist(), strict=True)
    )
    try:
        SentencePieceTrainer.train(
            sentence_iterator=lines,
            model_writer=model,
            input_format="tsv",
            model_type="bpe",
            vocab_size=vocab_size + spare,
            byte_fallback=True,
            split_digits=True,
            character_coverage=_coverage(words, vocab_size),
            normalization_rule_name="identity",
            remove_extra_whitespaces=False,
            add_dummy_prefix=False,
            # Stored in the model, whose bytes must not depend on the machine.
            num_threads=4,
            minloglevel=2,
            **for_runs,
        )
    except (RuntimeError, ValueError) as error:
        if most := re.search(r"value <= (\d+)", str(error)):
            problem = f"more than the train text can fill. Set tokenizer.vocab_size = {int(most[1]) - spare} or less"
        elif least := re.search(r"required_chars\. \d+ vs (\d+)", str(error)):
            problem = f"too few for the train text's characters. Set tokenizer.vocab_size = {2 * int(least[1])} or more"
        else:
            raise
        raise BadInput(f"A vocabulary of {vocab_size:,} pieces is {problem}.") from None
    return _with_whitespace(model.getvalue(), vocab_size) if seen else model.getvalue()


def _with_whitespace(model: bytes, vocab_size: int) -> bytes:
    """The model with each stand-in turned back into what it stood for."""
    proto = ModelProto.FromString(model)
    table = str.maketrans({mark: blank.replace(" ", "\u2581") for blank, mark in _STAND_INS.items()})
    texts = [piece.piece for piece in proto.pieces]
    if _STAND_INS[" "] in texts:
        del proto.pieces[texts.index(_STAND_INS[" "])]
    for piece in proto.pieces:
        piece.piece = piece.piece.translate(table)
    proto.trainer_spec.vocab_size = vocab_size
    proto.trainer_spec.ClearField("required_chars")
    return bytes(proto.SerializeToString())


def _coverage(words: pa.Table, vocab_size: int) -> float:
    """Lower than usual where single characters would crowd out the merges. The rest are spelt in bytes."""
    room = (vocab_size - RESERVED_PIECES) // 2
    characters = np.frombuffer("".join(words["word"].to_pylist()).encode("utf-32-le"), np.uint32)
    counts = np.sort(np.bincount(characters, np.repeat(words["count"], pc.utf8_length(words["word"]))))
    return float(np.clip(counts[-room:].sum() / counts.sum(), _LEAST_COVERAGE, _CHARACTER_COVERAGE))
