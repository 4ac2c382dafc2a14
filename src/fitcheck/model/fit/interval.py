"""A 95% interval for the population R², by a jackknife of log(1 - R²).

Leaving out a row lowers RSS by e² / (1 - h), and TSS by the same for the mean alone, so no model
is refitted. Nothing here assumes normal errors or an even spread.
"""

import numpy as np
from scipy.special import stdtrit

from fitcheck.arrays import Floats
from fitcheck.model.fit.coefficients import CONFIDENCE
from fitcheck.model.fit.covariance import Covariance
from fitcheck.model.fit.fit import Fit, Projection
from fitcheck.model.fit.sandwich import Errors, Meat
from fitcheck.model.rows.sample import Sample
from fitcheck.tolerances import NO_VARIANCE


def r2_interval(
    fit: Fit,
    adj_r2: float,
    rows: Projection,
    sample: Sample,
    errors: Errors,
    covariance: Covariance,
) -> tuple[float, float]:
    """It is centred on adjusted R², as R² itself is too high."""
    mean_alone = rows.leading(fit.effects[: int(fit.factor.intercept)])
    changes = _log_changes(fit.rss, fit, rows) - _log_changes(fit.factor.tss, fit, mean_alone)
    weights, n = sample.stands_for, fit.factor.n
    changes -= weights @ changes / n
    variance, df = float(weights @ changes**2), fit.df_resid
    if covariance.cluster_shares is not None:  # the same, leaving out one cluster at a time
        of_rss, of_tss = _log_rest(covariance.cluster_shares)
        variance, df = max(variance, float(np.var(of_rss - of_tss)) * covariance.df), covariance.df
    elif errors.kind == "hac":
        scores = (np.sqrt(weights) * changes)[:, None]
        variance = max(variance, Meat(1, errors.lags).add(scores).finish().item())
    reach = stdtrit(df, (1 + CONFIDENCE) / 2) * np.sqrt(variance * (n - 1) / n)
    with np.errstate(over="ignore"):
        low, high = np.maximum(1 - (1 - adj_r2) * np.exp([reach, -reach]), 0).tolist()
    return low, high


def _log_changes(squares: float, fit: Fit, rows: Projection) -> Floats:
    """The change in the log of a sum of squares, as each row is left out."""
    shares = rows.residuals * rows.loo_errors * (fit.factor.scale**2 / squares)
    return _log_rest(shares)


def _log_rest(shares: Floats) -> Floats:
    return np.log1p(-np.minimum(shares, 1 - NO_VARIANCE))
