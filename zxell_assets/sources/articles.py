"""From a source's values to articles: the one place where every format's rows get the same treatment."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from zxell_assets.project.language_tags import UNKNOWN, normalised
from zxell_assets.sources import languages
from zxell_assets.sources.conditions import matching
from zxell_assets.sources.date_columns import as_dates, typed_dates
from zxell_assets.sources.limits import ARTICLE_BYTES, MB
from zxell_assets.sources.reading import FIELDS, Reading
from zxell_assets.sources.schema import ARTICLES, TEXT, TEXT_COLUMNS
from zxell_assets.sources.values import Faults, as_text, raw_excerpt

# Articles and bad rows travel together, in the source's order, until a batch is cut. An article has no reason.
ROWS = ARTICLES.append(pa.field("reason", TEXT)).append(pa.field("excerpt", TEXT))
NO_CHANNEL = "unknown"
HOST = r"(?i)^(?:(?:[a-z][a-z0-9+.-]*:)?//(?:[^/?#]*@)?(?:www\.)?|www\.)(?P<host>[^/?#:\s]+)"


def rows_of(
    columns: Mapping[str, Any],
    readings: Sequence[Reading],
    rows: Sequence[int],
    faults: Faults,
    own: Sequence[Any] = (),
) -> pa.Table:
    """`columns` hold Python or Arrow values; `readings` and `rows` tell where each is from. The result is in ROWS."""
    settings, nothing = readings[0].settings, pa.nulls(len(rows), TEXT)
    moments = typed_dates(columns.get("pub_date"), settings.timezone)
    if moments is not None:
        columns = {name: values for name, values in columns.items() if name != "pub_date"}
    found = {
        name: as_text(columns[name], name, settings.encoding, faults) if name in columns else nothing for name in FIELDS
    }
    for name in ("id", "channel", "lang", "pub_date", "url", "path"):
        found[name] = as_text(pc.utf8_trim_whitespace(found[name]), name, settings.encoding, faults)
    if moments is not None:
        found["pub_date"] = moments
    for index in np.flatnonzero(text_sizes(found) > ARTICLE_BYTES).tolist():
        start = pc.utf8_slice_codeunits(found["content"][index], 0, 200).as_py()
        faults[index] = (f"article over the limit of {ARTICLE_BYTES // MB} MB", start)

    filled = np.logical_or.reduce([np.asarray(column.is_valid()) for column in found.values()])
    reasons = excerpts = nothing
    if faults:
        bad = np.zeros(len(rows), bool)
        bad[list(faults)] = True
        filled |= bad
        found = {name: pc.if_else(bad, None, column) for name, column in found.items()}
        listed = [faults[index] for index in sorted(faults)]
        reasons = pc.replace_with_mask(nothing, pa.array(bad), pa.array([reason for reason, _ in listed], TEXT))
        excerpts = pc.replace_with_mask(nothing, pa.array(bad), pa.array([raw_excerpt(raw) for _, raw in listed], TEXT))

    found["pub_date"] = as_dates(found["pub_date"], readings, rows)
    found["channel"] = _channels(found["channel"], found["url"], settings.channel)
    found["lang"] = _languages(found, readings[0])
    if settings.where:
        filled &= matching(found, own, readings) | np.asarray(reasons.is_valid())
    if readings[0] is readings[-1]:
        sources, formats = (
            pa.repeat(pa.scalar(value, TEXT), len(rows))
            for value in (readings[0].origin.name, readings[0].origin.format)
        )
    else:
        sources, formats = (
            pa.array([getattr(each.origin, name) for each in readings], TEXT) for name in ("name", "format")
        )
    numbers = np.arange(rows.start, rows.stop) if isinstance(rows, range) else rows
    table = pa.table([*found.values(), sources, pa.array(numbers, pa.int64()), formats, reasons, excerpts], schema=ROWS)
    return table if filled.all() else table.filter(filled)


def text_sizes(columns: Mapping[str, pa.Array] | pa.Table) -> NDArray[np.int64]:
    """The UTF-8 bytes of each row's text."""
    sizes = [pc.binary_length(columns[name]).fill_null(0).to_numpy() for name in TEXT_COLUMNS]
    return np.asarray(np.sum(sizes, axis=0), np.int64)


def _channels(channels: pa.Array, urls: pa.Array, default: str | None) -> pa.Array:
    if channels.null_count and not default:
        channels = pc.coalesce(channels, pc.utf8_lower(pc.struct_field(pc.extract_regex(urls, HOST), "host")))
    return channels.fill_null(default or NO_CHANNEL)


def _languages(found: Mapping[str, pa.Array], reading: Reading) -> pa.Array:
    tags = found["lang"].dictionary_encode()
    codes = pa.array(map(normalised, tags.dictionary.to_pylist()), TEXT).take(tags.indices)
    if default := reading.settings.lang:
        if normalised(default) is None and default != UNKNOWN:
            raise reading.refusal(f'"{default}" is not a language', 'lang = "en", or another ISO 639 code')
        return codes.fill_null(normalised(default) or UNKNOWN)
    if not codes.null_count:
        return codes
    missing = codes.is_null()
    texts = zip(*(found[name].filter(missing).to_pylist() for name in reversed(TEXT_COLUMNS)), strict=True)
    guesses = [languages.detected(" ".join(filter(None, parts))) for parts in texts]
    return pc.replace_with_mask(codes, missing, pa.array(guesses, TEXT))
