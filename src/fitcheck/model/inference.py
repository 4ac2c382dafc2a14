"""Distributions: the p of an F test, and an interval for R²."""

from scipy.special import betainc, fdtrc

_TAIL = 0.025
_HALVINGS = 40


def f_p_value(f: float | None, df: int, df_resid: int) -> float | None:
    return None if f is None else float(fdtrc(df, df_resid, f))


def r2_interval(r2: float, df_model: int, df_resid: int) -> tuple[float, float]:
    """The population R² values that a two-sided test at 5% does not reject."""
    return _solve(r2, df_model, df_resid, 1 - _TAIL), _solve(r2, df_model, df_resid, _TAIL)


def _solve(r2: float, df_model: int, df_resid: int, chance: float) -> float:
    low, high = 0.0, 1.0
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        if _chance_below(r2, middle, df_model, df_resid) > chance:
            low = middle
        else:
            high = middle
    return low


def _chance_below(r2: float, population: float, df_model: int, df_resid: int) -> float:
    """P(sample R² ≤ r2) when the features are random too.

    The explained sum of squares is taken as a scaled χ² with the right mean and variance.
    """
    odds, df_total = population / (1 - population), df_model + df_resid
    mean = df_model + odds * df_total
    scale = (df_model + odds * df_total * (2 + odds)) / mean
    return float(betainc(mean / scale / 2, df_resid / 2, r2 / (r2 + scale * (1 - r2))))
