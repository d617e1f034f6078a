"""Reading one date, as people and programs spell it."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from babel import Locale

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
SPREADSHEET_EPOCH = datetime(1899, 12, 30)
MICROSECOND = timedelta(microseconds=1)
LONGEST = 100

MONTHS_IN = "en en_GB de de_AT fr es it pt nl sv da nb fi pl cs ro hu tr ru uk el id"
ZONE_HOURS = {
    **dict.fromkeys(("z", "ut", "utc", "gmt", "wet"), 0),
    **dict.fromkeys(("cet", "mez", "bst", "west"), 1),
    **dict.fromkeys(("cest", "mesz", "eet"), 2),
    **{"eest": 3, "msk": 3, "hkt": 8, "sgt": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13},
    **{"edt": -4, "est": -5, "cdt": -5, "cst": -6, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8},
}
ZONE_NAME = re.compile(r"\b[A-Z][a-z]+(?:/[A-Z][A-Za-z_]+)+")
CLOCK = re.compile(
    r"""(?x) (?P<half>午前|午後|上午|下午|오전|오후)? \s? (?<![\d+])
    (?P<hour>\d\d?) (?: \s?[:h時时시]\s? (?P<minute>\d\d?)?(?!\d) | (?:\.(?P<dotted>\d\d))? (?=\s?(?:uhr|[ap]\.?m\b)) )
    (?: (?: [:分분]\s? (?P<second>\d\d?) (?:[.,](?P<fraction>\d+))? ) | [分분] )? [秒초]?
    \s? (?: (?P<meridiem>[ap])\.?\s?m\b\.? )?
    \s? (?: (?:gmt|utc)? \s? (?P<sign>[-+]) (?P<hours>\d\d?) (?::?(?P<minutes>\d\d))? \b(?![./]) )?"""
)
ERA_STARTS = {"令和": 2018, "平成": 1988, "昭和": 1925}
ERA = re.compile(rf"({'|'.join(ERA_STARTS)}) ?(\d\d?|元) ?年")
NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:e\+?\d\d?)?")
DIGITS = re.compile(r"\d+")
WORD = re.compile(r"[^\W\d_]+")


class Moment(NamedTuple):
    """Microseconds since 1970 under each order of day and month; None where that order gives no date."""

    day_first: int | None
    month_first: int | None
    dotted: bool = False


UNREADABLE = Moment(None, None)


def parse_date(text: str, zone: tzinfo) -> Moment:
    """`zone` applies where the text names none."""
    text = text.strip().removeprefix("'")
    if len(text) > LONGEST:
        return UNREADABLE
    try:
        if NUMBER.fullmatch(text):
            return _certain(_from_number(text), zone)
        with suppress(ValueError):
            return _certain(datetime.fromisoformat(text), zone)
        return _spelled(text, zone)
    except ValueError, OverflowError:
        return UNREADABLE


def _certain(moment: datetime, zone: tzinfo) -> Moment:
    micros = _micros(moment if moment.tzinfo else moment.replace(tzinfo=zone))
    return Moment(micros, micros)


def _micros(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def _from_number(text: str) -> datetime:
    if text.isdigit() and len(text) in (4, 6, 8, 12, 14) and "1500" <= text[:4] < "2200":
        with suppress(ValueError):
            padded = text + "00000101000000"[len(text) :]
            return datetime.fromisoformat(f"{padded[:8]}T{padded[8:]}")
    number = Decimal(text.replace(",", "."))
    if 10_000 <= number < 80_000:
        return SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    # Smaller numbers are flags and counts, not the first months of 1970.
    if abs(number) < 30_000_000:
        raise ValueError
    # Seconds, milliseconds, microseconds or nanoseconds: the largest unit that gives a year before 5000.
    micros = number * 10**6
    while abs(micros) >= 10**17:
        micros /= 1000
    return EPOCH + int(micros) * MICROSECOND


def _spelled(text: str, zone: tzinfo) -> Moment:
    if named := ZONE_NAME.search(text):
        with suppress(KeyError, OSError):
            zone = ZoneInfo(named[0])
    text = " ".join(unicodedata.normalize("NFKC", text).lower().replace("−", "-").split())
    text = ERA.sub(lambda era: f"{ERA_STARTS[era[1]] + int(era[2].replace('元', '1'))}年", text)
    time = timedelta()
    if clock := CLOCK.search(text):
        time = _time_of_day(clock)
        if clock["sign"]:
            offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
            zone = timezone(offset if clock["sign"] == "+" else -offset)
        elif name := next((word for word in WORD.findall(text, clock.end()) if word in ZONE_HOURS), None):
            zone = timezone(timedelta(hours=ZONE_HOURS[name]))
        text = f"{text[: clock.start()]} {text[clock.end() :]}"

    def on(year: str, month: str | int, day: str) -> int | None:
        century = 0 if len(year) > 2 else 2000 if int(year) < 69 else 1900
        try:
            return _micros(datetime(century + int(year), int(month), int(day), tzinfo=zone) + time)
        except ValueError:
            return None

    # The last such word, because a weekday comes first and "mar." is Tuesday in French and Spanish.
    month = next((_months()[word] for word in reversed(WORD.findall(text)) if word in _months()), None)
    match DIGITS.findall(text):
        case [first, second, third] if len(first) == 4 or "年" in text:
            micros = on(first, second, third)
        case [first, second, year] if len(year) in (2, 4):
            return Moment(on(year, second, first), on(year, first, second), f"{first}." in text)
        case [year, day] if month and len(year) == 4:
            micros = on(year, month, day)
        case [day, year] if month and len(year) in (2, 4):
            micros = on(year, month, day)
        case [year] if month and len(year) == 4:
            micros = on(year, month, "1")
        case [year, number] if len(year) == 4:
            micros = on(year, number, "1")
        case _:
            micros = None
    return Moment(micros, micros)


def _time_of_day(clock: re.Match[str]) -> timedelta:
    hour, minute, second = int(clock["hour"]), int(clock["minute"] or clock["dotted"] or 0), int(clock["second"] or 0)
    if hour > 24 or minute > 59 or second > 60:
        raise ValueError
    if half := clock["meridiem"] or clock["half"]:
        hour = hour % 12 + (12 if half in ("p", "午後", "下午", "오후") or hour > 12 else 0)
    micros = int((clock["fraction"] or "").ljust(6, "0")[:6])
    return timedelta(hours=hour, minutes=minute, seconds=second, microseconds=micros)


@cache
def _months() -> dict[str, int]:
    """Month names and their abbreviations, from CLDR. Where languages disagree, the one listed first decides."""
    months = {"mrz": 3, "fév": 2, "déc": 12}
    for locale in MONTHS_IN.split():
        for names in Locale.parse(locale).months.values():
            for number, name in [*names["wide"].items(), *names["abbreviated"].items()]:
                word = name.lower().rstrip(".")
                months.setdefault(word, number)
                months.setdefault(unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode(), number)
    return {word: number for word, number in months.items() if len(word) > 2}
