"""Four tests of a fit's residuals, on all rows.

Two are fits of our own: on the raw columns, statsmodels would silently lose digits or whole
features. It does the other two, and is imported on use, as that takes longer than most jobs.
"""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

import numpy as np
from scipy.special import betainc, chdtrc

from fitcheck import metrics
from fitcheck.analysis.advice.candidates import clock_of, operand
from fitcheck.analysis.advice.errors import alike_groups
from fitcheck.analysis.advice.evidence import Evidence
from fitcheck.analysis.advice.time_order import IN_FILE_ORDER
from fitcheck.analysis.results.models import is_significant
from fitcheck.arrays import Floats
from fitcheck.model.covariance import f_test
from fitcheck.model.fit import fit_model
from fitcheck.model.frame import Frame
from fitcheck.model.terms.expression import Expression, inverse_of
from fitcheck.model.terms.term import Variable, term_of, variable_of
from fitcheck.notes import listed
from fitcheck.reading.column import Column
from fitcheck.threads import ordered_map
from fitcheck.tolerances import EPSILON, NO_VARIANCE, SPANNED

Status = Literal["ok", "slight", "problem", "undefined"]
_FEWEST_SPARE_ROWS = 15
_SMALL_SHARE, _SMALL_CORRELATION = 0.01, 0.1
_SMALL_SKEW, _SMALL_KURTOSIS = 0.5, 1


@dataclass(frozen=True)
class Check:
    """It is 'slight' if significant, but too small to matter."""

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


def check_residuals(evidence: Evidence, additions: Sequence[str]) -> Checks:
    """`additions` are the terms that the model was found to lack."""
    if not evidence.fit.rss:
        nothing = _undefined("there are no residuals")
        return Checks(nothing, nothing, nothing, nothing)

    @cache
    def in_logs() -> Evidence | None:
        target = evidence.frame.target
        retry = evidence.retry(target=f"log({operand(target)})")
        return None if inverse_of(target.expression) else evidence.run(retry)

    def with_remedy(test: Callable[[Evidence], Check], *remedies: str) -> Check:
        """A log target is offered only if it passes the same test."""
        if (check := test(evidence)).status != "problem":
            return check
        if (logs := in_logs()) and logs.fit.rss and test(logs).status in ("ok", "slight"):
            remedies += (f"The target {logs.frame.target.name} passes.",)
        return replace(check, message=" ".join([check.message, *remedies]))

    is_robust = evidence.study.errors.kind != "classical"
    errors = "The chosen errors allow for that." if is_robust else "--se hc3 allows for that."
    lacks = [f"It lacks {listed(additions)}."] if additions else []
    return Checks(
        with_remedy(_spread, errors),
        with_remedy(_curve, *lacks),
        with_remedy(_shape),
        _neighbours(evidence),
    )


def _undefined(reason: str) -> Check:
    return Check(None, None, "undefined", f"Cannot be tested: {reason}.")


def _judged(
    evidence: Evidence, statistic: float, p: float, is_large: bool, fine: str, found: str
) -> Check:
    statistic, p = float(statistic), float(p)
    if not is_significant(p):
        if evidence.fit.df_resid < _FEWEST_SPARE_ROWS:
            return Check(statistic, p, "undefined", "Too few rows to tell.")
        return Check(statistic, p, "ok", f"{fine}.")
    if not is_large:
        return Check(statistic, p, "slight", f"{found}, but too little to matter.")
    return Check(statistic, p, "problem", f"{found}.")


def _spread(evidence: Evidence) -> Check:
    """Koenker's studentised Breusch-Pagan test: n times the R² of the squared residuals."""
    squares = evidence.residuals.values**2
    if squares.std() <= SPANNED * squares.mean():
        return _undefined("nothing varies")
    frame, variable = _with_column(evidence.frame, squares)
    terms = [term for term in evidence.fit.terms if term not in evidence.fit.absorbed]
    fit = fit_model(replace(frame, target=variable, weights=None), terms)
    if not fit.df_model or not fit.df_resid:
        return _undefined("there are too few rows" if fit.df_model else "nothing varies")
    share = max(metrics.r2(fit.rss, fit.qr.tss), 0)
    statistic, spread = fit.qr.n * share, "The spread of the residuals"
    p, is_large = float(chdtrc(fit.df_model, statistic)), share > _SMALL_SHARE
    words = f"{spread} looks even", f"{spread} changes with the features"
    return _judged(evidence, statistic, p, is_large, *words)


def _curve(evidence: Evidence) -> Check:
    """Ramsey's RESET: the square and cube of the fitted values, as further features."""
    fit, frame, residuals = evidence.fit, evidence.frame, evidence.residuals.values
    errors = residuals / frame.root_weights
    fitted = (frame.of(frame.target) - fit.qr.offset) / fit.qr.scale - errors
    fitted -= fitted.mean() * fit.qr.intercept
    frame, variable = _with_column(frame, fitted / (np.abs(fitted).max() or 1))
    powers = term_of("", [(variable, (2, 3))])
    wider = fit_model(frame, [*fit.terms, powers], fit.qr.plain.intercept)
    df, gain = fit.df_resid - wider.df_resid, max(fit.rss - wider.rss, 0)
    f, p = f_test(gain, df, max(wider.rss, EPSILON * fit.rss), wider.df_resid)
    if f is None or np.abs(fitted).max() < SPANNED * errors.std():
        return _undefined("there are too few rows or distinct fitted values")
    is_large = gain > _SMALL_SHARE * fit.rss
    words = "No curve runs along the fitted values", "The model misses a curve"
    return _judged(evidence, f, p or 0, is_large, *words)


def _with_column(frame: Frame, values: Floats) -> tuple[Frame, Variable]:
    """A further variable, from its values on the fitted rows."""
    variable = variable_of(Expression("made"))
    whole = np.zeros(len(frame.columns[frame.target].values))
    whole[frame.rows] = values
    return frame.with_columns({variable: Column("", "number", whole)}), variable


def _shape(evidence: Evidence) -> Check:
    from statsmodels.stats.stattools import jarque_bera

    residuals = evidence.residuals.values
    if residuals.std() <= SPANNED * np.abs(residuals).max():
        return _undefined("nothing varies")
    statistic, p, skew, kurtosis = jarque_bera(residuals / residuals.std())
    is_skewed = abs(skew) > max(_SMALL_SKEW, abs(kurtosis - 3) / 10)
    tails = f"have {'heavy' if kurtosis > 3 else 'light'} tails"
    found = f"The residuals {'are skewed' if is_skewed else tails}"
    is_large = is_skewed or abs(kurtosis - 3) > _SMALL_KURTOSIS
    return _judged(evidence, statistic, p, is_large, "The residuals look normal", found)


def _neighbours(evidence: Evidence) -> Check:
    """Durbin and Watson's test, two-sided."""
    from statsmodels.stats.stattools import durbin_watson

    structure = evidence.study.structure
    statistic = float(durbin_watson(evidence.residuals.values[structure.neighbours]))
    if not structure.time and evidence.is_sorted_by_target:
        return replace(_undefined("the rows are sorted by the target"), statistic=statistic)
    if evidence.fit.absorbed:
        return replace(_undefined("absorbed labels tie the residuals"), statistic=statistic)
    if (below := _chance_below(statistic, evidence)) is None:
        return _undefined("there are too few rows")
    found = f"Neighbouring rows err in {'the same' if below < 0.5 else 'opposite'} ways"
    is_in_order = structure.is_in_order or evidence.study.errors.kind == "hac"
    least = _SMALL_CORRELATION if is_in_order else IN_FILE_ORDER
    p, fine = 2 * min(below, 1 - below), "Neighbouring rows look independent"
    check = _judged(evidence, statistic, p, abs(1 - statistic / 2) > least, fine, found)
    remedy = _remedy(evidence) if check.status == "problem" else ""
    return replace(check, message=check.message + remedy)


def _chance_below(statistic: float, evidence: Evidence) -> float | None:
    """Their beta approximation, from the exact mean and variance of d = e'Ae / e'e.

    With M = I - QQ', those follow from tr(MA) and tr(MAMA), where A = D'D and D takes differences.
    """
    fit = evidence.fit
    n, df, design = fit.qr.n, fit.df_resid, fit.qr.design.take(evidence.study.structure.neighbours)
    if df < 2:
        return None

    def sums(part: slice) -> tuple[Floats, float]:
        """Q'AQ and the squares of AQ, for these rows. A row at either end is its own neighbour."""
        around = np.arange(part.start - 1, min(part.stop, n) + 1).clip(0, n - 1)
        differences = np.diff(design.take(around).times(fit.to_columns))
        return differences[:, 1:] @ differences[:, 1:].T, np.square(np.diff(differences)).sum()

    qaq, aq_squares = map(sum, zip(*ordered_map(sums, design.slices(2 * fit.rank)), strict=True))
    trace = 2 * (n - 1) - np.trace(qaq)
    trace_of_square = 2 * (3 * n - 4) - 2 * aq_squares + np.vdot(qaq, qaq)
    mean = trace / df
    variance = 2 * (trace_of_square - trace * mean) / (df * (df + 2))
    if variance < NO_VARIANCE:
        return None
    total = mean * (4 - mean) / variance - 1
    return float(betainc(total * mean / 4, total * (1 - mean / 4), min(statistic / 4, 1)))


def _remedy(evidence: Evidence) -> str:
    study = evidence.study
    if study.errors.kind in ("hac", "cluster"):
        return " The chosen errors allow for that."
    if not study.structure.is_one_series and (groups := alike_groups(evidence)):
        return f" --cluster {shlex.quote(next(iter(groups)))} allows for that."
    if study.structure.times_repeat or (clock_of(study) and not study.structure.time):
        return ""
    return " --se hac allows for that."
