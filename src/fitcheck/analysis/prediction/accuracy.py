"""How close predictions come to the actual values, from running sums."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fitcheck import metrics
from fitcheck.arrays import Floats
from fitcheck.reading.limits import out_of_range
from fitcheck.tolerances import EPSILON


@dataclass(frozen=True)
class Accuracy:
    """Each array has the actual values first, then each set of predictions."""

    n: int
    centre: float
    means: Floats
    """Less the centre, which keeps their digits."""
    spreads: Floats
    squared_errors: Floats
    absolute_errors: Floats

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")
    def of(cls, values: Floats, weights: Floats | None = None) -> Self:
        """`values` has a row of actual values, then one for each set of predictions."""
        centre = values.item(0)
        errors, shifted = values - values[0], values - centre
        weights = np.ones(values.shape[1]) if weights is None else weights / weights.mean()
        means = shifted @ weights / len(weights)
        spreads = np.square(shifted - means[:, None]) @ weights
        squared, absolute = np.square(errors) @ weights, np.abs(errors) @ weights
        return cls(values.shape[1], centre, means, spreads, squared, absolute)

    @np.errstate(over="ignore", invalid="ignore")
    def __add__(self, other: "Accuracy") -> "Accuracy":
        """Chan's update of a mean and a sum of squares."""
        n, step = self.n + other.n, (other.centre - self.centre) + other.means - self.means
        return Accuracy(
            n,
            self.centre,
            self.means + step * other.n / n,
            self.spreads + other.spreads + step**2 * (self.n * other.n / n),
            self.squared_errors + other.squared_errors,
            self.absolute_errors + other.absolute_errors,
        )

    @property
    def tss(self) -> float:
        return float(self.spreads[0])

    def rss(self, number: int) -> float:
        """Predictions are numbered from 1."""
        return float(self.squared_errors[number])

    def r2(self, number: int) -> float | None:
        """None if the actual values differ only by rounding."""
        if not np.isfinite([self.tss, self.spreads[number], self.rss(number)]).all():
            raise out_of_range()
        if metrics.rmse(self.tss, self.n) <= 4 * EPSILON * abs(self.centre + self.means[0]):
            return None
        if not np.isfinite(self.rss(number) / self.tss * self.n):
            raise out_of_range()
        return metrics.r2(self.rss(number), self.tss)

    def rmse(self, number: int) -> float:
        return metrics.rmse(self.rss(number), self.n)

    def mae(self, number: int) -> float:
        return float(self.absolute_errors[number]) / self.n

    def bias(self, number: int) -> float:
        return float(self.means[number] - self.means[0])
