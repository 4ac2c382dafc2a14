"""A 95% interval for the population R², by a jackknife of log(1 - R²).

Leaving out a row lowers RSS by e² / (1 - h), and TSS by the same for the mean alone, so no model
is refitted. Nothing here assumes normal errors or an even spread.
"""

import numpy as np
from scipy.special import stdtrit

from fitcheck.arrays import Floats, Ints
from fitcheck.model.coefficients import CONFIDENCE
from fitcheck.model.covariance import Errors, meat
from fitcheck.model.fit import Fit, Residuals, loo_errors
from fitcheck.model.frame import Frame
from fitcheck.model.structure import Structure
from fitcheck.tolerances import NO_VARIANCE


class Jackknife:
    """For the models of one frame."""

    def __init__(self, structure: Structure, errors: Errors, intercept: bool) -> None:
        self._errors, self._structure = errors, structure
        deviations, leverage = _without_features(structure.frame, intercept)
        self._of_tss = _by_row(deviations, loo_errors(deviations, leverage))
        self._of_tss_by_group = [_by_group(deviations, codes) for codes in errors.groups]

    def interval(self, fit: Fit, adj_r2: float, residuals: Residuals) -> tuple[float, float]:
        """It is centred on adjusted R², as R² itself is too high."""
        changes, n = _by_row(residuals.values, residuals.loo_errors), fit.qr.n
        changes -= self._of_tss
        changes -= changes.mean()
        variance, df = float(changes @ changes), fit.df_resid
        for codes, of_tss in zip(self._errors.groups, self._of_tss_by_group, strict=True):
            changes, df = _by_group(residuals.values, codes) - of_tss, self._errors.group_count - 1
            variance = max(variance, float(np.var(changes)) * (len(changes) - 1))
        if self._errors.kind == "hac" and not self._errors.groups:
            scores = changes[None, self._structure.order]
            variance = max(variance, meat(scores, self._errors.lags).item())
        reach = stdtrit(df, (1 + CONFIDENCE) / 2) * np.sqrt(variance * (n - 1) / n)
        with np.errstate(over="ignore"):
            low, high = np.maximum(1 - (1 - adj_r2) * np.exp([reach, -reach]), 0).tolist()
        return low, high


def _by_group(residuals: Floats, codes: Ints) -> Floats:
    """The change in the log of a sum of squares, as each cluster is left out."""
    squares = np.bincount(codes, residuals**2).astype(float)
    return _log_rest(squares, squares.sum())


def _without_features(frame: Frame, intercept: bool) -> tuple[Floats, Floats]:
    """The residuals and leverages of the mean alone, or of nothing."""
    target, roots = frame.of(frame.target), frame.root_weights
    if not intercept:
        return target * roots, np.zeros(len(target))
    shares = np.square(roots)
    shares /= shares.sum()
    shifted = target - target[0]  # which keeps the digits of the mean
    shifted -= shifted @ shares
    shifted *= roots
    return shifted, shares


def _by_row(residuals: Floats, errors: Floats) -> Floats:
    """The change in the log of a sum of squares, as each row is left out."""
    return _log_rest(residuals * errors, float(residuals @ residuals))


def _log_rest(parts: Floats, total: float) -> Floats:
    """Overwrites the parts."""
    parts *= -1 / total
    return np.log1p(np.maximum(parts, NO_VARIANCE - 1, out=parts), out=parts)
