"""R² and its kin, from plain numbers. A figure that is undefined is None.

n counts rows, k counts coefficients (the intercept too), and df_resid is n - k.
"""

import math
from collections.abc import Sequence


def r2(rss: float, tss: float) -> float:
    """The share of the total sum of squares that is explained."""
    return 1 - rss / tss


def adjusted_r2(r2: float, n: int, predictors: int, intercept: bool = True) -> float | None:
    """R², charged for each degree of freedom spent."""
    df_total = n - intercept
    df_resid = df_total - predictors
    return 1 - (1 - r2) * df_total / df_resid if df_resid > 0 else None


def f_statistic(gain: float, df: int, rss: float, df_resid: int) -> float | None:
    """F for df coefficients that lowered the residual sum of squares by `gain`, to `rss`."""
    return (gain / df) / (rss / df_resid) if min(df, rss, df_resid) > 0 else None


def rmse(rss: float, n: int) -> float:
    """The root of the mean squared error."""
    return math.sqrt(rss / n)


def sigma(rss: float, df_resid: int) -> float | None:
    """The residual standard error."""
    return math.sqrt(rss / df_resid) if df_resid > 0 else None


def aic(rss: float, n: int, k: int, log_weights: float = 0) -> float | None:
    """Akaike's information criterion."""
    return _penalised_deviance(rss, n, k, log_weights, penalty=2)


def aicc(rss: float, n: int, k: int, log_weights: float = 0) -> float | None:
    """AIC with Hurvich and Tsai's correction for few rows, which counts the variance too."""
    plain, parameters = aic(rss, n, k, log_weights), k + 1
    if plain is None or n <= parameters + 1:
        return None
    return plain + 2 * parameters * (parameters + 1) / (n - parameters - 1)


def akaike_weights(criteria: Sequence[float | None]) -> list[float | None]:
    """The relative likelihood of each model, as shares that add up to 1."""
    lowest = min((value for value in criteria if value is not None), default=0)
    odds = [None if value is None else math.exp((lowest - value) / 2) for value in criteria]
    total = sum(filter(None, odds))
    return [None if value is None else value / total for value in odds]


def bic(rss: float, n: int, k: int, log_weights: float = 0) -> float | None:
    """Schwarz's Bayesian information criterion."""
    return _penalised_deviance(rss, n, k, log_weights, penalty=math.log(n))


def mallows_cp(rss: float, n: int, k: int, full_variance: float) -> float:
    """Mallows' Cp, given the residual variance of the model with every feature."""
    return rss / full_variance - n + 2 * k


def _penalised_deviance(
    rss: float, n: int, k: int, log_weights: float, penalty: float
) -> float | None:
    if rss <= 0 or n <= k:
        return None
    return n * (math.log(2 * math.pi * rss / n) + 1) - log_weights + penalty * k
