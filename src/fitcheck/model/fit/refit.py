"""Quick side regressions from cross-products, to ask "what if" of a fit on some of its rows.

The columns are rows of Q and so close to orthonormal, where cross-products lose nothing. A label
may be absent from the rows, which a tiny ridge takes care of.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fitcheck.arrays import Floats, Mask
from fitcheck.model.fit.covariance import Covariance, f_p_value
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
    """What further columns would add to a fit's `columns`, given its residuals on the same rows."""

    def __init__(self, columns: Floats, residuals: Floats, is_whole: bool) -> None:
        self._columns, self._residuals = columns, residuals
        self._inverse = 1.0 if is_whole else ridged_inverse(columns.T @ columns)
        self.df_resid = len(residuals) - columns.shape[1]

    def left_over(self, added: Floats) -> tuple[Floats, Mask]:
        """Cross-products of the added columns and the residuals, with the fit's taken out.

        Also returns which columns are new: the others are left out of the cross-products.
        """
        with_residuals = self._residuals @ added
        products = np.block(
            [
                [added.T @ added, with_residuals[:, None]],
                [with_residuals, self._residuals @ self._residuals],
            ]
        )
        along = np.column_stack([self._columns.T @ added, self._residuals @ self._columns])
        lengths = np.sqrt(np.where(products.diagonal() > 0, products.diagonal(), 1))
        products -= along.T @ np.dot(self._inverse, along)
        products /= np.outer(lengths, lengths)
        is_new = products.diagonal()[:-1] > SPANNED
        kept = np.r_[is_new, True]
        return products[np.ix_(kept, kept)], is_new

    def joint_p(self, added: Floats) -> float | None:
        products, _ = self.left_over(added)
        df = int(np.count_nonzero(np.linalg.eigvalsh(products[:-1, :-1]) > SPANNED))
        if not 0 < df < self.df_resid or products[-1, -1] <= SPANNED:
            return None
        refit = Refit(products, self.df_resid - df)
        f = max(products[-1, -1] - refit.rss, 0) / df / (refit.rss / refit.df_resid)
        return f_p_value(f, df, refit.df_resid)

    def separately(self, added: Floats) -> list[Added]:
        """Each column beside all the others."""
        products, is_new = self.left_over(added)
        found = [Added()] * len(is_new)
        df_resid = self.df_resid - int(np.count_nonzero(is_new))
        if is_new.any() and df_resid > 0 and products[-1, -1] > SPANNED:
            refit = Refit(products, df_resid)
            for column, gain in zip(np.flatnonzero(is_new), refit.gains().tolist(), strict=True):
                p = f_p_value(gain / refit.rss * df_resid, 1, df_resid)
                found[column] = Added(p or 0, gain / products[-1, -1])
        return found


def ridged_inverse(products: Floats) -> Floats:
    ridge = RIDGE * (products.diagonal().max(initial=0) or 1)
    return np.linalg.inv(products + ridge * np.eye(len(products)))
