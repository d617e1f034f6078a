"""Bodies cut off at a column's limit: many end mid-sentence at one and the same length."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from zxell_assets.store.articles import Rows, Selection

_CLOSED_END = r"([^.][.!?。！？।؟]|[!?])[\"'”’“»」』)）\] ]*$"
_END_BYTES = 12
_COLUMN_LIMITS = (32_767, 65_535, 65_536, 131_072, 16_777_215)
_SHORTEST_LIMIT = 100
# Trimming a space or half a character, or adding an ellipsis, moves the length a little.
_SLACK = 3


def ending_columns(content: pa.ChunkedArray, texts: pa.Array) -> dict[str, NDArray[np.int32]]:
    """The stored length of each body that ends mid-sentence, and 0 for the rest."""
    ends = pc.binary_slice(texts.cast(pa.large_binary()), -_END_BYTES, 2**40).view(pa.large_string())
    is_open = ~np.array(pc.match_substring_regex(ends, _CLOSED_END), np.bool_)
    bodies = content.filter(is_open).fill_null("")
    columns = {"open_characters": np.zeros(len(texts), np.int32), "open_bytes": np.zeros(len(texts), np.int32)}
    columns["open_characters"][is_open] = pc.utf8_length(bodies)
    columns["open_bytes"][is_open] = pc.binary_length(bodies)
    return columns


def find_cut_off(columns: Mapping[str, NDArray[Any]], rows: Rows, witnesses: Selection) -> Rows:
    """Among the rows of one language."""
    found = np.zeros(len(rows), np.bool_)
    for name in ("open_characters", "open_bytes"):
        lengths = columns[name][rows]
        limits = np.array([*_COLUMN_LIMITS, *_spikes(np.sort(lengths[witnesses[rows] & (lengths >= _SHORTEST_LIMIT)]))])
        found |= np.isin(lengths, limits[:, None] - np.arange(_SLACK + 1))
    return rows[found]


def _spikes(lengths: Rows) -> list[int]:
    values, counts = np.unique(lengths, return_counts=True)
    reach = np.maximum(values // 10, 20)
    nearby = np.searchsorted(lengths, values + reach, side="right") - np.searchsorted(lengths, values - reach)
    at_limit = np.searchsorted(lengths, values + _SLACK, side="right") - np.searchsorted(lengths, values - _SLACK)
    usual = (nearby - at_limit) / (2 * reach)
    # People choose round limits. Elsewhere it takes more to tell a limit from a form that always has one length.
    near = values[:, None] + np.arange(-_SLACK, _SLACK + 1)
    is_round = ((near % 50 == 0) | (near & (near - 1) == 0)).any(axis=1)
    needed = np.where(is_round, 4, 30) + 2 * usual + 8 * np.sqrt(usual)
    return [int(value) for value in values[counts >= needed]]
