"""The steps that find junk in one article by itself. `corpus` compares it with the others."""

from zxell_assets.steps.detectors import (
    compression,
    documents,
    filler,
    language,
    loops,
    machine_text,
    mojibake,
    notices,
    word_salad,
)

DETECTORS = (
    machine_text.detect,
    mojibake.detect,
    loops.detect,
    compression.detect,
    notices.detect,
    language.detect,
    word_salad.detect,
    filler.detect,
    mojibake.glyph_numbers,
    documents.page_trees,
    documents.serialised_data,
    documents.blobs,
    loops.runaways,
    mojibake.in_documents,
    machine_text.in_prose,
)
