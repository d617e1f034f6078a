"""What a collector leaves in place of a document. Unlike in news, a little data or code is no sign of it."""

import re
from collections.abc import Iterator

import numpy as np
import orjson
import pyarrow.compute as pc

from zxell_assets.project.source_settings import DOCUMENTS
from zxell_assets.steps.batch import Batch
from zxell_assets.steps.repairs.rescue import rescue
from zxell_assets.steps.step import Finding, step
from zxell_assets.store.reasons import Reason

# People break a structure into lines. A program prints it in one, with more keys than anyone would type there.
_KEY_AND_ARROW = re.compile(rb"""(?:["'\]]|:\w{1,40}+) ?=>""")
_MOST_KEYS_IN_A_LINE = 12
# A manual shows a printed structure among its prose. Where it is this much of the text, it stands in the text's place.
_DUMP_SHARE = 0.25
# A key or a digest in an example is shorter, and a picture longer.
_SHORTEST_BLOB = 2_000
_BLOB = re.compile(rb"(?<![A-Za-z0-9+/_=-])(?:[A-Za-z0-9+/_=-]{60,}+(?:\r?\n[ \t]*+)?+)++")
# Rules under headings and rows of zeros have a few different characters. Hexadecimal has sixteen.
_FEWEST_BLOB_CHARACTERS = 16


@step(*DOCUMENTS)
def page_trees(batch: Batch) -> Iterator[Finding]:
    for row, text in batch.where(batch.holding(b"=>")):
        lines = (line for line in text.split(b"\n") if line.count(b"=>") > _MOST_KEYS_IN_A_LINE)
        printed = sum(len(line) for line in lines if len(_KEY_AND_ARROW.findall(line)) > _MOST_KEYS_IN_A_LINE)
        if printed > _DUMP_SHARE * len(text) or _is_page_tree(text.decode(), batch.kind == "code"):
            yield Finding(row, Reason.structure_dump)


def _is_page_tree(text: str, is_code: bool) -> bool:
    opens_with_it = text.lstrip().startswith(("{", "[", '"'))
    if (is_code and not opens_with_it) or (rescued := rescue(text)) is None:
        return False
    return opens_with_it or len(rescued) < (1 - _DUMP_SHARE) * len(text)


@step(*DOCUMENTS)
def serialised_data(batch: Batch) -> Iterator[Finding]:
    """A text that is nothing but JSON, unless it is a file of that name among code."""
    opens_with_data = np.asarray(pc.match_substring_regex(batch.texts, r'^\s*(\[\s*)*\{\s*"'))
    if batch.kind == "code" and "path" in batch.articles.column_names:
        opens_with_data = opens_with_data & ~np.asarray(pc.ends_with(batch.articles["path"], ".json").fill_null(False))
    for row, text in batch.where(opens_with_data):
        if _is_json(text) or _is_json(text.strip().partition(b"\n")[0]) or b"\n" not in text.strip():
            yield Finding(row, Reason.machine_text)


def _is_json(text: bytes) -> bool:
    try:
        orjson.loads(text)
    except orjson.JSONDecodeError:
        return False
    return True


@step(*DOCUMENTS)
def blobs(batch: Batch) -> Iterator[Finding]:
    """Code may carry a resource or a test's data, as long as that is the lesser part."""
    for row, text in batch.where(np.asarray(pc.match_substring_regex(batch.texts, "[A-Za-z0-9+/_=-]{60}"))):
        spans = [found.span() for found in _BLOB.finditer(text) if _is_encoded(found[0], len(text))]
        if batch.kind != "code" or 2 * sum(end - start for start, end in spans) > len(text):
            yield from (Finding(row, Reason.encoded_blob, span) for span in spans)


def _is_encoded(run: bytes, text_bytes: int) -> bool:
    is_long = len(run) >= _SHORTEST_BLOB or 2 * len(run) > text_bytes
    return is_long and len(set(run)) >= _FEWEST_BLOB_CHARACTERS and bool(re.search(rb"\d", run))
