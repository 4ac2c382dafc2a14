"""Rows in time: which way they run, and which row comes before another."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import pandas as pd

from fitcheck.arrays import Floats, Ints, extremes
from fitcheck.errors import FitcheckError
from fitcheck.notes import Note, quoted
from fitcheck.reading.column import Column, Places

Direction = Literal["rising", "falling", "mixed", "level"]
_UNEVEN = 1.15
"""Months differ by less."""


def direction_of(times: Floats) -> Direction:
    """Gaps are passed over."""
    shortest, longest = extremes(np.diff(times[np.isfinite(times)]))
    if shortest < 0:
        return "mixed" if longest > 0 else "falling"
    return "rising" if longest > 0 else "level"


def time_order(times: Floats) -> Ints | slice:
    """The rows from the earliest to the latest. In a file that runs one way, a gap stays put."""
    direction = direction_of(times)
    if direction == "mixed":
        return times.argsort(kind="stable")
    return slice(None, None, -1 if direction == "falling" else 1)


class Timeline:
    """The rows of each series, one after another. Without a time they go by the file."""

    def __init__(self, time: Column | None, series: Column | None, places: Places) -> None:
        self._time, self._series, self._count = time, series, len(places.lines)
        times = np.arange(self._count, dtype=float) if time is None else time.values
        codes = pd.factorize(series.values)[0] if series else np.zeros(self._count, np.intp)
        rows = np.flatnonzero(~np.isnan(times) & (codes >= 0))
        if series:
            ranks = rows if time is None else pd.factorize(times[rows], sort=True)[0]
            self._order = rows[(codes[rows] * self._count + ranks).argsort()]
        else:
            self._order = rows[times[rows].argsort(kind="stable")]
        self._codes = codes[self._order]
        self._steps = np.where(np.diff(self._codes), np.nan, np.diff(times[self._order]))
        if time and (repeats := np.flatnonzero(self._steps == 0)).size:
            row = np.maximum(self._order[repeats], self._order[repeats + 1]).min()
            within = f" within one {series.name}" if series else ""
            raise FitcheckError(
                f"{quoted(time.name)} repeats{within} on {places.of(row)}, so a lag is ambiguous.",
                "Name the column that tells the series apart in --cluster, or give --time none "
                "to take the row above.",
            )

    def earlier(self, steps: int) -> Ints:
        """For each row, the one so many before it in its series, or -1."""
        rows = np.full(self._count, -1)
        is_same_series = self._codes[steps:] == self._codes[:-steps]
        rows[self._order[steps:]] = np.where(is_same_series, self._order[:-steps], -1)
        return rows

    def notes(self) -> Iterator[Note]:
        """On what a lag means in this table."""
        if self._time is None:
            within = f" with the same {self._series.name}" if self._series else ""
            message = f"A lag takes the row above{within}. To go by a column, give --time."
            yield Note("lag_by_row", message)
            return
        shortest, longest = extremes(self._steps)
        if longest > _UNEVEN * shortest:
            steps = f"{shortest:.4g} to {longest:.4g}{' days' * (self._time.kind == 'date')}"
            message = f"A lag counts rows, and those of {self._time.name} are {steps} apart."
            yield Note("uneven_steps", message)
