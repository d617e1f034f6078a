"""From an article's raw fields to the one text that is measured, tokenized and trained on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from zxell_assets.project.settings import CleanSettings
from zxell_assets.project.source_settings import Kind
from zxell_assets.steps import bare_numbers, generated_code
from zxell_assets.steps.batch import Batch
from zxell_assets.steps.detectors import DETECTORS
from zxell_assets.steps.repairs.fields import FIELD_REPAIRS
from zxell_assets.steps.repairs.headings import put_headings_first
from zxell_assets.steps.repairs.personal_data import count_personal_data, mask_personal_data
from zxell_assets.steps.runner import Overruling, Runner
from zxell_assets.steps.scan.signals import Signals
from zxell_assets.steps.step import Step
from zxell_assets.steps.web import WEB_FILTERS, hosts

REPAIRS = (*FIELD_REPAIRS, put_headings_first)


class Cleaned(NamedTuple):
    runner: Runner
    signals: Signals
    """Of the texts before they were masked."""
    emails: NDArray[np.int32]
    phones: NDArray[np.int32]


def clean_batch(batch: Batch, own_steps: Sequence[Step] = (), overrulings: Sequence[Overruling] = ()) -> Cleaned:
    runner = Runner(batch, overrulings)
    runner.run(REPAIRS)
    runner.screen(DETECTORS)
    runner.run(
        [
            generated_code.detect,
            bare_numbers.detect,
            hosts.detect,
            *(WEB_FILTERS if batch.clean.web_filters else ()),
            *own_steps,
        ]
    )
    cleaned = Cleaned(runner, batch.signals, *count_personal_data(batch))
    runner.run([mask_personal_data])
    return cleaned


def repaired(articles: pa.Table, clean: CleanSettings, kind: Kind = "news") -> Batch:
    """For text that is compared with articles, and is not judged itself."""
    Runner(batch := Batch(articles, kind, clean)).run(REPAIRS)
    return batch


def as_articles(texts: pa.Array | pa.ChunkedArray, lang: str | None = None) -> pa.Table:
    blank, langs = pa.nulls(len(texts), pa.large_string()), pa.repeat(pa.scalar(lang, pa.large_string()), len(texts))
    return pa.table({"lang": langs, "title": blank, "description": blank, "content": texts})


BODY_ONLY = CleanSettings(rescue_dumps=False, composed_languages=())
