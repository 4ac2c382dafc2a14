"""Dates as people write them, as days since 1970, and durations such as 1:02:05, as seconds.

A shape fixes where each digit belongs, so whole columns are read by arithmetic. pandas takes
microseconds for each date that is not ISO.
"""

import re
from dataclasses import replace
from functools import lru_cache
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from fitcheck.arrays import Bytes, Floats
from fitcheck.reading.cells.numbers import PLAIN, Parsed, Style
from fitcheck.reading.cells.shapes import Texts, number_in, shape_of

Order = Literal["dmy", "mdy", "ymd"]
FIRST_SHORT_YEAR = 1940
"""Years of two digits are read as the hundred from this one."""

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
# Each group is named for its part, but p, q and r depend on the order.
_MONTH = (
    rf"(?P<name>{'|'.join(_MONTHS)}|(?:jan|febr)uary|march|april|june|july|august"
    r"|sept|(?:septem|octo|novem|decem)ber)\.?"
)
_YEAR = r"(?P<year>0000|00)"
_DAYS = [
    r"(?P<year>0000)[-/.年] ?(?P<month>00?)[-/.月] ?(?P<day>00?)[日.]?",
    r"(?P<p>00?)[-/.] ?(?P<q>00?)[-/.] ?(?P<year>0000)",
    r"(?:(?!.*\.)|(?=00\.00))(?P<p>00?)[-/.](?P<q>00?)[-/.](?P<r>00)",
    rf"(?P<day>00?)(?:st|nd|rd|th)?[-/. ]*{_MONTH}[-/, ]*{_YEAR}",
    rf"{_MONTH}[-/ ](?P<day>00?)(?:st|nd|rd|th)?[-/, ]+{_YEAR}",
    rf"(?P<year>0000)[-/ ]{_MONTH}(?:[-/ ](?P<day>00?))?",
    rf"{_MONTH}(?:[-/, ]+(?=0000)|-){_YEAR}",
    r"(?P<year>0000)[-/](?P<month>00)",
    r"(?P<month>00?)/(?P<year>0000)",
]
_WEEKDAY = r"(?:(?:tue|wed|thu|sat|(?:mon|fri|sun)(?:day)?|(?:tues|wednes|thurs|satur)day),? )?"
_TIME = (
    r"(?:(?:t|,? +)(?P<hour>00?):(?P<minute>00)(?::(?P<second>00)(?:[.,](?P<fraction>0{1,9}))?)?"
    r" ?(?P<half>[ap]m)? ?(?:(?-i:Z)|(?P<sign>[-+])(?P<zone_hour>00)(?::?(?P<zone_minute>00))?"
    r"|utc|gmt)?)?"
)
_SPELLINGS = [rf"\s*{_WEEKDAY}{day}{_TIME}\s*" for day in _DAYS]
_DURATION = re.compile(
    r"\s*(?P<minus>-)?(?:(?P<days>0+) days?,? \+?)?(?P<hour>0+):(?P<minute>00)"
    r"(?::(?P<second>00))?(?:[.,](?P<fraction>0{1,9}))? ?(?P<half>[ap]m)?\s*",
    re.IGNORECASE,
)
DAY_SECONDS = 86_400
COMPACT_RANGE = (1900_01_01, 2100_12_31)


class Dates(NamedTuple):
    """NaN where a cell is no date."""

    days: Floats
    """In UTC."""
    clock: Floats
    """As written, whatever the time zone."""


@lru_cache(maxsize=4096)
def _match(shape: str) -> re.Match[str] | None:
    if "00" not in shape or not re.search(r"0[^0]+0+[^0]+0|0[^0.]+0|[a-z]{3}", shape, re.I):
        return None
    matches = (re.fullmatch(spelling, shape, re.IGNORECASE) for spelling in _SPELLINGS)
    return next(filter(None, matches), None)


def looks_like_date(text: str) -> bool:
    return _match(shape_of(text)) is not None


def has_short_year(text: str) -> bool:
    match = _match(shape_of(text))
    return match is not None and match.groupdict().get("year") != "0000"


def is_duration(shape: str) -> bool:
    return _DURATION.fullmatch(shape) is not None


def is_unordered(shape: str) -> bool:
    """Whether dates of this shape can be read in more than one order."""
    return (match := _match(shape)) is not None and "p" in match.re.groupindex


def parse(texts: Texts, order: Order | None) -> Dates:
    """A date that needs an order is none, unless the order is given."""
    seconds, ahead = np.full(len(texts), np.nan), np.zeros(len(texts))
    for match, rows, octets in texts.narrow.matches(_match):
        if groups := _groups(match, order):
            time = _time(match, octets) if match["hour"] else 0
            seconds[rows] = _day(match, groups, octets) * DAY_SECONDS + time
            if match["sign"]:
                ahead[rows] = _zone(match, octets)
    clock = seconds / DAY_SECONDS
    return Dates((seconds - ahead) / DAY_SECONDS if ahead.any() else clock, clock)


def in_each_order(texts: Texts) -> dict[Order, Dates]:
    """One reading serves for all three where no spelling leaves the order open."""
    orders: tuple[Order, ...] = get_args(Order)
    if any(map(is_unordered, texts.narrow.shapes)):
        return {order: parse(texts, order) for order in orders}
    return dict.fromkeys(orders, parse(texts, None))


def parse_durations(texts: Texts) -> Parsed:
    """Two figures, as in 59:30, are minutes and seconds unless am or pm follows."""
    seconds = np.full(len(texts), np.nan)
    styles: dict[Style, int] = {}
    for match, rows, octets in texts.narrow.matches(_DURATION.fullmatch):
        seconds[rows] = _duration(match, octets)
        styles.setdefault(replace(PLAIN, unit=_unit(match)), int(rows[0]))
    return Parsed(seconds, styles)


def from_compact(numbers: Floats) -> Floats:
    """Numbers such as 20211004 as dates, and NaN for any other."""
    fits = (numbers % 1 == 0) & (numbers >= COMPACT_RANGE[0]) & (numbers <= COMPACT_RANGE[1])
    numbers = np.where(fits, numbers, 0)
    return _calendar(numbers // 10_000, numbers // 100 % 100, numbers % 100)


def part_of_year(label: str) -> float:
    """3 for March, 03 or Q3. NaN for any other label."""
    if name := re.fullmatch(_MONTH, label, re.IGNORECASE):
        return 1 + _MONTHS.index(name[0][:3].casefold())
    return float(number[1]) if (number := re.fullmatch(r"[MQWq]?([0-9]+)", label)) else np.nan


def from_stamps(stamps: pd.Series) -> Dates:
    if isinstance(stamps.dtype, pd.PeriodDtype):
        stamps = stamps.dt.to_timestamp()
    elif str(stamps.dtype).startswith(("date32", "date64")):
        stamps = stamps.astype("timestamp[ms][pyarrow]")
    days = _in_days(stamps)
    return Dates(days, _in_days(stamps.dt.tz_localize(None)) if stamps.dt.tz else days)


def as_coarse_as(days: Floats, text: str) -> Floats:
    """The start of each one's day or month, if a date names no more. So <= takes all of it."""
    if not (match := _match(shape_of(text))) or match["hour"]:
        return days
    whole, parts = np.floor(days), match.groupdict()
    if parts.get("day") or parts.get("p"):
        return whole
    months = np.nan_to_num(whole, posinf=0).astype("datetime64[D]").astype("datetime64[M]")
    return np.where(np.isfinite(days), months.astype("datetime64[D]").astype(float), days)


def as_text(days: float) -> str:
    """Days since 1970 in ISO form, with the time if there is one."""
    return str(np.datetime64(round(days * DAY_SECONDS), "s")).removesuffix("T00:00:00")


def _groups(match: re.Match[str], order: Order | None) -> dict[str, str] | None:
    """The groups that hold d, m and y, or None if the shape makes no date in this order."""
    if "p" not in match.re.groupindex:
        return {"d": "day", "m": "month", "y": "year"}
    has_full_year = "year" in match.re.groupindex
    if order is None or (order == "ymd" and (has_full_year or len(match["p"]) < 2)):
        return None
    return dict(zip(order, ["p", "q", "year" if has_full_year else "r"], strict=True))


def _day(match: re.Match[str], groups: dict[str, str], octets: Bytes) -> Floats:
    year, month, day = (number_in(match, groups[part], octets) for part in "ymd")
    if len(match[groups["y"]]) == 2:
        year = FIRST_SHORT_YEAR + (year - FIRST_SHORT_YEAR) % 100
    if name := match.groupdict().get("name"):
        month += 1 + _MONTHS.index(name[:3].casefold())
    if not match.groupdict().get(groups["d"]):
        day += 1
    return _calendar(year, month, day)


def _calendar(year: Floats, month: Floats, day: Floats) -> Floats:
    """Days since 1970, or NaN for a day that the calendar does not have.

    NumPy works out the first day of each month in their span once, and each row looks it up.
    """
    months = ((year - 1970) * 12 + month - 1).astype(np.int64)
    earliest = months.min(initial=0)
    span = np.arange(earliest, months.max(initial=0) + 2).view("datetime64[M]")
    starts = span.astype("datetime64[D]").view(np.int64)
    first, following = starts[months - earliest], starts[months - earliest + 1]
    exists = (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
    return np.where(exists, first + day - 1, np.nan)


def _time(match: re.Match[str], octets: Bytes) -> Floats:
    within_day = number_in(match, "hour", octets) < 24
    return np.where(within_day, _clock_seconds(match, octets), np.nan)


def _clock_seconds(match: re.Match[str], octets: Bytes) -> Floats:
    """The seconds in the groups hour, minute, second, fraction and half (am or pm)."""
    hour, minute, second = (number_in(match, part, octets) for part in ("hour", "minute", "second"))
    exists = (minute < 60) & (second <= 60)
    if match["half"]:
        exists &= (hour >= 1) & (hour <= 12)
        hour = hour % 12 + (12 if match["half"].lower() == "pm" else 0)
    if match["fraction"]:
        second += number_in(match, "fraction", octets) / 10 ** len(match["fraction"])
    return np.where(exists, (hour * 60 + minute) * 60 + second, np.nan)


def _zone(match: re.Match[str], octets: Bytes) -> Floats:
    """How many seconds the time is ahead of UTC."""
    hour, minute = number_in(match, "zone_hour", octets), number_in(match, "zone_minute", octets)
    seconds = np.where((hour < 24) & (minute < 60), (hour * 60 + minute) * 60, np.nan)
    return -seconds if match["sign"] == "-" else seconds


def _in_days(stamps: pd.Series) -> Floats:
    epoch = pd.Timestamp(0, unit="s", tz="UTC").as_unit("s")
    days = (pd.to_datetime(stamps, utc=True) - epoch) / pd.Timedelta(days=1).as_unit("s")
    return days.to_numpy(float, na_value=np.nan)


def _is_short(match: re.Match[str]) -> bool:
    return not (match["second"] or match["half"] or match["days"])


def _unit(match: re.Match[str]) -> str:
    """Beside 09:30:15, 09:30 may as well be a time of day, so the two must not be mixed."""
    if _is_short(match):
        return "mm:ss"
    return "hh:mm:ss" if len(match["hour"]) > 1 and not match["days"] else ""


def _duration(match: re.Match[str], octets: Bytes) -> Floats:
    if _is_short(match):
        minutes, seconds, fraction = (
            number_in(match, group, octets) for group in ("hour", "minute", "fraction")
        )
        fraction /= 10 ** len(match["fraction"] or "")
        time = np.where(seconds < 60, 60 * minutes + seconds + fraction, np.nan)
    else:
        time = _clock_seconds(match, octets)
    if not match["days"]:
        return -time if match["minus"] else time
    days = number_in(match, "days", octets) * DAY_SECONDS
    return time - days if match["minus"] else time + days  # as in Python's '-1 day, 23:00:00'
