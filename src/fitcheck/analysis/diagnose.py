"""Can I trust this one model?"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Unpack

import numpy as np
from scipy.special import stdtrit
from statsmodels.stats.sandwich_covariance import S_white_simple

from fitcheck.analysis.advice import cover_notes, model_notes
from fitcheck.analysis.comparison import Fitted, setting_of
from fitcheck.analysis.full_fit import FullFit, full_fit
from fitcheck.analysis.influence import InfluentialRow, Sample, influential_rows, sample_rows
from fitcheck.analysis.models import SIGNIFICANCE, Model, fit_models
from fitcheck.analysis.options import FitOptions
from fitcheck.analysis.residual_checks import Checks, check_residuals
from fitcheck.analysis.result import NOT_IN_JSON, plain
from fitcheck.analysis.study import open_study
from fitcheck.arrays import Floats
from fitcheck.errors import FitcheckError
from fitcheck.model.coefficients import column_names
from fitcheck.model.fit import fit_of
from fitcheck.model.inference import f_p_value
from fitcheck.model.overlap import partial_correlations, variance_inflation
from fitcheck.model.parsing import Features
from fitcheck.model.shares import r2_shares
from fitcheck.model.terms import Term
from fitcheck.model.validation import FULL_LEVERAGE
from fitcheck.notes import Note, counted, listed
from fitcheck.reading.sources.opening import Data

_INFLATED = 2
_CLOSE = 0.3
_MOST_NAMED = 3
_DOMINANT_COOKS = 1
_UNTOUCHED = 1e-7


@dataclass(frozen=True)
class Coefficient:
    """An estimate in the user's units, with its 95% interval."""

    term: str
    estimate: float
    se: float | None = None
    t: float | None = None
    p: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Diagnosis(Fitted):
    """One model in full. `overlaps` names, for each feature, those that inflate its variance."""

    robust: bool
    model: Model
    coefficients: tuple[Coefficient, ...]
    checks: Checks
    vif: Mapping[str, float | None]
    overlaps: Mapping[str, tuple[str, ...]]
    shares: Mapping[str, float]
    influential: tuple[InfluentialRow, ...]
    notes: tuple[Note, ...]
    sample: Sample = field(metadata=NOT_IN_JSON, repr=False, compare=False)
    _full: FullFit = field(metadata=NOT_IN_JSON, repr=False, compare=False)

    @cached_property
    def fit(self) -> Any:
        """The statsmodels result, in the user's units."""
        return self._full.in_user_units()

    def records(self) -> list[dict[str, Any]]:
        return [plain(coefficient) for coefficient in self.coefficients]


def diagnose(
    data: Data,
    target: str,
    features: Features,
    *,
    robust: bool = False,
    **options: Unpack[FitOptions],
) -> Diagnosis:
    """Fit one model in full, and test its assumptions. `robust` gives HC3 standard errors."""
    with open_study(data, target, [(None, features)], options, keep_rows=True) as study:
        (model,), (terms,) = fit_models(study, study.models), study.models.values()
        fit = fit_of(study.factor, terms)
        if not fit.rank:
            raise FitcheckError("Every feature is 0 on every row.", "Choose features that vary.")
        full = full_fit(study, fit, robust)
        vif = variance_inflation(fit, full.basis, full.to_literal)
        shares, orders = r2_shares(fit, study.seed)
        influential = influential_rows(full)
        advice = [*cover_notes([model]), *model_notes(study, [model])]
        return Diagnosis(
            **setting_of(study),
            robust=robust,
            model=model,
            coefficients=_coefficients(full),
            checks=check_residuals(full),
            vif={term.name: vif.get(term) for term in terms},
            overlaps=_overlaps(full, terms, vif),
            shares={term.name: shares.get(term, 0.0) for term in terms},
            influential=influential,
            notes=(*advice, *_own_notes(full, influential, orders), *study.notes),
            sample=sample_rows(study, full, sorted(terms, key=lambda t: -shares.get(t, 0))),
            _full=full,
        )


def _coefficients(full: FullFit) -> tuple[Coefficient, ...]:
    fit, names = full.fit, column_names(full.fit.triangle)
    estimates = full.estimates.tolist()
    if not fit.rss:
        return tuple(map(Coefficient, names, estimates))
    errors = _standard_errors(full)
    reach = float(stdtrit(fit.df_resid, 1 - SIGNIFICANCE / 2))
    return tuple(
        Coefficient(
            name,
            b,
            se,
            b / se,
            f_p_value((b / se) ** 2, 1, fit.df_resid),
            b - reach * se,
            b + reach * se,
        )
        if se
        else Coefficient(name, b)
        for name, b, se in zip(names, estimates, errors.tolist(), strict=True)
    )


def _standard_errors(full: FullFit) -> Floats:
    """0 where undefined: under HC3, for a coefficient that rests on a row of leverage 1."""
    sizes = np.abs(full.to_literal).max(axis=1)
    rows = full.to_literal / sizes[:, None]
    covariance = full.result.cov_params()
    if full.robust:  # statsmodels' cov_HC3 is NaN throughout if any row has leverage 1
        pinned = full.leverage >= FULL_LEVERAGE
        errors = full.result.resid / np.where(pinned, np.inf, 1 - full.leverage)
        covariance = sum(
            S_white_simple(full.columns[at] * errors[at, None]) for at in full.slices()
        )
        sizes *= np.abs(rows @ full.columns[pinned].T).max(axis=1, initial=0) < _UNTOUCHED
    variances = np.abs((rows @ covariance * rows).sum(axis=1))
    return np.asarray(np.sqrt(variances) * sizes * full.fit.triangle.factor.scale)


def _overlaps(
    full: FullFit, terms: tuple[Term, ...], vif: Mapping[Term, float]
) -> dict[str, tuple[str, ...]]:
    correlations = partial_correlations(full.fit, full.to_literal)
    overlaps = {}
    for term in terms:
        if term not in vif:
            close = full.fit.covered_by(term)
        elif vif[term] ** (1 / len(full.fit.columns[term])) >= _INFLATED:
            own = correlations[term]
            ranked = sorted(own, key=own.__getitem__, reverse=True)[:_MOST_NAMED]
            close = [other for other in ranked if own[other] >= _CLOSE] or ranked[:1]
        else:
            close = []
        overlaps[term.name] = tuple(other.name for other in close)
    return overlaps


def _own_notes(
    full: FullFit, influential: tuple[InfluentialRow, ...], orders: int | None
) -> Iterator[Note]:
    if lines := [str(row.line) for row in influential if (row.cooks_d or 0) > _DOMINANT_COOKS]:
        yield Note(
            "dominant_row",
            f"The fit leans heavily on line {listed(lines)} (Cook's distance above "
            f"{_DOMINANT_COOKS}). Check for a mistake there.",
        )
    if full.fit.rss and len(pinned := full.lines[full.leverage >= FULL_LEVERAGE]):
        lost = "its influence and some robust errors are" if full.robust else "its influence is"
        yield Note(
            "leverage_one",
            f"The model passes through {counted(len(pinned), 'row')} of leverage 1 (line "
            f"{listed(map(str, pinned))}), as it does for a label seen once, so {lost} undefined.",
        )
    if any(row.cooks_d is not None and row.studentized is None for row in influential):
        message = "A studentized residual is undefined where the other rows fit perfectly."
        yield Note("studentized_undefined", message)
    if orders:
        yield Note("shares_sampled", f"Shares of R² are estimated from {orders:,} random orders.")
