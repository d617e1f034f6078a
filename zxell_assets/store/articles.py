"""Reading the articles behind a chain of manifests. An article is known by its row in the ledgers."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from zxell_assets.project.source_settings import COLLECTED, KINDS
from zxell_assets.store.certificates import Chain
from zxell_assets.store.manifests import reason_names
from zxell_assets.store.parts import Store, Stored

type Rows = NDArray[np.int64]
type Selection = NDArray[np.bool_]

NO_DATE = np.iinfo(np.int64).max
DAY = 86_400_000_000
LEDGERS = ("split_boundaries", "unique_articles", "cleaned_articles", "raw_articles")
"""Each adds columns, and a later stage's `reason` takes in those of the earlier ones."""


class Labels(NamedTuple):
    codes: Rows
    names: list[str]
    """Sorted."""

    def among(self, wanted: Sequence[str]) -> Selection:
        return np.isin(self.codes, [code for code, name in enumerate(self.names) if name in wanted])


class TextPart(NamedTuple):
    text: Stored
    edits: Stored
    """The lines that are boilerplate. They stand apart, as new articles elsewhere can change them."""

    def read(self, store: Store, rows: Rows | None = None) -> pa.Array:
        """`rows` may be in any order, but none twice."""
        texts, edits = store.read_table(self.text)["text"].chunk(0), store.read_table(self.edits)
        owners, lines = edits["row"].to_numpy(), edits["line"].to_numpy()
        if rows is not None:
            places = np.full(len(texts), -1)
            places[rows] = np.arange(len(rows))
            is_wanted = places[owners] >= 0
            texts, owners, lines = texts.take(rows), places[owners[is_wanted]], lines[is_wanted]
        return without_lines(texts, owners, lines)[0]


def without_lines(texts: pa.Array, rows: Rows, numbers: NDArray[np.int32]) -> tuple[pa.Array, pa.Array]:
    """The texts without line `numbers[i]` of text `rows[i]`, and those lines."""
    if not len(rows):
        return texts, texts[:0]
    edited = np.zeros(len(texts), np.bool_)
    edited[rows] = True
    lines = pc.split_pattern(texts.filter(edited), "\n")
    starts, keep = lines.offsets.to_numpy(), np.ones(len(lines.values), np.bool_)
    removed = starts[np.cumsum(edited)[rows] - 1] + numbers
    keep[removed] = False
    kept = pa.LargeListArray.from_arrays(np.append(0, np.cumsum(keep))[starts], lines.values.filter(keep))
    joined = pc.binary_join(kept, pa.scalar("\n", pa.large_string()))
    return pc.replace_with_mask(texts, edited, joined), lines.values.take(removed)


class Articles:
    def __init__(self, store: Store, chain: Chain) -> None:
        self.store, self.chain = store, chain
        self._ledger = cache(store.open_table)
        self.firsts = np.cumsum([0, *(part.rows for part in chain["raw_articles"].files["articles"])])
        """The row at which each part starts, and the number of rows."""

    def __len__(self) -> int:
        return int(self.firsts[-1])

    def column(self, name: str) -> pa.Array:
        for asset in LEDGERS:
            if asset in self.chain and name in self.chain[asset].facts["_columns"]:
                return (
                    self._ledger(self.chain[asset].files["ledger"][0])
                    .read([name], use_threads=False)
                    .combine_chunks()[name]
                    .chunk(0)
                )
        raise KeyError(name)

    def __getitem__(self, name: str) -> NDArray[Any]:
        """A column of numbers, as a copy that may be changed."""
        return np.array(self.column(name))

    @cached_property
    def ids(self) -> pa.Array:
        return self.column("id")

    @cached_property
    def langs(self) -> Labels:
        return labels_of(self.column("lang"))

    @cached_property
    def channels(self) -> Labels:
        return labels_of(self.column("channel"))

    @cached_property
    def sources(self) -> Labels:
        """By name. Stores up to format 2 have neither names nor kinds."""
        return (
            labels_of(self.column("source_name"))
            if self.has("source_name")
            else Labels(np.zeros(len(self), np.int64), ["all"])
        )

    @cached_property
    def kinds(self) -> NDArray[np.uint8]:
        """Places in KINDS."""
        return self["kind"] if self.has("kind") else np.zeros(len(self), np.uint8)

    @cached_property
    def is_collected(self) -> Selection:
        return np.isin(self.kinds, [KINDS.index(kind) for kind in COLLECTED])

    @cached_property
    def reason_names(self) -> dict[int, str]:
        return reason_names(self.chain)

    def has(self, column: str) -> bool:
        return any(column in self.chain[asset].facts["_columns"] for asset in LEDGERS if asset in self.chain)

    @cached_property
    def dates(self) -> Rows:
        """Microseconds since 1970. Missing dates, and the zero that stands for one, are NO_DATE and sort last."""
        return dates_of(self.column("pub_date"))

    @property
    def text_parts(self) -> list[TextPart]:
        files = self.chain["cleaned_articles"].files
        return [TextPart(*pair) for pair in zip(files["text"], files["edits"], strict=True)]

    def by_part(self, rows: Rows) -> Iterator[tuple[int, Rows]]:
        """For sorted rows: each part that holds some, and their rows within it."""
        cuts = np.searchsorted(rows, self.firsts)
        for part in np.flatnonzero(np.diff(cuts)).tolist():
            yield part, rows[cuts[part] : cuts[part + 1]] - self.firsts[part]

    def texts(self, rows: Sequence[int], parts: Sequence[TextPart] | None = None) -> list[str]:
        wanted, places = np.unique(np.array(rows, np.int64), return_inverse=True)
        parts = parts or self.text_parts
        found = [text for part, at in self.by_part(wanted) for text in parts[part].read(self.store, at).tolist()]
        return [found[place] for place in places]

    def contents(self, rows: Sequence[int]) -> dict[int, str]:
        """As they were read."""
        found: dict[int, str] = {}
        for part, within in self.by_part(np.unique(np.array(rows, np.int64))):
            texts = self.store.read_table(self.chain["raw_articles"].files["articles"][part], ["content"])["content"]
            found |= dict(
                zip((within + self.firsts[part]).tolist(), texts.take(within).fill_null("").to_pylist(), strict=True)
            )
        return found

    def raw(self, row: int) -> dict[str, Any]:
        part, within = next(self.by_part(np.array([row])))
        table = self.store.read_table(self.chain["raw_articles"].files["articles"][part])
        return {**table.take(within).to_pylist()[0], "id": self.ids[row].as_py()}


def format_day(date: int | np.int64) -> str:
    return "" if date == NO_DATE else str(np.datetime64(int(date), "us").astype("M8[D]"))


def labels_of(column: pa.DictionaryArray) -> Labels:
    names = column.dictionary.to_pylist()
    order = sorted(range(len(names)), key=names.__getitem__)
    return Labels(np.argsort(order).astype(np.int32)[column.indices.to_numpy()], [names[code] for code in order])


def dates_of(column: pa.Array) -> Rows:
    dates = column.cast(pa.int64()).fill_null(0).to_numpy()
    return np.where(np.abs(dates) < DAY, NO_DATE, dates)


def is_among(values: NDArray[Any], known: NDArray[Any]) -> Selection:
    """As `np.isin`, which takes ten times as long for a million hashes."""
    return np.array(pc.is_in(values, pa.array(known)), np.bool_)
