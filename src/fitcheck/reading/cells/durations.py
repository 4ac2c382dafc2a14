"""Durations and times of day, such as 1:02:05, in seconds."""

import re
from dataclasses import replace
from functools import lru_cache

import numpy as np

from fitcheck.arrays import Bytes, Floats
from fitcheck.reading.cells import dates, numbers
from fitcheck.reading.cells.shapes import Encoded, by_shape, number_in

_SPELLING = re.compile(
    r"\s*(?P<minus>-)?(?:(?P<days>0+) days?,? \+?)?(?P<hour>0+):(?P<minute>00)"
    r"(?::(?P<second>00))?(?:[.,](?P<fraction>0{1,9}))? ?(?P<half>[ap]m)?\s*",
    re.IGNORECASE,
)


@lru_cache(maxsize=4096)
def match_of(shape: str) -> re.Match[str] | None:
    return _SPELLING.fullmatch(shape)


def parse(cells: Encoded) -> numbers.Parsed:
    """Two figures, as in 59:30, are minutes and seconds unless am or pm follows."""
    seconds = np.full(len(cells), np.nan)
    styles: dict[numbers.Style, int] = {}
    for shape, rows, octets in by_shape(cells):
        if match := match_of(shape):
            seconds[rows] = _seconds(match, octets)
            first = 0 if isinstance(rows, slice) else int(rows[0])
            styles.setdefault(replace(numbers.PLAIN, unit=_unit(match)), first)
    return numbers.Parsed(seconds, styles)


def _is_short(match: re.Match[str]) -> bool:
    return not (match["second"] or match["half"] or match["days"])


def _unit(match: re.Match[str]) -> str:
    """Beside 09:30:15, 09:30 may as well be a time of day, so the two must not be mixed."""
    if _is_short(match):
        return "mm:ss"
    return "hh:mm:ss" if len(match["hour"]) > 1 and not match["days"] else ""


def _seconds(match: re.Match[str], octets: Bytes) -> Floats:
    if _is_short(match):
        minutes, seconds, fraction = (
            number_in(match, group, octets) for group in ("hour", "minute", "fraction")
        )
        fraction /= 10 ** len(match["fraction"] or "")
        time = np.where(seconds < 60, 60 * minutes + seconds + fraction, np.nan)
    else:
        time = dates.clock_seconds(match, octets)
    if not match["days"]:
        return -time if match["minus"] else time
    days = number_in(match, "days", octets) * dates.DAY_SECONDS
    return time - days if match["minus"] else time + days  # as in Python's '-1 day, 23:00:00'
