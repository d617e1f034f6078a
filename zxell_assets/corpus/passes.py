"""The two passes over each part. Boilerplate is known only once the first has seen every part."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from zxell_assets.corpus.boilerplate import line_table
from zxell_assets.corpus.duplicates.shingles import SIGNATURE_BYTES, fingerprint_tables
from zxell_assets.corpus.outliers import style_columns
from zxell_assets.corpus.placeholders import notice_hashes, off_topic_notices
from zxell_assets.corpus.truncation import ending_columns
from zxell_assets.kernels.columns import in_one_piece
from zxell_assets.kernels.hashing import hash_texts
from zxell_assets.project.settings import CleanSettings, GateSettings
from zxell_assets.project.source_settings import KINDS
from zxell_assets.steps.articles import Cleaned, clean_batch
from zxell_assets.steps.batch import Batch
from zxell_assets.steps.own_steps import StepFile, steps_in
from zxell_assets.steps.runner import Overruling
from zxell_assets.steps.scan.habits import habits_of
from zxell_assets.steps.scan.letters import letters_of
from zxell_assets.steps.web.hosts import hosts_in
from zxell_assets.store.articles import without_lines
from zxell_assets.store.parts import Files, Store, Stored

# Four bytes of a signature each. Editions of one story agree in one at least, most half-alike texts in none.
STORY_BANDS = ("band_0", "band_1", "band_2", "band_3")


class Rules(NamedTuple):
    clean: CleanSettings
    gate: GateSettings
    step_files: tuple[StepFile, ...]
    host_files: tuple[tuple[Path, str], ...]


def clean_part(
    store: Store, raw: Stored, kinds: NDArray[np.uint8], overrulings: list[Overruling], rules: Rules
) -> Files:
    table, own_steps = store.read_table(raw), [step for file in rules.step_files for step in steps_in(file)]
    groups = [np.flatnonzero(kinds == code) for code in np.unique(kinds)]
    tables, books = [], []
    for rows in groups:
        batch = Batch(table.take(rows) if len(groups) > 1 else table, KINDS[kinds[rows[0]]], rules.clean, rules.gate)
        batch.blocked_hosts = hosts_in(rules.host_files)
        cleaned = clean_batch(batch, own_steps, [rule._replace(rows=rule.rows[rows]) for rule in overrulings])
        tables.append(_findings(cleaned))
        book = cleaned.runner.book.table()
        books.append(book.set_column(0, "row", [rows[book["row"].to_numpy()]]))
    findings = pa.concat_tables(tables).take(np.argsort(np.concatenate(groups))) if len(groups) > 1 else tables[0]
    texts = in_one_piece(findings["text"])
    return {
        # Every later stage reads the text, and unpacking it each time would cost more than the disk does.
        "text": [store.put_table("text", pa.table({"text": texts}), "none")],
        "findings": [store.put_table("findings", findings.drop_columns("text"))],
        "removed": [store.put_table("removed", pa.concat_tables(books))],
        "lines": [store.put_arrays("lines", line_table(texts, hash_texts(table["channel"])))],
    }


def _findings(cleaned: Cleaned) -> pa.Table:
    runner, signals = cleaned.runner, cleaned.signals
    texts, articles = runner.batch.texts, runner.batch.articles
    columns = {
        "text": texts,
        "repairs": runner.batch.repairs,
        "suspect": runner.suspect,
        "cut": runner.cut,
        "overruled": runner.overruled,
        "junk": pa.array(map(runner.junk.get, range(len(texts))), pa.string()),
        "filter": pa.array(map(runner.filtered.get, range(len(texts))), pa.string()),
        "emails": cleaned.emails,
        "phones": cleaned.phones,
        "read_bytes": pc.binary_length(articles["content"]).fill_null(0).cast(pa.int32()),
        "whole_hash": hash_texts(texts),
        "whole_bytes": pc.binary_length(texts).cast(pa.int32()),
        "repeated_bytes": signals["repeated_bytes"],
        "size": signals["size"],
        "is_off_topic": off_topic_notices(articles, signals),
        "notice_hash": notice_hashes(articles, signals),
        **ending_columns(articles["content"], texts),
        **style_columns(signals),
    }
    return pa.table(columns)


def finish_part(store: Store, text: Stored, edits: pa.Table) -> Files:
    whole = store.read_table(text)["text"].chunk(0)
    texts, removed = without_lines(whole, edits["row"].to_numpy(), edits["line"].to_numpy())
    habits = habits_of(texts)
    measures = habits.drop_columns("words").append_column("text_hash", [hash_texts(texts)])
    measures = measures.append_column("bytes", pc.binary_length(texts).cast(pa.int32()))
    signatures, sketches = fingerprint_tables(texts)
    bands = np.frombuffer(signatures["signature"].chunk(0).buffers()[1], np.uint32).reshape(-1, SIGNATURE_BYTES // 4)
    for name, band in zip(STORY_BANDS, bands.T, strict=False):
        measures = measures.append_column(name, [band.copy()])
    return {
        "edits": [store.put_table("edits", edits.append_column("text", removed))],
        "measures": [store.put_table("measures", measures)],
        "samples": [store.put_arrays("samples", habits.select(["words"]))],
        "letters": [store.put_arrays("letters", pa.table({"letters": letters_of(texts)}))],
        "signatures": [store.put_arrays("signatures", signatures)],
        "sketches": [store.put_arrays("sketches", sketches)],
    }
