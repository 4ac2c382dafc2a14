"""How close predictions come to the actual values."""

from dataclasses import dataclass

import numpy as np

from fitcheck import metrics
from fitcheck.arrays import Floats
from fitcheck.limits import out_of_range
from fitcheck.tolerances import EPSILON


@dataclass(frozen=True)
class Accuracy:
    """`r2` is None if the actual values differ only by rounding."""

    rss: float
    tss: float
    ess: float
    r2: float | None
    rmse: float
    mae: float
    bias: float


@np.errstate(over="ignore", invalid="ignore")
def accuracy_of(actual: Floats, predicted: Floats, weights: Floats | None = None) -> Accuracy:
    n, errors = len(actual), predicted - actual

    def total(values: Floats) -> float:
        return float(values.sum() if weights is None else values @ weights / weights.mean())

    deviations = actual - actual[0]  # which keeps the digits of the mean
    deviations -= (shift := total(deviations) / n)
    rss, tss, ess = (total(np.square(each)) for each in (errors, deviations, deviations + errors))
    is_constant = metrics.rmse(tss, n) <= 4 * EPSILON * abs(actual[0] + shift)
    if not np.isfinite([rss, tss, ess, 0 if is_constant else rss / tss * n]).all():
        raise out_of_range()
    r2 = None if is_constant else metrics.r2(rss, tss)
    return Accuracy(
        rss, tss, ess, r2, metrics.rmse(rss, n), total(abs(errors)) / n, total(errors) / n
    )
