"""The covariance of a fit's effects, and Wald tests from it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from fitcheck.arrays import Floats
from fitcheck.tolerances import NO_VARIANCE, QR_ERROR


class Test(NamedTuple):
    """None where the errors cannot support it."""

    f: float | None = None
    p: float | None = None


@dataclass(frozen=True)
class Covariance:
    """In the coordinates of Q, where the classical one is σ² times the identity."""

    matrix: Floats | float
    df: int
    """The degrees of freedom of its t and F tests."""
    unknown: Floats | None = None
    """Columns along which no variance can be estimated: HC3's rows of leverage 1."""

    @property
    def is_classical(self) -> bool:
        return isinstance(self.matrix, float)

    def along(self, directions: Floats) -> Floats:
        """The covariance of the effects along these columns."""
        spread: Floats = directions.T @ np.dot(self.matrix, directions)
        return spread

    def variances(self, directions: Floats) -> Floats:
        """Only the diagonal of that, with NaN where it is unknown or 0."""
        variances = np.einsum("ij,ij->j", directions, np.dot(self.matrix, directions))
        lengths = np.einsum("ij,ij->j", directions, directions)
        is_known = variances > QR_ERROR**2 * self._largest * lengths
        if self.unknown is not None:
            is_known &= np.square(self.unknown.T @ directions).sum(axis=0) < NO_VARIANCE * lengths
        return np.where(is_known, variances, np.nan)

    def test(self, effects: Floats, directions: Floats) -> Test:
        """Wald's test that the effects are 0 along these orthonormal directions."""
        count, along = directions.shape[1], effects @ directions
        if not count or self.df < 1:
            return Test()
        if np.isnan(self.variances(directions)).any():
            return Test()
        variances, axes = np.linalg.eigh(self.along(directions))
        if variances[0] <= NO_VARIANCE * variances[-1]:
            return Test()
        f = float((np.square(along @ axes) / variances).sum()) / count
        return Test(f, f_p_value(f, count, self.df))

    @cached_property
    def _largest(self) -> float:
        return float(np.max(self.matrix, initial=0))


def f_p_value(f: float | None, df: float, df_resid: float) -> float | None:
    return None if f is None else float(fdtrc(df, df_resid, f))
