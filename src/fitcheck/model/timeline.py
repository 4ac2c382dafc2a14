"""Rows in time: which way they run, and which row is a step before another."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import pandas as pd

from fitcheck.arrays import Floats, Ints, extremes
from fitcheck.model.terms.parsing import MAX_LAG
from fitcheck.notes import Note
from fitcheck.reading.column import Column
from fitcheck.tolerances import EPSILON

Direction = Literal["rising", "falling", "mixed", "level"]
_NEAR = 0.15
"""Months differ by less, as do days across a clock change."""
_MOST_GAPS = 100_000
_FORTNIGHT, _LONG_WEEKEND = 14, 4


def direction_of(times: Floats, series: Floats | None = None) -> Direction:
    """Within each series, if there are any. Gaps are passed over."""
    is_known = np.isfinite(times)
    if series is None:
        steps = np.diff(times[is_known])
    else:
        steps = pd.Series(times[is_known]).groupby(series[is_known], sort=False).diff().to_numpy()
    shortest, longest = extremes(steps)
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
    """The rows of each series, one after another. Without a time they go by the file.

    New rows are `like` the first table's, whose step they keep.
    """

    def __init__(
        self, time: Column | None, series: Column | None, count: int, like: "Timeline | None" = None
    ) -> None:
        self._time, self._series, self._count = time, series, count
        times = np.arange(count, dtype=float) if time is None else time.values
        codes = pd.factorize(series.values)[0] if series else np.zeros(count, np.intp)
        rows = np.flatnonzero(~np.isnan(times) & (codes >= 0))
        ranks, self._calendar = pd.factorize(times[rows], sort=True)
        turn = (codes[rows] * count + ranks).argsort(kind="stable")
        self._order, ranks = rows[turn], ranks[turn]
        self._goes_on = np.diff(codes[self._order]) == 0
        gaps = np.diff(times[self._order])[self._goes_on]
        self.repeats: Ints = self._order[1:][self._goes_on][gaps == 0]
        """The rows with the time of another in their series."""
        self.step: float | None = like.step if like else self._step_of(gaps)
        """None where the file's own times are the calendar."""
        steps = np.round(gaps / self.step) if self.step else np.diff(ranks)[self._goes_on]
        if not self.step and (not time or _usual_gap(steps) != 1):  # each series has its own times
            steps = np.ones(len(steps))
        self._steps = np.full(len(self._goes_on), MAX_LAG + 1)
        self._steps[self._goes_on] = steps.clip(1, MAX_LAG + 1)

    @property
    def reach(self) -> float:
        """How soon after the last time further rows must start, to follow on."""
        if self.step:
            return np.inf
        return max(float(np.diff(self._calendar).max(initial=0)), _LONG_WEEKEND * self._is_dated)

    def earlier(self, steps: int) -> Ints:
        """For each row, the one so many steps before it in its series, or -1."""
        places = np.r_[0, self._steps.cumsum()][: len(self._order)]
        found = places.searchsorted(places - steps)
        rows = np.full(self._count, -1)
        rows[self._order] = np.where(places[found] == places - steps, self._order[found], -1)
        return rows

    def carried_over(self, values: Floats, share: float) -> Floats:
        """Each value plus a share of the last result. A gap or a missing step adds nothing.

        This is a parallel prefix scan: each round doubles how far back the sums reach.
        """
        own = values[self._order]
        totals = np.where(np.isfinite(own), own, 0)
        kept, back = np.r_[0, np.where(self._goes_on, share**self._steps, 0)], 1
        while kept.max() > EPSILON**2:
            totals[back:] += kept[back:] * totals[:-back]
            kept[back:], back = kept[back:] * kept[:-back], 2 * back
        result = np.full(self._count, np.nan)
        result[self._order] = np.where(np.isfinite(own), totals, own)
        return result

    def notes(self, carries_over: bool) -> Iterator[Note]:
        """On what a lag means in this table."""
        if carries_over and self._time and (self._steps[self._goes_on] > 1).any():
            message = f"Steps of {self._time.name} are missing, and adstock takes them as 0."
            yield Note("missing_steps", message)
        if self._time is None:
            within = f" with the same {self._series.name}" if self._series else ""
            message = f"A lag takes the row above{within}. To go by a column, give --time."
            yield Note("lag_by_row", message)
        elif not self.step and self._goes_on.any():
            message = f"The steps of {self._time.name} are uneven, so a lag goes by the file's own."
            yield Note("uneven_steps", message)

    @property
    def _is_dated(self) -> bool:
        return self._time is not None and self._time.kind == "date"

    def _step_of(self, gaps: Floats) -> float | None:
        """Days on which some weekday never occurs, as trading days, have none."""
        if not self._time or not (step := _usual_gap(gaps)):
            return None
        if self._is_dated and abs(step - 1) < _NEAR and np.ptp(self._calendar) >= _FORTNIGHT:
            weekdays = np.floor(self._time.local[self._order]) % 7
            return step if len(pd.unique(weekdays)) == 7 else None
        return step


def _usual_gap(gaps: np.ndarray) -> float | None:
    """The commonest gap, if at least half of them are near it."""
    gaps = gaps[:: len(gaps) // _MOST_GAPS + 1]
    if not len(gaps) or not (middle := np.quantile(gaps, 0.5, method="lower")):
        return None
    near = gaps[np.abs(gaps / middle - 1) < _NEAR]
    return float(near.mean()) if 2 * len(near) >= len(gaps) else None
