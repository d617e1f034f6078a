"""To add a detector, write `detect(batch)` in a new file and list it here.

Those listed judge each article by itself. `outliers`, `truncation` and `placeholders` compare it with the others.
"""

from zxell_assets.steps.detectors import compression, language, loops, machine_text, mojibake, notices, word_salad

DETECTORS = (
    machine_text.detect,
    mojibake.detect,
    loops.detect,
    compression.detect,
    notices.detect,
    language.detect,
    word_salad.detect,
)
