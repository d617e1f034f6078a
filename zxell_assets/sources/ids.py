"""Giving each row an id of its own."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zxell_assets.kernels.hashing import combine, hash_texts, is_shared
from zxell_assets.sources.schema import TEXT


def unique_ids(ledger: pa.Table) -> pa.Array:
    """A missing or shared id gets a suffix from the row's content, so it does not depend on the order of the files."""
    ids = ledger["id"].combine_chunks()
    unfit = is_shared(hash_texts(ids)) | ids.is_null().to_numpy(zero_copy_only=False)
    if not unfit.any():
        return ids
    rows = ledger.filter(unfit)
    dates = rows["pub_date"].cast(pa.int64()).fill_null(0).to_numpy()
    suffixes = id_suffixes(rows["row_hash"].to_numpy(), dates, rows["channel"].cast(TEXT))
    ids = pc.replace_with_mask(ids, unfit, _joined(rows["id"].combine_chunks(), suffixes))
    # Rows that are the same in every column are told apart by counting.
    while (repeats := _repeat_numbers(ids)).any():
        again = repeats > 0
        ids = pc.replace_with_mask(ids, again, _joined(ids.filter(again), pa.array(repeats[again] + 1).cast(TEXT)))
    return ids


def _joined(ids: pa.Array, suffixes: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(ids, suffixes, pa.scalar("~", TEXT), null_handling="skip")


def _repeat_numbers(ids: pa.Array) -> np.ndarray:
    """How many earlier rows have the same id."""
    repeats = np.zeros(len(ids), np.int64)
    all_hashes = hash_texts(ids)
    rows = np.flatnonzero(is_shared(all_hashes))
    hashes = all_hashes[rows]
    order = np.argsort(hashes, kind="stable")
    repeats[rows[order]] = np.arange(len(rows)) - np.searchsorted(hashes[order], hashes[order])
    return repeats


def id_suffixes(row_hashes: np.ndarray, dates: np.ndarray, channels: pa.Array | pa.ChunkedArray) -> pa.Array:
    hashes = combine(row_hashes, dates.view(np.uint64), hash_texts(channels))
    return pa.array(np.frombuffer(hashes.astype(">u8").tobytes().hex().encode(), "S16")).cast(TEXT)
