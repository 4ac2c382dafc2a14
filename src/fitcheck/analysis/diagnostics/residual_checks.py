"""Four tests of a fit's residuals, by statsmodels.

It is given orthonormal columns, since on raw ones it silently loses digits or whole features.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.diagnostic import het_breuschpagan, linear_reset
from statsmodels.stats.stattools import jarque_bera

from fitcheck.analysis.advice.curve import square_tests
from fitcheck.analysis.advice.evidence import Evidence
from fitcheck.analysis.diagnostics.check import Check, Finding, undefined
from fitcheck.analysis.diagnostics.neighbours import check_neighbours
from fitcheck.analysis.results.models import SIGNIFICANCE
from fitcheck.arrays import Floats
from fitcheck.model.terms.functions import inverse_of
from fitcheck.notes import listed
from fitcheck.tolerances import NO_OVERLAP, SPANNED

_SMALL_SHARE = 0.01
_SMALL_SKEW, _SMALL_KURTOSIS = 0.5, 1
_MOST_NAMED = 3


@dataclass(frozen=True)
class Checks:
    """Even spread, no missed curve, normal residuals, and independent neighbours."""

    breusch_pagan: Check
    reset: Check
    jarque_bera: Check
    durbin_watson: Check


def check_residuals(evidence: Evidence) -> Checks:
    rows = evidence.drawn
    basis = rows.columns if evidence.sample.is_whole else _orthonormal(rows.columns)
    if not evidence.fit.rss or len(basis) <= basis.shape[1]:
        nothing = undefined("there are no residuals")
        return Checks(nothing, nothing, nothing, nothing)
    result = OLS(_scaled_target(evidence, basis), basis, hasconst=False).fit(method="qr")
    return Checks(
        _spread(evidence, result),
        _curve(evidence, result),
        _shape(evidence, result),
        check_neighbours(evidence, basis, result.resid),
    )


def _scaled_target(evidence: Evidence, basis: Floats) -> Floats:
    """Such that the fitted values are near 1 in size, and their powers keep their digits."""
    target, ones = evidence.drawn.target, evidence.drawn.root_weights
    if evidence.fit.factor.intercept:
        target = target - ones * (ones @ target) / (ones @ ones)
    explained = max(np.linalg.norm(target @ basis), SPANNED * np.linalg.norm(target))
    return np.asarray(target * np.sqrt(len(target)) / (explained or 1))


def _spread(evidence: Evidence, result: Any) -> Check:
    """Koenker's studentised Breusch-Pagan test: n times the R² of the squared residuals."""
    squares, n = result.resid**2, len(result.resid)
    features = result.model.exog / evidence.drawn.root_weights[:, None]
    features = _orthonormal(features - features.mean(axis=0), np.abs(features).max() * np.sqrt(n))
    if squares.std() <= SPANNED * squares.mean() or not features.size:
        return undefined("nothing varies")
    if n <= features.shape[1] + 1:
        return undefined("there are too few rows")
    exog = np.column_stack([np.ones(n), features * np.sqrt(n)])
    statistic, p, _, _ = het_breuschpagan(result.resid / result.resid.std(), exog)
    remedies = ["--se hc3"] if evidence.study.errors.kind == "classical" else []
    remedies += [*_log_target(evidence), "--weights"]
    finding = Finding(
        "The spread of the residuals looks even",
        "The spread of the residuals changes with the features",
        f"Try {listed(remedies, last='or')}.",
    )
    return finding.judged(statistic, p, statistic / n > _SMALL_SHARE, result.df_resid)


def _curve(evidence: Evidence, result: Any) -> Check:
    """Ramsey's RESET misses a curve beside a strong feature, so each square is tested too."""
    reset, curved = _reset(evidence, result), _curved_features(evidence)
    if reset is None:
        return undefined("there are too few rows or distinct fitted values")
    f, p, df = reset
    is_large = f * df / (f * df + result.df_resid - df) > _SMALL_SHARE and p <= SIGNIFICANCE
    found, remedy = "The model misses a curve", "Try log(x) or an interaction a:b."
    if curved:
        found += f" in {listed(curved)}"
        remedy = f"Try {listed((f'poly({name},2)' for name in curved), last='or')}."
    finding = Finding("No curve is left in the residuals", found, remedy)
    return finding.judged(f, p, is_large or bool(curved), result.df_resid, 0 if curved else None)


def _reset(evidence: Evidence, result: Any) -> tuple[float, float, int] | None:
    """F, p and the degrees of freedom, for the square and cube of the fitted values."""
    exog, root_weights = result.model.exog, evidence.drawn.root_weights
    fitted = result.fittedvalues / root_weights
    if evidence.fit.factor.intercept:
        fitted = fitted - fitted.mean()
    if (size := np.abs(fitted).max()) * root_weights.mean() < SPANNED * result.resid.std():
        return None
    powers = np.column_stack([(fitted / size) ** 2, (fitted / size) ** 3]) * root_weights[:, None]
    powers /= np.linalg.norm(powers, axis=0)
    new = _orthonormal(powers - exog @ (exog.T @ powers), 1)
    df = new.shape[1]
    left = result.resid - new @ (result.resid @ new)
    if not 0 < df < result.df_resid:
        return None
    if left @ left < SPANNED**2 * result.ssr:  # the powers explain everything
        return (result.df_resid - df) / df / SPANNED**2, 0.0, df
    is_plain = not evidence.fit.factor.design.weights and evidence.fit.factor.intercept
    if is_plain and df == 2:
        test = linear_reset(result, power=3, use_f=True)
        return float(test.fvalue), float(test.pvalue), df
    # linear_reset knows no weights, and counts a power that adds nothing.
    wider = OLS(result.model.endog, np.column_stack([exog, new]), hasconst=False).fit(method="qr")
    f, p, _ = wider.compare_f_test(result)
    return float(f), float(p), df


def _curved_features(evidence: Evidence) -> list[str]:
    """Those whose square is significant by Bonferroni's rule, and explains enough to matter."""
    tests = square_tests(evidence, alone=True)
    numbers = sum(map(bool, map(evidence.number_of, evidence.fit.terms)))
    ranked = sorted(tests, key=lambda term: tests[term].share, reverse=True)
    curved = [t for t in ranked if tests[t].p * numbers < SIGNIFICANCE / 2]
    return [term.name for term in curved if tests[term].share > _SMALL_SHARE][:_MOST_NAMED]


def _shape(evidence: Evidence, result: Any) -> Check:
    residuals = result.resid
    if residuals.std() <= SPANNED * np.abs(residuals).max():
        return undefined("nothing varies")
    statistic, p, skew, kurtosis = jarque_bera(residuals / residuals.std())
    is_skewed = abs(skew) > max(_SMALL_SKEW, abs(kurtosis - 3) / 10)
    tails = f"have {'heavy' if kurtosis > 3 else 'light'} tails"
    finding = Finding(
        "The residuals look normal",
        f"The residuals {'are skewed' if is_skewed else tails}",
        f"Try {listed(['checking the influential rows', *_log_target(evidence)], last='or')}.",
    )
    is_large = is_skewed or abs(kurtosis - 3) > _SMALL_KURTOSIS
    return finding.judged(statistic, p, is_large, result.df_resid)


def _log_target(evidence: Evidence) -> list[str]:
    """That advice, where it can be taken."""
    target = evidence.fit.factor.design.target
    is_plain = inverse_of(target.expression) is None
    return ["a log target"] if is_plain and evidence.sample.cases.of(target).min() > 0 else []


def _orthonormal(columns: Floats, size: float | None = None) -> Floats:
    """A basis of their span. `size` is the length that the columns would have at most."""
    squares, axes = np.linalg.eigh(columns.T @ columns)
    largest = squares.max(initial=0) if size is None else size**2
    is_real = squares > NO_OVERLAP**2 * largest
    basis: Floats = columns @ (axes[:, is_real] / np.sqrt(squares[is_real]))
    return basis
