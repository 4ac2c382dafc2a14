"""Quick side regressions from cross-products, to ask "what if" of a fit.

The columns are rows of Q and so close to orthonormal, where cross-products lose nothing. A label
may be absent from some rows, which a tiny ridge takes care of.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fitcheck.arrays import Floats
from fitcheck.model.covariance import Covariance, f_p_value
from fitcheck.model.fit import Fit
from fitcheck.tolerances import RIDGE, SPANNED


@dataclass(frozen=True)
class Refit:
    """Least squares of the last column on the others, from their cross-products."""

    products: Floats
    df_resid: int

    @cached_property
    def inverse(self) -> Floats:
        return ridged_inverse(self.products[:-1, :-1])

    @cached_property
    def coefficients(self) -> Floats:
        return self.inverse @ self.products[:-1, -1]

    @cached_property
    def rss(self) -> float:
        total = self.products[-1, -1]
        return float(max(total - self.coefficients @ self.products[:-1, -1], RIDGE * total))

    @cached_property
    def covariance(self) -> Covariance:
        return Covariance(self.inverse * self.rss / max(self.df_resid, 1), self.df_resid)

    def gains(self) -> Floats:
        """By how much each column lowers the RSS, given the others."""
        return self.coefficients**2 / self.inverse.diagonal()


class Added(NamedTuple):
    """What a further column does: its p, and the share of the RSS that it explains."""

    p: float = 1
    share: float = 0


class Additions:
    """What further columns V would add to a fit, from Z'V and V'V for its design Z."""

    def __init__(self, fit: Fit, with_design: Floats, with_themselves: Floats) -> None:
        self.df_resid = fit.df_resid
        self.along: Floats = fit.to_columns.T @ with_design
        """The columns in the coordinates of Q."""
        with_residuals = fit.to_residuals.T @ with_design
        lengths = np.sqrt(np.r_[with_themselves.diagonal(), fit.variance * fit.df_resid])
        lengths[lengths == 0] = 1
        left = with_themselves - self.along.T @ self.along
        products = np.block([[left, with_residuals.T], [with_residuals, lengths[-1] ** 2]])
        self.products: Floats = products / np.outer(lengths, lengths)
        """Of the columns and the residuals at unit length, once the fit's own are taken out."""
        self._is_new = (self.products.diagonal()[:-1] > SPANNED) & bool(fit.rss)

    def joint_p(self) -> float | None:
        products = self._among(np.flatnonzero(self._is_new))
        df = int(np.count_nonzero(np.linalg.eigvalsh(products[:-1, :-1]) > SPANNED))
        if not 0 < df < self.df_resid:
            return None
        refit = Refit(products, self.df_resid - df)
        f = max(1 - refit.rss, 0) / df / (refit.rss / refit.df_resid)
        return f_p_value(f, df, refit.df_resid)

    def separately(self, columns: Sequence[int]) -> list[Added]:
        """Each of these columns beside the others of them."""
        new = [column for column in columns if self._is_new[column]]
        found = dict.fromkeys(columns, Added())
        if new and (df_resid := self.df_resid - len(new)) > 0:
            refit = Refit(self._among(new), df_resid)
            for column, gain in zip(new, refit.gains().tolist(), strict=True):
                found[column] = Added(
                    f_p_value(gain / refit.rss * df_resid, 1, df_resid) or 0, gain
                )
        return list(found.values())

    def _among(self, columns: Iterable[int]) -> Floats:
        kept = [*columns, -1]
        return self.products[np.ix_(kept, kept)]


def ridged_inverse(products: Floats) -> Floats:
    ridge = RIDGE * (products.diagonal().max(initial=0) or 1)
    return np.linalg.inv(products + ridge * np.eye(len(products)))
