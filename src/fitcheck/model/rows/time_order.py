"""Whether rows run along a time, and the steps that they take."""

from dataclasses import dataclass, field
from math import inf

import numpy as np

from fitcheck.arrays import Floats, Ints
from fitcheck.model.rows.making import Lag

_UNEVEN = 1.15
"""Months differ by less."""


@dataclass
class Direction:
    """Which ways the times have moved so far. Gaps are passed over."""

    rises: bool = False
    falls: bool = False
    _last: Floats = field(default_factory=lambda: np.empty(0))

    def add(self, times: Floats) -> "Direction":
        known = np.r_[self._last, times[np.isfinite(times)]]
        steps = np.diff(known)
        self.rises |= bool((steps > 0).any())
        self.falls |= bool((steps < 0).any())
        self._last = known[-1:]
        return self

    @property
    def is_mixed(self) -> bool:
        return self.rises and self.falls


class Steps:
    """The steps of time inside each series, where the rows come in time order."""

    def __init__(self) -> None:
        self._lag = Lag(1)
        self.shortest, self.longest = inf, 0.0

    def first_repeat(self, times: Floats, series: Floats | None) -> int | None:
        """Take in some rows. Returns the first that has the time of the one before it."""
        steps = times - self._lag.of(times, series)
        self.shortest = float(np.fmin.reduce(steps, initial=self.shortest))
        self.longest = float(np.fmax.reduce(steps, initial=self.longest))
        repeats: Ints = np.flatnonzero(steps == 0)
        return int(repeats[0]) if len(repeats) else None

    @property
    def are_uneven(self) -> bool:
        return self.longest > _UNEVEN * self.shortest
