"""Times that are not written as dates: 2019Q4, 201912, or a year beside its month and day.

The columns themselves stay labels or numbers, as a model may want them so.
"""

import re
from collections.abc import Callable, Sequence
from datetime import date

import numpy as np

from fitcheck.arrays import Floats
from fitcheck.reading.cells import dates
from fitcheck.reading.column import Column

PERIOD = re.compile(
    r"(?P<year>\d{4})\W?(?P<kind>[qmw])(?P<number>\d\d?)"
    r"|q(?P<quarter>[1-4])\W?(?P<last_year>\d{4})"
    r"|(?P<fiscal_year>\d{4})[/-]\d\d",
    re.IGNORECASE,
)
"""A quarter, a month or a week; or a fiscal year such as 2019/20."""
_PARTS = {
    "quarter": "quarter|qtr|q",
    "month": "month|mo|mon|mnth|monat|mois|mes",
    "week": "week|wk",
    "day": "day",
    "hour": "hour|hr|time",
}


def part_named(name: str) -> str | None:
    """The part of a year that a column of this name holds."""
    return next((part for part, names in _PARTS.items() if name.lower() in names.split("|")), None)


def as_dates(columns: Sequence[Column]) -> Column | None:
    """From one column, or from years and their parts. None unless every row makes a date."""
    first, *parts = columns
    if (days := _from_parts(first, parts) if parts else _from_periods(first)) is None:
        return None
    dated = Column(f"date({','.join(each.name for each in columns)})", "date", days)
    gaps = np.isnan(sum(each.values for each in columns)).sum()
    return dated if dated.count and dated.gaps == gaps else None


def _from_periods(column: Column) -> Floats | None:
    if column.kind == "labels" and column.labels and PERIOD.fullmatch(column.labels[0]):
        return _by_label(column, _start_of_period)
    if column.kind == "number" and 1900_01 <= column.range[0] <= column.range[1] <= 2100_12:
        return dates.from_compact(column.values * 100 + 1) if column.is_whole else None
    return column.values if column.kind == "date" else None


def _from_parts(first: Column, columns: Sequence[Column]) -> Floats | None:
    """The first holds years, or dates that lack only their hours."""
    parts = {part_named(column.name): _numbers(column) for column in columns}
    if None in parts or (first.kind == "date" and parts.keys() != {"hour"}):
        return None
    months = parts.get("month", 3 * parts.get("quarter", 1) - 2)
    weeks, hours, days = parts.get("week", 1), parts.get("hour", 0), first.values
    if first.kind != "date":
        days = dates.from_compact(first.values * 10_000 + months * 100 + parts.get("day", 1))
    is_sound = (months <= 12) & (weeks <= 53) & (hours <= 24)
    return np.where(is_sound, days + 7 * (weeks - 1) + hours / 24, np.nan)


def _numbers(column: Column) -> Floats:
    """A time of day is in hours, though 09:30 alone has been read as 570 seconds."""
    if "durations" in dict(column.how):
        return column.values / (60 if column.unit == "mm:ss" else 3600)
    if column.name.lower() == "time":  # a bare number of that name may be anything
        return np.full(len(column.values), np.nan)
    return _by_label(column, dates.part_of_year) if column.kind == "labels" else column.values


def _by_label(column: Column, value_of: Callable[[str], float]) -> Floats:
    return column.by_label(np.array(list(map(value_of, column.labels)), float))


def _start_of_period(label: str) -> float:
    if not (match := PERIOD.fullmatch(label)):
        return np.nan
    year = int(match["year"] or match["last_year"] or match["fiscal_year"])
    number = int(match["number"] or match["quarter"] or 1)
    kind = "q" if match["quarter"] else (match["kind"] or "m").lower()
    month = 3 * number - 2 if kind == "q" else number
    try:
        start = date.fromisocalendar(year, number, 1) if kind == "w" else date(year, month, 1)
    except ValueError:
        return np.nan
    return (start - date(1970, 1, 1)).days
