"""One part's translations through the cleaner and the detectors that articles go through."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zxell_assets.kernels.hashing import hash_texts
from zxell_assets.project.settings import CleanSettings, GateSettings
from zxell_assets.steps.articles import clean_articles
from zxell_assets.steps.repairs.personal_data import find_personal_data
from zxell_assets.steps.screening import screen
from zxell_assets.store.parts import Files, Store, Stored
from zxell_assets.translate.features import Features, features_of
from zxell_assets.translate.sentence_language import identifier


def screen_part(
    store: Store, part: Stored, langs: tuple[str, str], clean: CleanSettings, gate: GateSettings, glotlid: str | None
) -> Files:
    """Sources are screened too: translating junk can hide what gives it away."""
    table = store.read_table(part)
    table = table.filter(table["reason"].is_null())
    if not table.num_rows:
        return {"screened": []}
    sources = _cleaned(table["source"])
    of_source = screen(sources, [langs[0]] * len(table), gate)
    own = screen(_cleaned(table["text"]), [langs[1]] * len(table), gate)
    texts, _, _ = find_personal_data(own.texts, own.signals, mask=clean.mask_personal_data)
    identify, sizes = identifier(glotlid), pc.binary_length(sources).to_pylist()
    features = [features_of(text, size, *langs, identify) for text, size in zip(texts.to_pylist(), sizes, strict=True)]
    columns = {
        **{name: table[name] for name in ("id", "metadata", "bucket")},
        "source": sources,
        "text": texts,
        "text_hash": hash_texts(texts),
        # Junk that could be cut out of a source cannot be found again in its translation.
        "suspect": own.suspect | of_source.suspect | of_source.cut,
        **dict(zip(Features._fields, np.array(features, np.float32).T, strict=True)),
    }
    return {"screened": [store.put_table("documents", pa.table(columns))]}


def _cleaned(texts: pa.ChunkedArray) -> pa.Array:
    blank = pa.nulls(len(texts), pa.large_string())
    table = pa.table({"lang": blank, "title": blank, "description": blank, "content": texts})
    return clean_articles(table, rescue_dumps=False, composed_languages=()).text
