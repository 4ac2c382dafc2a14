"""Residuals that remember their past: as AR(1) in one series, and as a drift in a panel."""

import numpy as np

from fitcheck.arrays import Floats, Ints
from fitcheck.model.covariance import Covariance, f_test
from fitcheck.model.fit import Fit
from fitcheck.model.frame import Frame, Part
from fitcheck.tolerances import RIDGE

_ROUNDS = 3
_LEAST, _SURE = 0.05, 0.01


def neighbour_correlation(residuals: Floats, frame: Frame, order: Part) -> float:
    later, earlier = _neighbours(residuals[order], frame.take(order))
    return float(later @ earlier / (np.sqrt((later @ later) * (earlier @ earlier)) or 1))


def is_memory(correlation: float, rows: int) -> bool:
    """More than chance, and enough to matter."""
    return bool(correlation > max(1.645 / rows**0.5, _LEAST))


def drift_of_labels(fit: Fit, residuals: Floats, codes: Ints, times: Floats) -> float:
    """What a later row's variance gains, as a share, where fitted labels do not keep their effects.

    An analysis of variance gives how much they change from their earlier to their later rows.
    Half of that variance is yet to come, whether the effects walk or are drawn anew.
    """
    roots, counts = fit.qr.design.frame.root_weights, np.bincount(codes)
    halves = 2 * codes + (times > (np.bincount(codes, times) / counts)[codes])
    sizes, sums = np.bincount(halves, np.square(roots)), np.bincount(halves, residuals * roots)
    share = float(np.sum(sums[sizes > 0] ** 2 / sizes[sizes > 0]) / (residuals @ residuals))
    df = int(np.count_nonzero(sizes)) - len(counts)
    test = f_test(share, df, max(1 - share, RIDGE), fit.df_resid - df)
    if not test.f or test.p is None or test.p > _SURE:
        return 0
    return 2 * share * (1 - 1 / test.f) * fit.df_resid / fit.qr.n


class Memory:
    """All of it comes from the cross-products of each row and the one before, in Q and the
    residuals. Those columns are close to orthonormal, so cross-products lose nothing."""

    def __init__(self, fit: Fit, order: Part) -> None:
        self._fit, self._count = fit, fit.qr.n - 1
        design, matrix = fit.qr.design.take(order), np.hstack([fit.to_columns, fit.to_residuals])

        def products(part: slice) -> Floats:
            own = design.take(slice(max(part.start - 1, 0), part.stop))
            both = np.vstack(_neighbours(own.times(matrix), own.frame))
            return np.asarray(both @ both.T)

        self._products = sum(map(products, design.slices(2 * fit.rank + 2)), np.zeros(1))

    def removed(self) -> tuple[Floats, Covariance]:
        """The effects once each row has the remembered share of the one before taken off it.

        This is Cochrane and Orcutt's method.
        """
        rank, change = self._fit.rank, np.zeros(self._fit.rank)
        for _ in range(_ROUNDS):
            differences = np.kron([1, -self._share(change)], np.eye(rank + 1))
            products = differences @ self._products @ differences.T
            inverse = np.linalg.inv(products[:-1, :-1] + RIDGE * np.eye(rank))
            change = inverse @ products[:-1, -1]
        rss, df = products[-1, -1] - change @ products[:-1, -1], self._fit.df_resid - 1
        return self._fit.effects + change, Covariance(inverse * max(rss, 0) / df, df)

    def spread(self) -> tuple[Floats, float]:
        """The covariance of the effects over σ², and the degrees of freedom left for σ².

        A column whose neighbours correlate by r has its variance raised by (1 + ar) / (1 - ar),
        where a is the remembered share.
        """
        rank, share = self._fit.rank, self._share(np.zeros(self._fit.rank))
        lagged = self._products[:rank, rank + 1 : -1]
        correlations, axes = np.linalg.eigh((lagged + lagged.T) / 2)
        both = share * correlations.clip(-1, 1)
        factors = (1 + both) / (1 - both)
        lost = min(float(factors.sum()) - rank, self._fit.df_resid / 2)
        return axes * factors @ axes.T, self._fit.df_resid - lost

    def _share(self, change: Floats) -> float:
        """The remembered share after this change to the effects, less its bias beside a trend."""
        weights = np.kron(np.eye(2), np.r_[-change, 1])
        (later, both), (_, earlier) = weights @ self._products @ weights.T
        found = float(both / (np.sqrt(abs(later * earlier)) or 1))
        return min(found + (2 + 4 * found) / self._count, 1 - 1 / self._count)


def _neighbours(rows: Floats, frame: Frame) -> tuple[Floats, Floats]:
    """Each row but the first, and the one before it, both with its weight."""
    earlier = rows[..., :-1]
    if frame.weights:
        earlier = earlier * (frame.root_weights[1:] / frame.root_weights[:-1])
    return rows[..., 1:], earlier
