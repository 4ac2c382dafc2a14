"""Dates as people write them, as days since 1970."""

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

# Each group is named for its strptime directive, but p, q and r depend on the order.
_MONTH = (
    r"(?:(?P<b>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"|(?P<B>(?:jan|febr)uary|march|april|june|july|august|(?:septem|octo|novem|decem)ber))\.?"
)
_YEAR = r"(?:(?P<Y>0000)|(?P<y>00))"
_DAYS = [
    r"(?P<Y>0000)[-/.年] ?(?P<m>00?)[-/.月] ?(?P<d>00?)[日.]?",
    r"(?P<p>00?)[-/.] ?(?P<q>00?)[-/.] ?(?P<Y>0000)",
    r"(?:(?!.*\.)|(?=00\.00))(?P<p>00?)[-/.](?P<q>00?)[-/.](?P<r>00)",
    rf"(?P<d>00?)(?:st|nd|rd|th)?[-/. ]*{_MONTH}[-/, ]*{_YEAR}",
    rf"{_MONTH}[-/ ](?P<d>00?)(?:st|nd|rd|th)?[-/, ]+{_YEAR}",
    rf"(?P<Y>0000)[-/ ]{_MONTH}(?:[-/ ](?P<d>00?))?",
    rf"{_MONTH}(?:[-/, ]+(?P<Y>0000)|-(?P<y>00))",
    r"(?P<Y>0000)[-/](?P<m>00)",
    r"(?P<m>00?)/(?P<Y>0000)",
]
_WEEKDAY = r"(?:(?:(?P<a>mon|tue|wed|thu|fri|sat|sun)|(?P<A>[a-z]{3,6}day)),? )?"
_TIME = (
    r"(?:(?:t|,? +)(?P<H>00?):(?P<M>00)(?::(?P<S>00)(?:[.,](?P<f>0{1,9}))?)?"
    r" ?(?P<half>[ap]m)? ?(?:(?P<z>(?-i:Z)|[-+]00:?00|[-+]00)|utc|gmt)?)?"
)
_SPELLINGS = [rf"\s*{_WEEKDAY}{day}{_TIME}\s*" for day in _DAYS]
_EPOCH = pd.Timestamp(0, unit="s", tz="UTC").as_unit("s")


@lru_cache(maxsize=4096)
def _format(shape: str, order: Order) -> str | None:
    if "00" not in shape or not re.search(r"0[^0]+0|[a-z]{3}", shape, re.IGNORECASE):
        return None
    matches = (re.fullmatch(spelling, shape, re.IGNORECASE) for spelling in _SPELLINGS)
    if not (match := next(filter(None, matches), None)):
        return None
    if order == "ymd" and match.groupdict().get("p") and not match.groupdict().get("r"):
        return None
    directives = dict(zip("pqr", order, strict=True))
    directives |= {"half": "p", "H": "I" if match["half"] else "H"}
    present = [name for name, text in match.groupdict().items() if text]
    for name in sorted(present, key=match.start, reverse=True):
        shape = (
            f"{shape[: match.start(name)]}%{directives.get(name, name)}{shape[match.end(name) :]}"
        )
    return shape.strip()


def looks_like_date(text: str) -> bool:
    return _format(shape_of(text), "dmy") is not None


def has_short_year(text: str) -> bool:
    return "%y" in (_format(shape_of(text), "dmy") or "")


def is_unordered(shape: str) -> bool:
    """Whether dates of this shape can be read in more than one order."""
    return _format(shape, "dmy") != _format(shape, "mdy")


def are_dates(cells: Encoded) -> Mask:
    """Which cells are dates in some order."""
    return np.asarray(np.isfinite([parse(cells, order) for order in get_args(Order)]).any(axis=0))


def parse(cells: Encoded, order: Order | None) -> Floats:
    """Read cells as dates: NaN where a cell is none, or needs an order that is not given."""
    values = np.full(len(cells), np.nan)
    codes, shapes = shapes_of(cells)
    for code, shape in enumerate(shapes):
        if (order or not is_unordered(shape)) and (spelling := _format(shape, order or "dmy")):
            rows = np.flatnonzero(codes == code)
            repeats, distinct = pd.factorize(cells[rows].astype(object))
            texts = [cell.decode().strip() for cell in distinct]
            stamps = pd.Series(pd.to_datetime(texts, format=spelling, errors="coerce", utc=True))
            if "%y" in spelling:
                too_late = stamps.dt.year >= FIRST_SHORT_YEAR + 100
                stamps = stamps.mask(too_late, stamps - pd.DateOffset(years=100))
            values[rows] = in_days(stamps)[repeats]
    return values


def in_days(stamps: pd.Series) -> Floats:
    """Timestamps as days since 1970, in UTC."""
    days = (pd.to_datetime(stamps, utc=True) - _EPOCH) / pd.Timedelta(days=1).as_unit("s")
    return days.to_numpy(float, na_value=np.nan)


def as_text(days: float) -> str:
    """Days since 1970 in ISO form, with the time if there is one."""
    return str(np.datetime64(round(days * 86_400), "s")).removesuffix("T00:00:00")
