"""Four tests of a fit's residuals, by statsmodels, on all rows.

It is given the residuals and a column or two, from which the features have been taken out already
(Frisch, Waugh and Lovell). On the raw columns it would silently lose digits or whole features.
It is imported on use, as that takes longer than most jobs.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import betainc, chdtrc

from fitcheck.analysis.advice.curve import square_tests
from fitcheck.analysis.advice.evidence import Evidence
from fitcheck.analysis.results.models import SIGNIFICANCE, is_significant
from fitcheck.arrays import Floats
from fitcheck.model.fit import fit_model
from fitcheck.model.refit import Additions
from fitcheck.model.terms.expression import inverse_of
from fitcheck.notes import listed
from fitcheck.threads import ordered_map
from fitcheck.tolerances import NO_OVERLAP, NO_VARIANCE, SPANNED

Status = Literal["ok", "slight", "problem", "undefined"]
_FEWEST_SPARE_ROWS = 15
_SMALL_SHARE, _SMALL_CORRELATION = 0.01, 0.1
_SMALL_SKEW, _SMALL_KURTOSIS = 0.5, 1
_MOST_NAMED = 3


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


@dataclass(frozen=True)
class _Finding:
    """The words of one check."""

    fine: str
    found: str
    remedy: str

    def judged(
        self,
        statistic: float,
        p: float,
        is_large: bool,
        df_resid: int,
        decisive: float | None = None,
    ) -> Check:
        """`decisive` is the p to go by, if that is not the one shown."""
        statistic, p = float(statistic), float(p)
        if not is_significant(p if decisive is None else decisive):
            if df_resid < _FEWEST_SPARE_ROWS:
                return Check(statistic, p, "undefined", "Too few rows to tell.")
            return Check(statistic, p, "ok", f"{self.fine}.")
        if not is_large:
            return Check(statistic, p, "slight", f"{self.found}, but too little to matter.")
        return Check(statistic, p, "problem", f"{self.found}. {self.remedy}")


def check_residuals(evidence: Evidence) -> Checks:
    if not evidence.fit.rss:
        nothing = _undefined("there are no residuals")
        return Checks(nothing, nothing, nothing, nothing)
    return Checks(_spread(evidence), _curve(evidence), _shape(evidence), _neighbours(evidence))


def _undefined(reason: str) -> Check:
    return Check(None, None, "undefined", f"Cannot be tested: {reason}.")


def _spread(evidence: Evidence) -> Check:
    """Koenker's studentised Breusch-Pagan test: n times the R² of the squared residuals."""
    fit, frame = evidence.fit, evidence.frame
    squares, n = evidence.residuals.values**2, fit.qr.n
    if frame.weights or not fit.qr.intercept or fit.absorbed:
        terms = [term for term in fit.terms if term not in fit.absorbed]
        fit = fit_model(replace(frame, weights=None), terms)
    if squares.std() <= SPANNED * squares.mean() or not fit.df_model:
        return _undefined("nothing varies")
    if not fit.df_resid:
        return _undefined("there are too few rows")
    squares -= squares.mean()
    explained = fit.to_columns.T @ fit.qr.design.cross(lambda part: squares[None, part])[0]
    share = float(np.square(explained).sum() / (squares @ squares))
    remedies = ["--se hc3"] if evidence.study.errors.kind == "classical" else []
    remedies += [*_log_target(evidence), "--weights"]
    finding = _Finding(
        "The spread of the residuals looks even",
        "The spread of the residuals changes with the features",
        f"Try {listed(remedies, last='or')}.",
    )
    p = float(chdtrc(fit.df_model, n * share))
    return finding.judged(n * share, p, share > _SMALL_SHARE, evidence.fit.df_resid)


def _curve(evidence: Evidence) -> Check:
    """Ramsey's RESET misses a curve beside a strong feature, so each square is tested too."""
    reset, curved = _reset(evidence), _curved_features(evidence)
    if reset is None:
        return _undefined("there are too few rows or distinct fitted values")
    (f, p, df), df_resid = reset, evidence.fit.df_resid
    is_large = f * df / (f * df + df_resid - df) > _SMALL_SHARE and p <= SIGNIFICANCE
    found, remedy = "The model misses a curve", "Try log(x) or an interaction a:b."
    if curved:
        found += f" in {listed(curved)}"
        remedy = f"Try {listed((f'poly({name},2)' for name in curved), last='or')}."
    finding = _Finding("No curve is left in the residuals", found, remedy)
    return finding.judged(f, p, is_large or bool(curved), df_resid, 0 if curved else None)


def _reset(evidence: Evidence) -> tuple[float, float, int] | None:
    """F, p and the degrees of freedom, for the square and cube of the fitted values."""
    fit, frame, residuals = evidence.fit, evidence.frame, evidence.residuals.values
    fitted = (
        frame.of(frame.target) - fit.qr.offset
    ) / fit.qr.scale - residuals / frame.root_weights
    if fit.qr.intercept:
        fitted -= fitted.mean()
    if (size := np.abs(fitted).max()) * frame.root_weights.mean() < SPANNED * residuals.std():
        return None
    fitted /= size

    def powers(part: slice) -> Floats:
        square = np.square(fitted[part])
        return np.multiply([square, square * fitted[part]], frame.root_weights[part])

    products = Additions(fit, *fit.qr.design.cross(powers)).products
    sizes, axes = np.linalg.eigh(products[:-1, :-1])
    is_new = sizes > NO_OVERLAP**2
    if not 0 < (df := int(np.count_nonzero(is_new))) < fit.df_resid:
        return None
    # In orthonormal coordinates, a row for each new direction and one for the rest stand for all.
    explained = products[-1, :-1] @ axes[:, is_new] / np.sqrt(sizes[is_new])
    rest = np.sqrt(max(1 - explained @ explained, 0))
    from statsmodels.regression.linear_model import OLS

    model = OLS(np.r_[explained, rest], np.eye(df + 1, df), hasconst=False)
    model.df_resid = fit.df_resid - df
    if (result := model.fit()).ssr < SPANNED**2:  # the powers explain everything
        return model.df_resid / df / SPANNED**2, 0.0, df
    return float(result.fvalue), float(result.f_pvalue), df


def _curved_features(evidence: Evidence) -> list[str]:
    """Those whose square is significant by Bonferroni's rule, and explains enough to matter."""
    tests = square_tests(evidence, alone=True)
    numbers = sum(map(bool, map(evidence.number_of, evidence.fit.terms)))
    ranked = sorted(tests, key=lambda term: tests[term].share, reverse=True)
    curved = [t for t in ranked if tests[t].p * numbers < SIGNIFICANCE / 2]
    return [term.name for term in curved if tests[term].share > _SMALL_SHARE][:_MOST_NAMED]


def _shape(evidence: Evidence) -> Check:
    from statsmodels.stats.stattools import jarque_bera

    residuals = evidence.residuals.values
    if residuals.std() <= SPANNED * np.abs(residuals).max():
        return _undefined("nothing varies")
    statistic, p, skew, kurtosis = jarque_bera(residuals / residuals.std())
    is_skewed = abs(skew) > max(_SMALL_SKEW, abs(kurtosis - 3) / 10)
    tails = f"have {'heavy' if kurtosis > 3 else 'light'} tails"
    finding = _Finding(
        "The residuals look normal",
        f"The residuals {'are skewed' if is_skewed else tails}",
        f"Try {listed(['checking the influential rows', *_log_target(evidence)], last='or')}.",
    )
    is_large = is_skewed or abs(kurtosis - 3) > _SMALL_KURTOSIS
    return finding.judged(statistic, p, is_large, evidence.fit.df_resid)


def _log_target(evidence: Evidence) -> list[str]:
    """That advice, where it can be taken."""
    target = evidence.frame.target
    is_plain = inverse_of(target.expression) is None
    return ["a log target"] if is_plain and evidence.frame.of(target).min() > 0 else []


def _neighbours(evidence: Evidence) -> Check:
    """Durbin and Watson's test, two-sided."""
    from statsmodels.stats.stattools import durbin_watson

    statistic = float(durbin_watson(evidence.residuals.values[evidence.structure.neighbours]))
    if not evidence.structure.time and evidence.is_sorted_by_target:
        message = "Cannot be tested: the rows are sorted by the target. Give their order in --time."
        return Check(statistic, None, "undefined", message)
    if (below := _chance_below(statistic, evidence)) is None:
        return _undefined("there are too few rows")
    found = f"Neighbouring rows err in {'the same' if below < 0.5 else 'opposite'} ways"
    finding = _Finding("Neighbouring rows look independent", found, _remedy(evidence))
    is_large = abs(1 - statistic / 2) > _SMALL_CORRELATION
    return finding.judged(statistic, 2 * min(below, 1 - below), is_large, evidence.fit.df_resid)


def _chance_below(statistic: float, evidence: Evidence) -> float | None:
    """Their beta approximation, from the exact mean and variance of d = e'Ae / e'e.

    With M = I - QQ', those follow from tr(MA) and tr(MAMA), where A = D'D and D takes differences.
    """
    fit = evidence.fit
    n, df, design = fit.qr.n, fit.df_resid, fit.qr.design.take(evidence.structure.neighbours)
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
    study, target = evidence.study, evidence.frame.target.name
    if study.errors.kind in ("hac", "cluster"):
        return "The chosen errors allow for that."
    if evidence.structure.is_one_series:
        remedy = "a season" if evidence.structure.has_lags else f"a season or lag({target})"
        return f"Try --se hac, or add {remedy}."
    if evidence.structure.time:
        return "Name their groups in --cluster."
    return "Name their groups in --cluster, or for one series give --se hac."
