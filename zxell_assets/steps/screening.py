"""Running the detectors over a batch, and saving the prose around junk where that is certain."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from zxell_assets.project.settings import GateSettings
from zxell_assets.steps.batch import Batch, Finding
from zxell_assets.steps.detectors import DETECTORS
from zxell_assets.steps.repairs.characters import tidy
from zxell_assets.steps.scan.signals import Signals
from zxell_assets.store.reasons import Reason

# Less than this beside junk is its headline or a scrap of it.
_FEWEST_SAVED_WORD_BYTES = 250
_FEWEST_SAVED_SENTENCES = 2
_MOST_CUTS = 3
_SHOWN_BYTES = 400

type Mask = NDArray[np.uint16]


class Screened(NamedTuple):
    texts: pa.Array
    signals: Signals
    suspect: Mask
    """`Reason.bit` of all that was found in a text that could not be saved."""
    cut: Mask
    """`Reason.bit` of all that was cut out of a text that could."""
    junk: dict[int, str]
    """By row, the start of the first junk that was located."""


def screen(texts: pa.Array, langs: list[str], limits: GateSettings, cuts_left: int = _MOST_CUTS) -> Screened:
    """A text is saved only if, after the cuts, no detector finds anything in it. Otherwise it stays as it came."""
    batch = Batch.measured(texts, langs, limits)
    suspect, cut = np.zeros(len(texts), np.uint16), np.zeros(len(texts), np.uint16)
    located: dict[int, list[Finding]] = defaultdict(list)
    for finding in (finding for detect in DETECTORS for finding in detect(batch)):
        suspect[finding.row] |= finding.reason.bit
        if finding.span:
            located[finding.row].append(finding)
    originals = {row: texts[row].as_py().encode() for row in located}
    junk = {row: _start_of(originals[row], findings[0]) for row, findings in located.items()}
    if not (located and cuts_left):
        return Screened(texts, batch.signals, suspect, cut, junk)

    rows = np.array(sorted(located))
    remains = [_without(originals[row], located[row]) for row in rows]
    again = screen(tidy(pa.array(remains, pa.large_string()))[0], [langs[row] for row in rows], limits, cuts_left - 1)
    saved = (again.suspect == 0) & (again.signals["sentences"] >= _FEWEST_SAVED_SENTENCES)
    saved &= again.signals["word_bytes"] >= _FEWEST_SAVED_WORD_BYTES
    # A dump that was not rescued holds the article itself, which a cut would lose.
    saved &= suspect[rows] & Reason.structure_dump.bit == 0
    rows = rows[saved]
    batch.signals[rows], cut[rows], suspect[rows] = again.signals[saved], suspect[rows] | again.cut[saved], 0
    texts = pc.replace_with_mask(texts, pa.array(cut > 0), again.texts.filter(saved))
    return Screened(texts, batch.signals, suspect, cut, junk)


def _start_of(text: bytes, finding: Finding) -> str:
    return text[slice(*finding.span or ())][:_SHOWN_BYTES].decode(errors="ignore")


def _without(text: bytes, findings: list[Finding]) -> str:
    pieces, kept_from = [], 0
    for start, end in sorted(finding.span for finding in findings if finding.span):
        pieces.append(text[kept_from:start])
        kept_from = max(kept_from, end)
    return b" ".join([*pieces, text[kept_from:]]).decode()
