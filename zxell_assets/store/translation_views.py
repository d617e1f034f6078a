"""The catalog's views of the translation branch."""

import glob

from zxell_assets.store.catalog import quoted
from zxell_assets.store.certificates import Chain
from zxell_assets.store.parts import Store

_COLUMNS = {
    "translated_documents": "id VARCHAR, text VARCHAR, source VARCHAR, metadata JSON, bucket VARCHAR",
    "rejected_translations": "id VARCHAR, reason VARCHAR",
    "translation_scores": "id VARCHAR, score DOUBLE, strictest_split VARCHAR",
}


def translation_views(store: Store, chain: Chain) -> dict[str, str]:
    """Until its asset is built, a view is empty."""

    def parts(asset: str, role: str) -> str:
        paths = ", ".join(quoted(glob.escape(str(store.path_of(part)))) for part in chain[asset].files[role])
        return f"read_parquet([{paths}], hive_partitioning = false)"

    views = {name: f"SELECT unnest(NULL::STRUCT({columns})) WHERE false" for name, columns in _COLUMNS.items()}
    if "translated_documents" in chain:
        documents = parts("translated_documents", "documents")
        columns = "id, text, source, metadata::JSON AS metadata, bucket"
        views["translated_documents"] = f"SELECT {columns} FROM {documents} WHERE reason IS NULL"
        views["rejected_translations"] = f"SELECT id, reason FROM {documents} WHERE reason IS NOT NULL"
    if "checked_translations" in chain:
        ledger = parts("checked_translations", "ledger")
        views["rejected_translations"] += f" UNION ALL SELECT id, reason FROM {ledger} WHERE reason <> 'kept'"
    if "filtered_translations" in chain:
        split = "['all', 'loose', 'medium', 'strict'][grade + 1] AS strictest_split"
        views["translation_scores"] = f"SELECT id, score, {split} FROM {parts('filtered_translations', 'grades')}"
    return views
