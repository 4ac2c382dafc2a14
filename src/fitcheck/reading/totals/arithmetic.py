"""Whether a row's figures are the sums, means or extremes of other rows, column by column."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fitcheck import tolerances
from fitcheck.arrays import Floats, Mask

_MOST_DECIMALS = 10
_LOOSEST_SUM = 0.01
_COARSEST_MEAN = 0.05


@dataclass(frozen=True)
class Stretch:
    """Some rows, by the count, sum and range of each column's figures."""

    count: Floats
    total: Floats
    low: Floats
    high: Floats

    @classmethod
    def of(cls, values: Floats) -> Self:
        """`values` has a row for each column."""
        return cls(
            np.isfinite(values).sum(axis=1).astype(float),
            np.nansum(values, axis=1),
            np.fmin.reduce(values, axis=1, initial=np.inf),
            np.fmax.reduce(values, axis=1, initial=-np.inf),
        )

    def __add__(self, other: "Stretch") -> "Stretch":
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return Stretch(self.count + other.count, self.total + other.total, low, high)

    @property
    def largest(self) -> Floats:
        return np.maximum(np.abs(self.low), np.abs(self.high))

    @property
    def varies(self) -> Mask:
        return self.high > self.low

    def has_sum(self, figures: Floats) -> Mask:
        """A sum that is some row's own figure, as 1 is of 0, 1, 0, shows nothing."""
        is_new = (self.count > 1) & (figures != 0) & (figures != self.low) & (figures != self.high)
        # The last term of a doubling series is off by one only, so that is not put to rounding.
        rounding = last_digit(figures) * (1 + np.sqrt(self.count)) / 2
        rounding = np.minimum(rounding, _LOOSEST_SUM * np.abs(figures))
        rounding[np.abs(figures) <= 2.1 * self.largest] = 0
        sums: Mask = is_new & _near(figures, self.total, rounding)
        return sums

    def has_mean(self, figures: Floats) -> Mask:
        """Rounding counts only if it is fine enough for a match not to be luck."""
        rounding = last_digit(figures) * 0.55
        rounding[rounding > _COARSEST_MEAN * (self.high - self.low)] = 0
        return self.varies & _near(figures, self.total / np.maximum(self.count, 1), rounding)

    def has_extreme_or_count(self, figures: Floats) -> list[Mask]:
        return [figures == self.low, figures == self.high, figures == self.count]

    def is_far_below(self, figures: Floats) -> Mask:
        return (self.count > 2) & (self.low >= 0) & (self.high > 0) & (figures > 2 * self.high)


def last_digit(figures: Floats) -> Floats:
    """What the last digit of each figure is worth: 0.01 for 3.25."""
    worth = np.zeros(len(figures))
    for decimals in range(_MOST_DECIMALS, -1, -1):
        worth[np.round(figures, decimals) == figures] = 10.0**-decimals
    return worth


def _near(figures: Floats, exact: Floats, rounding: Floats) -> Mask:
    near: Mask = np.abs(figures - exact) <= rounding + tolerances.SAME_FIGURE * np.abs(figures)
    return near
