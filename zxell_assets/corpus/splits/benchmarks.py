"""Finding articles that hold text from the user's benchmark files."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from zxell_assets.corpus.duplicates.shingles import IS_LETTER, extend, read_units, spread
from zxell_assets.kernels.columns import Bytes, Offsets, kernel, utf8_of
from zxell_assets.kernels.hashing import Hashes
from zxell_assets.project.folder import Project
from zxell_assets.project.workers import Task
from zxell_assets.sources.whole_rows import ROW_FORMATS, named_file, whole_rows
from zxell_assets.steps.articles import BODY_ONLY, as_articles, repaired
from zxell_assets.store.articles import Articles, Selection, TextPart
from zxell_assets.store.parts import Files, Store, Stored, store_of
from zxell_assets.store.tasks import run_stored
from zxell_model.errors import BadInput

# Shingles here are eight words, or sixteen letters of an unspaced script. Six in a row make thirteen words.
_WORD_SHIFT, _LETTER_SHIFT = 8, 4
_RUN = 6


def holds_benchmark_text(project: Project, articles: Articles) -> Selection:
    """Thirteen words in a row of any item, or the whole of one that has eight to twelve."""
    if not (index := benchmark_index(project)):
        return np.zeros(len(articles), np.bool_)
    tasks = [Task((part, index), 2 * part.text.size, (part, index)) for part in articles.text_parts]
    found = run_stored(project, "Looking for benchmark text", _search_part, tasks)
    return np.concatenate([store_of(project).read_table(files["hits"][0])["hit"].to_numpy() for files in found])


def benchmark_index(project: Project) -> Stored | None:
    if not project.settings.benchmarks:
        return None
    items = [text for name in project.settings.benchmarks for text in _items(project, name)]
    texts = repaired(as_articles(pa.array(items, pa.large_string())), BODY_ONLY).texts
    shingles, offsets = _shingles(*utf8_of(texts))
    runs = np.repeat(np.minimum(np.diff(offsets), _RUN), np.diff(offsets))
    order = np.lexsort((runs, shingles))
    return store_of(project).put_table("benchmarks", pa.table({"shingle": shingles[order], "run": runs[order]}))


def has_benchmark_text(store: Store, index: Stored, texts: pa.Array) -> Selection:
    table = store.read_table(index)
    return _has_run(*_shingles(*utf8_of(texts)), table["shingle"].to_numpy(), table["run"].to_numpy())


def _items(project: Project, name: str) -> list[str]:
    """Every string of every row. A file that is no table has an item on each line."""
    origin = named_file(project, name)
    if origin.format not in ROW_FORMATS:
        origin = origin._replace(format="lines")
    items = list(dict.fromkeys(text for row in whole_rows(origin, "split.benchmarks") for text in _strings(row)))
    if not any(item.strip() for item in items):
        raise BadInput(f"split.benchmarks: {origin.path} holds no text.")
    return items


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value.encode(errors="replace").decode()
    elif isinstance(value, dict | list):
        # A table without a header has its first item where the names would be.
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _strings(item)


def _search_part(store: Store, part: TextPart, index: Stored) -> Files:
    hits = has_benchmark_text(store, index, part.read(store))
    return {"hits": [store.put_table("benchmarks", pa.table({"hit": hits}))]}


@kernel
def _shingles(data: Bytes, offsets: Offsets) -> tuple[Hashes, Offsets]:
    shingles, ends = np.empty(offsets[-1] - offsets[0] + 1, np.uint64), np.zeros(len(offsets), np.int64)
    for row in range(len(offsets) - 1):
        units, count, shingle, shifted = shingles[ends[row] :], ends[row], np.uint64(0), 0
        for unit in units[: read_units(data, offsets[row], offsets[row + 1], units)]:
            shingle = extend(shingle, unit, _WORD_SHIFT, _LETTER_SHIFT)
            shifted += _LETTER_SHIFT if unit & np.uint64(IS_LETTER) else _WORD_SHIFT
            if shifted >= 64:
                shingles[count], count = spread(shingle), count + 1
        ends[row + 1] = count
    return shingles[: ends[-1]], ends


@kernel
def _has_run(shingles: Hashes, offsets: Offsets, known: Hashes, runs: Offsets) -> NDArray[np.bool_]:
    hits, maybe = np.zeros(len(offsets) - 1, np.bool_), np.zeros(1 << 24, np.bool_)
    for shingle in known:
        maybe[shingle >> np.uint64(40)] = True
    for row in range(len(hits)):
        run = 0
        for shingle in shingles[offsets[row] : offsets[row + 1]]:
            place = np.searchsorted(known, shingle) if maybe[shingle >> np.uint64(40)] else len(known)
            run = run + 1 if place < len(known) and known[place] == shingle else 0
            hits[row] |= run > 0 and run >= runs[place]
    return hits
