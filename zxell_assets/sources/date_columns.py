"""Reading a column of dates, and settling for each file whether the day or the month comes first."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc

from zxell_assets.sources import formats
from zxell_assets.sources.dates import UNREADABLE, Moment, parse_date
from zxell_assets.sources.reading import FIELDS, Block, Reading, Record
from zxell_assets.sources.schema import DATE
from zxell_assets.sources.values import as_text

# Programs write 1970-01-01 or 0001-01-01 for "no date", and Python has no year after 9999.
YEAR_1000, YEAR_9999 = -30_610_224_000 * 10**6, 253_370_764_800 * 10**6
ORDER_SETTING = "day_first = true (or false, if the month comes first)"


def typed_dates(values: Any, zone: str) -> pa.Array | None:
    """Microseconds, for a column of timestamps that needs no parsing and no time zone."""
    if isinstance(values, pa.TimestampArray) and (values.type.tz or zone == "UTC"):
        with suppress(pa.ArrowInvalid):
            return values.cast(DATE).cast(pa.int64())
    return None


def as_dates(texts: pa.Array, readings: Sequence[Reading], rows: Sequence[int]) -> pa.Array:
    """From texts, or from the result of `typed_dates`. `readings` and `rows` tell where each is from."""
    zone = readings[0].settings.timezone
    micros = texts if texts.type == pa.int64() else _iso_dates(texts, zone)
    if micros is None:
        moments = {text: parse_date(text, ZoneInfo(zone)) for text in texts.unique().drop_null().to_pylist()}
        chosen = []
        for text, reading, row in zip(texts.to_pylist(), readings, rows, strict=True):
            moment = moments.get(text, UNREADABLE)
            certain = moment.day_first == moment.month_first
            chosen.append(moment.day_first if certain else _choose(moment, f'"{text}" in row {row}', reading))
        micros = pa.array(chosen, pa.int64())
    real = pc.and_(pc.not_equal(micros, 0), pc.and_(pc.greater(micros, YEAR_1000), pc.less(micros, YEAR_9999)))
    return pc.if_else(real, micros, None).cast(DATE)


def _iso_dates(texts: pa.Array, zone: str) -> pa.Array | None:
    for kind in (DATE, pa.timestamp("us")) if zone == "UTC" else (DATE,):
        with suppress(pa.ArrowInvalid):
            # A failing cast is slow, so one value is tried first.
            texts.drop_null()[:1].cast(kind)
            return texts.cast(kind).cast(pa.int64())
    return None


def _choose(moment: Moment, where: str, reading: Reading) -> int | None:
    day_first = reading.settings.day_first
    proven = moment.day_first is None or moment.month_first is None
    if day_first is None:
        # Whoever writes dots puts the day first.
        day_first = moment.dotted or _order_in_file(reading)
        if day_first is None:
            raise reading.refusal(f"the date {where} is ambiguous, and no other date settles it", ORDER_SETTING)
        if proven and day_first != (moment.month_first is None):
            raise reading.refusal(f"the date {where} has day and month in an unexpected order", ORDER_SETTING)
    if proven:
        return moment.month_first if moment.day_first is None else moment.day_first
    return moment.day_first if day_first else moment.month_first


def _order_in_file(reading: Reading) -> bool | None:
    """Go by the first date in the whole file that has only one reading, so that all its pieces agree."""
    if reading.day_first is None:
        for text in _date_texts(Reading(reading.origin, reading.settings)):
            moment = parse_date(text, UTC)
            if (moment.day_first is None) != (moment.month_first is None) and not moment.dotted:
                reading.day_first = moment.month_first is None
                break
    return reading.day_first


def _date_texts(reading: Reading) -> Iterator[str]:
    previous, position = None, FIELDS.index("pub_date")
    for item in formats.read(reading):
        if isinstance(item, Record):
            values = [item.values[position]]
        elif isinstance(item, Block) and "pub_date" in item.columns.column_names:
            values = as_text(item.columns["pub_date"].combine_chunks(), "pub_date", "utf-8", {}).unique().to_pylist()
        else:
            continue
        for value in values:
            if value != previous and isinstance(value, str | bytes):
                previous = value
                yield value if isinstance(value, str) else value.decode(errors="replace")
