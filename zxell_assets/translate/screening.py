"""One part's translations through the cleaner and the detectors that articles go through."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zxell_assets.kernels.hashing import hash_texts
from zxell_assets.project.settings import CleanSettings, GateSettings
from zxell_assets.steps.articles import BODY_ONLY, as_articles, clean_batch, repaired
from zxell_assets.steps.batch import Batch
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
    rules = BODY_ONLY.model_copy(update={"mask_personal_data": clean.mask_personal_data})
    sources = repaired(as_articles(table["source"]), BODY_ONLY).texts
    of_source = clean_batch(Batch(as_articles(table["source"], langs[0]), "news", BODY_ONLY, gate)).runner
    own = clean_batch(Batch(as_articles(table["text"], langs[1]), "news", rules, gate)).runner
    texts = own.batch.texts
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
