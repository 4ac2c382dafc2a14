"""Dates as people write them, as days since 1970.

A shape fixes where each digit belongs, so whole columns are read by arithmetic. pandas takes
microseconds for each date that is not ISO.
"""

import re
from functools import lru_cache
from typing import Literal, get_args

import numpy as np
import pandas as pd

from fitcheck.arrays import Floats, Mask
from fitcheck.reading.shapes import Encoded, shape_of, shapes_of

Order = Literal["dmy", "mdy", "ymd"]
FIRST_SHORT_YEAR = 1940
"""Years of two digits are read as the hundred from this one."""

_PARTS = (
    "year",
    "month",
    "day",
    "hour",
    "minute",
    "second",
    "zone_hour",
    "zone_minute",
    "century",
    "half",
)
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
    r"(?:(?:t|,? +)(?P<hour>00?):(?P<minute>00)(?::(?P<second>00(?:[.,]0{1,9})?))?"
    r" ?(?P<half>[ap]m)? ?(?:(?-i:Z)|(?P<sign>[-+])(?P<zone_hour>00)(?::?(?P<zone_minute>00))?"
    r"|utc|gmt)?)?"
)
_SPELLINGS = [rf"\s*{_WEEKDAY}{day}{_TIME}\s*" for day in _DAYS]
_ORDERED = {"d": "day", "m": "month", "y": "year"}
_MONTH_STEP = np.timedelta64(1, "M")
_DAY = 86_400


@lru_cache(maxsize=4096)
def _match(shape: str) -> re.Match[str] | None:
    if "00" not in shape or not re.search(r"0[^0]+0|[a-z]{3}", shape, re.IGNORECASE):
        return None
    matches = (re.fullmatch(spelling, shape, re.IGNORECASE) for spelling in _SPELLINGS)
    return next(filter(None, matches), None)


@lru_cache(maxsize=4096)
def _recipe(shape: str, order: Order | None) -> tuple[Floats, Floats] | None:
    """What each byte's digit adds to each of the parts, and what the shape itself adds."""
    match = _match(shape)
    groups = {name: text for name, text in match.groupdict().items() if text} if match else {}
    if not match or ("p" in groups and (not order or (order == "ymd" and "r" not in groups))):
        return None
    parts = dict(zip("pqr", map(_ORDERED.__getitem__, order or "dmy"), strict=True))
    weights, given = np.zeros((len(shape.encode()), len(_PARTS))), dict.fromkeys(_PARTS, 0)
    for name, text in groups.items():
        start = len(shape[: match.start(name)].encode())
        if digits := [start + at for at, character in enumerate(text) if character == "0"]:
            whole = 2 if name == "second" else len(digits)
            worth = 10.0 ** (whole - 1 - np.arange(len(digits)))
            worth *= -1 if name.startswith("zone") and groups["sign"] == "-" else 1
            weights[digits, _PARTS.index(parts.get(name, name))] = worth
    given["month"] = 1 + _MONTHS.index(groups["name"][:3].casefold()) if "name" in groups else 0
    given["day"] = not weights[:, _PARTS.index("day")].any()
    year_digits = np.count_nonzero(weights[:, _PARTS.index("year")])
    given["century"] = year_digits == 2
    given["half"] = ("", "am", "pm").index(groups.get("half", "").lower())
    return (weights, np.array(list(given.values()), float)) if year_digits > 1 else None


def looks_like_date(text: str) -> bool:
    return _match(shape_of(text)) is not None


def has_short_year(text: str) -> bool:
    match = _match(shape_of(text))
    return match is not None and match.groupdict().get("year") != "0000"


def is_unordered(shape: str) -> bool:
    """Whether dates of this shape can be read in more than one order."""
    return (match := _match(shape)) is not None and "p" in match.re.groupindex


def are_dates(cells: Encoded) -> Mask:
    """Which cells are dates in some order."""
    return np.asarray(np.isfinite([parse(cells, order) for order in get_args(Order)]).any(axis=0))


def parse(cells: Encoded, order: Order | None) -> Floats:
    """Read cells as dates: NaN where a cell is none, or needs an order that is not given."""
    codes, shapes = shapes_of(cells)
    digits = cells.view(np.uint8).reshape(len(cells), cells.itemsize) & 0xF
    parts = np.zeros((len(cells), len(_PARTS)))
    by_shape = np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum())
    for shape, rows in zip(shapes, by_shape, strict=False):
        if recipe := _recipe(shape, order):
            weights, given = recipe
            parts[rows] = digits[rows, : len(weights)] @ weights + given
    return _days(*np.ascontiguousarray(parts.T))


def _days(*parts: Floats) -> Floats:
    """NaN unless the parts make a day of the calendar and a time of the clock."""
    year, month, day, hour, minute, second, zone_hour, zone_minute, century, half = parts
    year = np.where(century, FIRST_SHORT_YEAR + (year - FIRST_SHORT_YEAR) % 100, year)
    months = ((year - 1970) * 12 + month - 1).astype(np.int64).view("datetime64[M]")
    first, following = (
        each.astype("datetime64[D]").view(np.int64) for each in (months, months + _MONTH_STEP)
    )
    valid = (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
    valid &= np.where(half, (hour >= 1) & (hour <= 12), hour < 24) & (minute < 60) & (second < 61)
    valid &= (np.abs(zone_hour) < 24) & (np.abs(zone_minute) < 60)
    hour = np.where(half, hour % 12 + 12 * (half - 1), hour)
    seconds = (
        (first + day - 1) * _DAY + ((hour - zone_hour) * 60 + minute - zone_minute) * 60 + second
    )
    return np.where(valid, seconds / _DAY, np.nan)


def in_days(stamps: pd.Series) -> Floats:
    """Timestamps as days since 1970, in UTC."""
    epoch = pd.Timestamp(0, unit="s", tz="UTC").as_unit("s")
    days = (pd.to_datetime(stamps, utc=True) - epoch) / pd.Timedelta(days=1).as_unit("s")
    return days.to_numpy(float, na_value=np.nan)


def as_text(days: float) -> str:
    """Days since 1970 in ISO form, with the time if there is one."""
    return str(np.datetime64(round(days * _DAY), "s")).removesuffix("T00:00:00")
