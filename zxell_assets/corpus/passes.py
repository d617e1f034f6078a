"""The two passes over each part. Boilerplate is known only once the first has seen every part."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zxell_assets.corpus.boilerplate import line_table
from zxell_assets.corpus.duplicates.shingles import fingerprint_tables
from zxell_assets.corpus.outliers import style_columns
from zxell_assets.corpus.placeholders import notice_hashes, off_topic_notices
from zxell_assets.corpus.truncation import ending_columns
from zxell_assets.kernels.hashing import hash_texts
from zxell_assets.project.settings import CleanSettings, GateSettings
from zxell_assets.steps.articles import clean_articles
from zxell_assets.steps.repairs.personal_data import find_personal_data
from zxell_assets.steps.screening import screen
from zxell_assets.store.articles import without_lines
from zxell_assets.store.parts import Files, Store, Stored
from zxell_assets.store.reasons import Reason


def clean_part(store: Store, raw: Stored, clean: CleanSettings, gate: GateSettings) -> Files:
    table = store.read_table(raw, ["channel", "lang", "title", "description", "content"])
    cleaned = clean_articles(table, rescue_dumps=clean.rescue_dumps, composed_languages=clean.composed_languages)
    screened = screen(cleaned.text, table["lang"].to_pylist(), gate)
    texts, emails, phones = find_personal_data(screened.texts, screened.signals, mask=clean.mask_personal_data)
    findings = {
        "repairs": cleaned.repairs,
        "suspect": screened.suspect
        | np.uint16(Reason.placeholder_page.bit) * off_topic_notices(table, screened.signals),
        "cut": screened.cut,
        "junk": pa.array(map(screened.junk.get, range(len(texts))), pa.string()),
        "emails": emails,
        "phones": phones,
        "whole_hash": hash_texts(texts),
        "whole_bytes": pc.binary_length(texts).cast(pa.int32()),
        "notice_hash": notice_hashes(table, screened.signals),
        **ending_columns(table["content"], texts),
        **style_columns(screened.signals),
    }
    return {
        # Every later stage reads the text, and unpacking it each time would cost more than the disk does.
        "text": [store.put_table("text", pa.table({"text": texts}), compress=False)],
        "findings": [store.put_table("findings", pa.table(findings))],
        "lines": [store.put_table("lines", line_table(texts, hash_texts(table["channel"])), compress=False)],
    }


def finish_part(store: Store, text: Stored, edits: pa.Table) -> Files:
    whole = store.read_table(text)["text"].chunk(0)
    texts, removed = without_lines(whole, edits["row"].to_numpy(), edits["line"].to_numpy())
    measures = pa.table({"text_hash": hash_texts(texts), "bytes": pc.binary_length(texts).cast(pa.int32())})
    signatures, sketches = fingerprint_tables(texts)
    return {
        "edits": [store.put_table("edits", edits.append_column("text", removed))],
        "measures": [store.put_table("measures", measures)],
        "signatures": [store.put_table("signatures", signatures, compress=False)],
        "sketches": [store.put_table("sketches", sketches, compress=False)],
    }
