"""Giving each row of the ledger its source's name and kind. An inferred kind holds from its first certificate on."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zxell_assets.project.folder import Project
from zxell_assets.project.source_settings import KINDS
from zxell_assets.sources.kinds import EVERY_TYPE, Kinds, in_words, infer_kinds
from zxell_assets.sources.schema import TEXT
from zxell_assets.store.certificates import baseline
from zxell_assets.store.parts import store_of

# Its comments would put code among the languages of people, and in a different one from file to file.
LANGUAGE_OF_CODE = "code"
_EVIDENCE = ["file_type", "is_fed", "is_crawled", "evidence"]


def with_kinds(
    project: Project, ledger: pa.Table, rows: Mapping[str, int]
) -> tuple[pa.Table, list[dict[str, Any]], dict[str, Kinds]]:
    """The ledger, a table for people, and all that was ever inferred. `rows` are counted by source, in order."""
    firsts = np.cumsum([0, *rows.values()])
    slices = {name: ledger.slice(first, rows[name]) for name, first in zip(rows, firsts, strict=False) if rows[name]}
    inferred, columns, shown = _fixed_kinds(project, slices), [], []
    for name, own in slices.items():
        if kind := project.settings.named_sources[name].kind:
            columns.append(np.full(len(own), KINDS.index(kind), np.uint8))
            shown.append({"source": name, "kind": kind, "inferred": False, "articles": len(own)})
            continue
        kinds = infer_kinds(own.select([*_EVIDENCE, "channel", "raw_bytes"]), inferred.get(name, {}))
        inferred[name] = inferred.get(name, {}) | kinds
        types = own["file_type"].chunk(0)
        codes = [KINDS.index(kinds.get(file_type, "news")) for file_type in types.dictionary.to_pylist()]
        columns.append(np.array(codes, np.uint8)[types.indices.to_numpy()])
        shown.append({"source": name, "kind": in_words(kinds), "inferred": True, "articles": len(own)})
    kind_column = np.concatenate(columns)
    if (is_code := kind_column == KINDS.index("code")).any():
        langs = pc.if_else(is_code, LANGUAGE_OF_CODE, ledger["lang"].cast(TEXT)).dictionary_encode()
        ledger = ledger.set_column(ledger.column_names.index("lang"), "lang", langs)
    numbers = np.repeat(np.arange(len(slices), dtype=np.int32), [len(own) for own in slices.values()])
    names = pa.DictionaryArray.from_arrays(numbers, pa.array(list(slices), TEXT))
    ledger = ledger.drop_columns(_EVIDENCE).append_column("source_name", names).append_column("kind", [kind_column])
    return ledger, shown, inferred


def _fixed_kinds(project: Project, ledgers: Mapping[str, pa.Table]) -> dict[str, Kinds]:
    store = store_of(project)
    last = baseline(project)
    if last is None:
        return {}
    if "_inferred_kinds" in last.facts:
        return dict(last.facts["_inferred_kinds"])
    # Stores up to format 2 know only news, and know a source only by its files.
    old = last.files["raw_ledger"][0]
    files = store.read_table(old, ["source"])["source"].cast(TEXT).unique() if store.intact(old) else None
    return {
        name: {EVERY_TYPE: "news"}
        for name, own in ledgers.items()
        if files is None or pc.any(pc.is_in(own["source"].cast(TEXT), files)).as_py()
    }
