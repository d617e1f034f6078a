"""Each text part's tokens, kept so that a rebuild of the shards encodes only what is new.

Articles lie in the order of their text's hash, as they do in the shards, so a shard takes one stretch of each part.
"""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from zxell_assets.kernels.columns import Offsets, kernel
from zxell_assets.kernels.hashing import Hashes
from zxell_assets.store.articles import Rows, TextPart, is_among
from zxell_assets.store.parts import Files, Store, Stored
from zxell_assets.tokens.tokenizer.encoding import copy_runs, encoder_for
from zxell_assets.tokens.tokenizer.vocabulary import Tokens


def encode_part(
    store: Store, part: TextPart, rows: Rows, hashes: Hashes, model: Stored, earlier: list[Stored]
) -> Files:
    """`hashes` are sorted, and are those of `rows`. `earlier` is the part's former tokens and their table, if any."""
    encoder = encoder_for(store.read(model))
    counts, is_new = np.zeros(len(rows), np.int64), np.ones(len(rows), np.bool_)
    sources = []
    if earlier:
        table = store.read_table(earlier[1])
        known, known_counts = table["text_hash"].to_numpy(), table["tokens"].to_numpy().astype(np.int64)
        is_new = ~is_among(hashes, known)
        places = np.searchsorted(known, hashes[~is_new])
        counts[~is_new] = known_counts[places] - 1
        old_tokens = np.frombuffer(store.read(earlier[0]), encoder.dtype).copy()
        sources.append((~is_new, old_tokens, (np.cumsum(known_counts) - known_counts)[places]))
    if is_new.any():
        new_tokens, new_counts = encoder.encode(part.read(store, rows[is_new]))
        counts[is_new] = new_counts
        sources.append((is_new, new_tokens, np.cumsum(new_counts) - new_counts))
    starts = np.cumsum(counts + 1) - counts - 1
    tokens = np.full(counts.sum() + len(counts), encoder.eos, encoder.dtype)
    for members, source, source_starts in sources:
        copy_runs(source, source_starts, counts[members], tokens, starts[members])
    table = pa.table(
        {"text_hash": hashes, "tokens": (counts + 1).astype(np.int32), "checksum": checksums(tokens, counts + 1)}
    )
    return {
        "tokens": [store.put("tokens", f".u{8 * encoder.dtype.itemsize}", tokens.view(np.uint8).data, len(rows))],
        "token_tables": [store.put_table("token_tables", table, "none")],
    }


@kernel
def checksums(tokens: Tokens, counts: Offsets) -> NDArray[np.uint32]:
    """Of each article, since a shard reads only a stretch of the file that the sha256 covers."""
    sums, start = np.empty(len(counts), np.uint32), 0
    for article in range(len(counts)):
        own, total = tokens[start : start + counts[article]], np.uint32(0)
        for at in range(len(own)):
            total = np.uint32(total + np.uint32(own[at]) * np.uint32(2 * at + 0x9E3779B1))
        sums[article], start = total, start + counts[article]
    return sums
