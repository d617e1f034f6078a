"""A quick look at a source: what was understood, and how big it is."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zxell_assets.project.source_settings import SourceSettings
from zxell_assets.project.wording import counted, listed
from zxell_assets.sources import formats
from zxell_assets.sources.articles import text_sizes
from zxell_assets.sources.batches import batches_of, weight
from zxell_assets.sources.kinds import evidence_columns, in_words, infer_kinds
from zxell_assets.sources.limits import MB
from zxell_assets.sources.listing import Listing
from zxell_assets.sources.reading import FIELDS, Item, Member, Reading
from zxell_assets.sources.schema import ARTICLES, BAD_ROWS
from zxell_assets.sources.sources import Piece, listing_of, pieces_from
from zxell_assets.sources.values import raw_excerpt

SAMPLE_BYTES = 8 * MB
READ_BYTES = 32 * MB
# Passing over a row costs far less than making an article of it. This much takes a few seconds.
SKIMMED_PER_READ = 8
PIECES_READ = 12
FILES_READ = 200


@dataclass(frozen=True)
class Survey:
    lines: list[str]
    """What was understood, for a person to read."""
    text_bytes: int
    articles: int
    sample: pa.Table
    """Articles from the start of pieces all over the source. `source_row` is not exact in spans of JSON Lines."""
    is_start_only: bool
    """Some file was too big to get through, so the sample may lack languages."""


@dataclass(frozen=True)
class _Look:
    articles: pa.Table
    bad_rows: pa.Table
    readings: list[Reading]
    scale: float
    """The piece over the part of it that was read."""
    is_start_only: bool


def survey(source: SourceSettings, project_folder: Path) -> Survey:
    listing = listing_of(source, project_folder)
    pieces = pieces_from(listing.files, source)
    looks, scales = [], []
    # Formats differ in how much text a stored byte holds, so each is estimated on its own.
    for format in dict.fromkeys(piece.origins[0].format for piece in pieces):
        alike = [piece for piece in pieces if piece.origins[0].format == format]
        chosen = _spread_by_size(alike)
        for piece, stands_for in chosen:
            looks.append(_look_at(piece, READ_BYTES // len(chosen), len(alike) < PIECES_READ))
            scales.append(looks[-1].scale * stands_for)
    sizes = [int(text_sizes(look.articles).sum()) for look in looks]
    text_bytes = round(np.dot(sizes, scales))
    count = round(np.dot([len(look.articles) for look in looks], scales))
    # Each piece gets the share of the sample that it has of the source, so that the mix of languages is true.
    shares = [min(SAMPLE_BYTES * scale / max(text_bytes, 1), 1) for scale in scales]
    sample = pa.concat_tables(
        look.articles.take(pa.array(_spread(range(len(look.articles)), ceil(len(look.articles) * share)), pa.int64()))
        for look, share in zip(looks, shares, strict=True)
    )
    about = "" if all(scale == 1 for scale in scales) else "about "
    lines = [f"{_files(listing)}: {about}{count:,} articles, {text_bytes / 1e6:,.1f} MB of text"]
    lines += [f"kind: {_kind(source, sample)}"] if len(sample) else []
    lines += _understood(listing, looks, sample)
    if is_start_only := any(look.is_start_only for look in looks):
        lines.append("only the start was read, so other languages and dates may follow")
    return Survey(lines, text_bytes, count, sample, is_start_only)


def _kind(source: SourceSettings, sample: pa.Table) -> str:
    columns = {**evidence_columns(sample, source), "channel": sample["channel"], "raw_bytes": text_sizes(sample)}
    return source.kind or f"{in_words(infer_kinds(pa.table(columns), {}))}, inferred; `kind` in zxell.toml overrules it"


def _spread[T](items: Sequence[T], count: int) -> Sequence[T]:
    return items if len(items) <= count else [items[index * len(items) // count] for index in range(count)]


def _spread_by_size(pieces: list[Piece]) -> list[tuple[Piece, float]]:
    """Pieces at even steps through the bytes, each with the number of times that it counts in the whole."""
    ends = np.cumsum([piece.size for piece in pieces])
    if len(pieces) <= PIECES_READ or ends[-1] <= SAMPLE_BYTES:
        return [(piece, 1.0) for piece in pieces]
    step = ends[-1] / PIECES_READ
    hits = Counter(np.searchsorted(ends, (np.arange(PIECES_READ) + 0.5) * step).tolist())
    return [(pieces[index], times * step / pieces[index].size) for index, times in hits.items()]


def _look_at(piece: Piece, budget: int, is_alone: bool) -> _Look:
    """A file that is one of few, and cannot be entered in the middle, is skimmed: it may be sorted by language."""
    origins = _spread(piece.origins, FILES_READ)
    readings = [Reading(origin, piece.settings, piece.span, sampling=True) for origin in origins]
    skims = is_alone and len(origins) == 1 and piece.span is None
    weights = [0, 0]
    if skims:
        batches = list(batches_of([(readings[0], _thinned(readings[0], budget, weights))]))
    else:
        batches = list(batches_of((reading, _start_of(reading, budget // len(readings))) for reading in readings))
    read = sum(reading.share_read * max(reading.origin.size, 1) for reading in readings)
    return _Look(
        pa.concat_tables([ARTICLES.empty_table(), *(articles for articles, _ in batches)]),
        pa.concat_tables([BAD_ROWS.empty_table(), *(bad_rows for _, bad_rows in batches)]),
        readings,
        sum(max(origin.size, 1) for origin in piece.origins) / read * (weights[0] / weights[1] if weights[1] else 1),
        is_start_only=skims and readings[0].share_read < 1,
    )


def _thinned(reading: Reading, budget: int, weights: list[int]) -> Iterator[Item]:
    """Items from all over the file. `weights` gets those of all that was read, and of all that was taken."""
    for item in _start_of(reading, SKIMMED_PER_READ * budget):
        weights[0] += weight(item)
        if isinstance(item, Member) or weights[1] <= budget * reading.share_read:
            weights[1] += weight(item)
            yield item


def _start_of(reading: Reading, budget: int) -> Iterator[Item]:
    """Stop only where the reader moves on to new bytes, so that `share_read` matches what was taken."""
    share = 0.0
    for item in formats.read(reading):
        if budget <= 0 and 0 < share < reading.share_read:
            reading.share_read = share
            return
        share = reading.share_read
        budget -= weight(item) + 100
        yield item
    reading.share_read = 1.0


def _files(listing: Listing) -> str:
    if len(listing.files) == 1:
        return f"{listing.files[0].name} ({listing.files[0].format})"
    counts = Counter(origin.format for origin in listing.files)
    return ", ".join(counted(count, f"{format} file") for format, count in counts.items())


def _understood(listing: Listing, looks: list[_Look], sample: pa.Table) -> list[str]:
    mappings = [reading.mapping for look in looks for reading in look.readings if reading.mapping]
    described = [
        ", ".join(
            ours + f" from {raw_excerpt(found[ours])}" * (found[ours] != ours) for ours in FIELDS if ours in found
        )
        for found in mappings
    ]
    lines = [f"columns: {text}" for text in list(dict.fromkeys(described))[:5]]
    if len(sample):
        counts = Counter(sample["lang"].to_pylist()).most_common(12)
        lines.append("languages: " + ", ".join(f"{lang} {count / len(sample):.0%}" for lang, count in counts))
        dates = pa.concat_tables(look.articles for look in looks)["pub_date"]
        first, last = pc.min_max(dates).as_py().values()
        undated = f"; {dates.null_count:,} of {len(dates):,} have no readable date" * bool(dates.null_count)
        lines.append(f"dates seen: {first:%Y-%m-%d} to {last:%Y-%m-%d}{undated}" if first else "dates seen: none")
    if len(bad_rows := pa.concat_tables(look.bad_rows for look in looks)):
        first_bad = "{source}, row {source_row}: {reason}".format(**bad_rows[:1].to_pylist()[0])
        lines.append(f"bad rows seen: {len(bad_rows):,}, such as {first_bad}")
    if empty := [origin.name for origin in listing.files if origin.path and not origin.size]:
        lines.append(f"empty files: {listed(empty)}")
    if listing.ignored:
        lines.append(f"not data, so ignored: {listed(listing.ignored)}")
    return lines
