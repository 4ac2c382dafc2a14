"""Four tests of a fit's residuals, each judged by its p and by the size of what it finds."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import chdtrc
from statsmodels.stats.stattools import durbin_watson, jarque_bera

from fitcheck import metrics
from fitcheck.analysis.full_fit import FullFit
from fitcheck.analysis.models import SIGNIFICANCE
from fitcheck.arrays import Floats
from fitcheck.model.inference import f_p_value
from fitcheck.notes import listed

Status = Literal["ok", "slight", "problem", "undefined"]
_SPANNED = 1e-7
_SMALL_SHARE = 0.01
_SMALL_SKEW, _SMALL_KURTOSIS = 0.5, 1
_SMALL_CORRELATION = 0.1


@dataclass(frozen=True)
class Check:
    """A test of the residuals. It is 'slight' if significant, but too small to matter."""

    statistic: float | None
    p: float | None
    status: Status
    message: str


@dataclass(frozen=True)
class Checks:
    """Even spread, no missed curve, normal residuals, and independent neighbours."""

    breusch_pagan: Check
    reset: Check
    jarque_bera: Check
    durbin_watson: Check


def check_residuals(full: FullFit) -> Checks:
    if not full.fit.rss:
        nothing = _undefined("there are no residuals")
        return Checks(nothing, nothing, nothing, nothing)
    residuals = full.result.resid
    return Checks(
        _spread(full, residuals),
        _curve(full, residuals),
        _shape(full, residuals),
        _order(residuals),
    )


def _spread(full: FullFit, residuals: Floats) -> Check:
    """Koenker's studentised Breusch-Pagan test: n times the R² of the squared residuals.

    The columns are close to orthonormal, so cross-products lose nothing. statsmodels' own
    version counts redundant columns, and takes three more copies of the rows.
    """
    squares = residuals**2
    if squares.std() <= _SPANNED * squares.mean():
        return _undefined("nothing varies")
    squares = (squares - squares.mean()) / squares.std()
    n, means = len(squares), (1 / full.root) @ full.columns / len(squares)
    products, along = np.zeros((len(means), len(means))), np.zeros(len(means))
    for rows in full.slices():
        columns = full.columns[rows] / full.root[rows, None] - means
        products += columns.T @ columns
        along += squares[rows] @ columns
    variances, axes = np.linalg.eigh(products)
    mean_square = (products.trace() + n * means @ means) / len(means)
    if not (real := variances > (10 * _SPANNED) ** 2 * mean_square).any():
        return _undefined("nothing varies")
    statistic = float(((along @ axes[:, real]) ** 2 / variances[real]).sum())
    p = float(chdtrc(real.sum(), statistic))
    remedies = [*["--robust"] * (not full.robust), *_log_target(full), "--weights"]
    return _judged(
        statistic,
        p,
        large=statistic / len(residuals) > _SMALL_SHARE,
        fine="The spread of the residuals looks even",
        found="The spread of the residuals changes with the features",
        remedy=f"Try {listed(remedies, last='or')}.",
    )


def _curve(full: FullFit, residuals: Floats) -> Check:
    """Ramsey's RESET: an F test for the square and cube of the fitted values."""
    fitted = full.result.fittedvalues / full.root
    fitted = fitted - fitted.mean() * full.fit.triangle.factor.intercept
    if (size := np.abs(fitted).max()) * np.linalg.norm(full.root) < _SPANNED:
        return _undefined("the fitted values do not vary")
    square = np.square(fitted / size) * full.root
    powers = np.array([square, square * fitted / size]).T
    powers /= np.linalg.norm(powers, axis=0)
    powers -= (powers.T @ full.columns @ full.columns.T).T
    directions, sizes, _ = np.linalg.svd(powers, full_matrices=False)
    explained = residuals @ directions[:, sizes > _SPANNED]
    gain, rss, df = float(explained @ explained), float(residuals @ residuals), len(explained)
    df_resid = full.fit.df_resid - df
    f = metrics.f_statistic(gain, df, max(rss - gain, _SPANNED**2 * rss), df_resid)
    if f is None:
        return _undefined("there are too few rows or distinct fitted values")
    return _judged(
        f,
        f_p_value(f, df, df_resid) or 0,
        large=gain / rss > _SMALL_SHARE,
        fine="No curve is left in the residuals",
        found="The model misses a curve",
        remedy="Try log(x), x^2 or an interaction a:b.",
    )


def _shape(full: FullFit, residuals: Floats) -> Check:
    if residuals.std() <= _SPANNED * np.abs(residuals).max():
        return _undefined("nothing varies")
    statistic, p, skew, kurtosis = jarque_bera(residuals / residuals.std())
    skewed = abs(skew) > max(_SMALL_SKEW, abs(kurtosis - 3) / 10)
    tails = f"have {'heavy' if kurtosis > 3 else 'light'} tails"
    return _judged(
        statistic,
        p,
        large=skewed or abs(kurtosis - 3) > _SMALL_KURTOSIS,
        fine="The residuals look normal",
        found=f"The residuals {'are skewed' if skewed else tails}",
        remedy=f"Try {listed(['checking the influential rows', *_log_target(full)], last='or')}.",
    )


def _order(residuals: Floats) -> Check:
    statistic = float(durbin_watson(residuals))
    correlation = abs(1 - statistic / 2)
    if correlation < 2 / math.sqrt(len(residuals)):
        return Check(statistic, None, "ok", "Neighbouring rows look independent.")
    found = f"Neighbouring rows err in {'the same' if statistic < 2 else 'opposite'} ways"
    if correlation < _SMALL_CORRELATION:
        return Check(statistic, None, "slight", f"{found}, but too little to matter.")
    remedy = "If the rows are in time order, add a trend or season; if sorted, ignore this."
    return Check(statistic, None, "problem", f"{found}. {remedy}")


def _log_target(full: FullFit) -> list[str]:
    """That advice, where it can be taken."""
    is_plain = not full.fit.triangle.factor.design.target.atoms[0].function
    return ["a log target"] if is_plain and full.actual().min() > 0 else []


def _judged(statistic: float, p: float, large: bool, fine: str, found: str, remedy: str) -> Check:
    if p > SIGNIFICANCE:
        return Check(float(statistic), float(p), "ok", f"{fine}.")
    if not large:
        return Check(float(statistic), float(p), "slight", f"{found}, but too little to matter.")
    return Check(float(statistic), float(p), "problem", f"{found}. {remedy}")


def _undefined(reason: str) -> Check:
    return Check(None, None, "undefined", f"Cannot be tested: {reason}.")
