"""Measuring the overlap of many pairs of articles, in bounded memory, and only once for each pair of texts."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from numpy.lib.recfunctions import structured_to_unstructured

from zxell_assets.corpus.duplicates.overlap import SIDE, Overlaps, measure_overlaps
from zxell_assets.kernels.columns import utf8_of
from zxell_assets.kernels.hashing import Hashes, combine, hash_ranges
from zxell_assets.project.folder import Project
from zxell_assets.project.graph import lineage
from zxell_assets.project.workers import Task, run_all
from zxell_assets.store.articles import Articles, Rows, TextPart, is_among
from zxell_assets.store.manifests import read_manifest
from zxell_assets.store.parts import Store, Stored, store_of
from zxell_model.errors import Blocked

_TASK_BYTES = 16_000_000
_FIGURES = 2 * len(SIDE.descr)


class Comparer:
    """Starts from what the asset's last build measured."""

    def __init__(self, project: Project, articles: Articles, asset: str) -> None:
        self._project, self._articles = project, articles
        self._hashes, self._sizes = articles["text_hash"], articles["bytes"]
        self._keys, self._figures = np.empty(0, np.uint64), np.empty((0, _FIGURES), np.float32)
        self._used = [np.empty(0, np.uint64)]
        last = read_manifest(store_of(project), asset)
        if last and last.recipe == lineage(project)[asset].fingerprint(project):
            for stored in filter(store_of(project).intact, last.files["overlaps"]):
                table = store_of(project).read_table(stored)
                self._remember(table["pair"].to_numpy(), np.column_stack(table.columns[1:]))

    def compare(self, pairs: Rows) -> Overlaps:
        keys = combine(self._hashes[pairs[:, 0]], self._hashes[pairs[:, 1]])
        self._used.append(keys)
        if (unknown := ~is_among(keys, self._keys)).any():
            self._remember(
                keys[unknown], structured_to_unstructured(self._measure(pairs[unknown])).reshape(-1, _FIGURES)
            )
        return self._figures[np.searchsorted(self._keys, keys)].view(SIDE)

    def save(self) -> Stored:
        used = is_among(self._keys, np.concatenate(self._used))
        figures = {f"figure_{number}": self._figures[used, number] for number in range(_FIGURES)}
        return store_of(self._project).put_table("overlaps", pa.table({"pair": self._keys[used], **figures}))

    def _remember(self, keys: Hashes, figures: np.ndarray) -> None:
        self._keys, firsts = np.unique(np.concatenate([self._keys, keys]), return_index=True)
        self._figures = np.concatenate([self._figures, figures])[firsts]

    def _measure(self, pairs: Rows) -> Overlaps:
        """The two texts of a pair lie in different parts, so the texts are first copied to one file, in row order."""
        store, parts = store_of(self._project), self._articles.text_parts
        rows, places = np.unique(pairs.ravel(), return_inverse=True)
        offsets = np.append(0, np.cumsum(self._sizes[rows], dtype=np.int64))
        with TemporaryDirectory(dir=store.folder, prefix="scratch-") as folder:
            scratch = Path(folder) / "texts"
            scratch.touch()
            tasks = [
                Task((store, parts[part], within, scratch, int(offsets[first])), parts[part].text.size)
                for part, within in self._articles.by_part(rows)
                for first in [np.searchsorted(rows, self._articles.firsts[part])]
            ]
            run_all(self._project, "Fetching similar texts", _copy_texts, tasks)
            starts, sizes, hashes = offsets[places], self._sizes[rows][places], self._hashes[rows][places]
            cuts = 2 * np.flatnonzero(np.diff(np.cumsum(sizes, dtype=np.int64)[1::2] // _TASK_BYTES)) + 2
            groups = zip(np.split(starts, cuts), np.split(sizes, cuts), np.split(hashes, cuts), strict=True)
            tasks = [Task((scratch, *group), int(group[1].sum())) for group in groups]
            return np.concatenate(run_all(self._project, "Comparing them", _compare_texts, tasks))


def _copy_texts(store: Store, part: TextPart, rows: Rows, scratch: Path, offset: int) -> None:
    data, offsets = utf8_of(part.read(store, rows))
    with scratch.open("r+b") as file:
        file.seek(offset)
        file.write(data[offsets[0] : offsets[-1]].data)


def _compare_texts(scratch: Path, starts: Rows, sizes: Rows, hashes: Hashes) -> Overlaps:
    offsets = np.append(0, np.cumsum(sizes, dtype=np.int64))
    data = np.empty(offsets[-1], np.uint8)
    with scratch.open("rb", buffering=0) as file:
        for start, first, end in zip(starts.tolist(), offsets.tolist(), offsets[1:].tolist(), strict=False):
            file.seek(start)
            file.readinto(data.data[first:end])
    data.flags.writeable = False
    if (hash_ranges(data, offsets) != hashes).any():
        raise Blocked(f"{scratch} did not read back as it was written. Check the disk, and run again.")
    overlaps = np.zeros((len(starts) // 2, 2), SIDE)
    measure_overlaps(data, offsets, overlaps)
    return overlaps
