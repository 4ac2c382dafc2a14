"""What is reported of a fitted model and its features, and the tests behind that."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from fitcheck import metrics
from fitcheck.analysis.results.result import NOT_IN_JSON
from fitcheck.analysis.study.study import Study
from fitcheck.arrays import Floats
from fitcheck.model import qr
from fitcheck.model.coefficients import Coefficient as Coefficient
from fitcheck.model.covariance import Covariance, covariances, f_test
from fitcheck.model.fit import Fit, fit_of, fits_of
from fitcheck.model.terms.lists import as_typed as as_typed
from fitcheck.model.terms.term import Monomial, Term
from fitcheck.tolerances import SAME_FIGURE

Verdict = Literal["flagged", "weak", "helps", "fragile", "redundant", "contained", "undefined"]
INTERCEPT = qr.INTERCEPT.name
SIGNIFICANCE = 0.05
NOTICEABLE = 0.01
"""As a share of the squared errors."""
STARS = {"*": SIGNIFICANCE, "**": 0.01, "***": 0.001}


@dataclass(frozen=True)
class Retry:
    """A whole run of one model, with its options as Python keywords."""

    target: str
    features: tuple[str, ...]
    options: Mapping[str, Any] = field(hash=False)


@dataclass(frozen=True)
class Doubt:
    """A reason not to act on a verdict, and the run that settles it, if any would."""

    code: str
    message: str
    try_: Retry | None = None


@dataclass(frozen=True)
class Effect:
    """A feature, against its own model without it.

    `f` is the partial F, which decides the flag, and `wald_f` the one behind `p`. `related` names
    what a redundant feature repeats, or the term that a contained one is in.
    """

    feature: str
    df: int
    delta_r2: float | None
    delta_adj_r2: float | None
    f: float | None
    wald_f: float | None
    p: float | None
    verdict: Verdict
    related: tuple[str, ...] = ()
    covered_by: str | None = None
    doubts: tuple[Doubt, ...] = ()

    @property
    def should_go(self) -> bool:
        return self.verdict == "flagged" and not self.doubts

    @property
    def is_kept(self) -> bool:
        return any(doubt.code == "kept" for doubt in self.doubts)


@dataclass(frozen=True)
class JointTest:
    """The flagged features of a model, all dropped at once."""

    df: int
    f: float | None
    wald_f: float | None
    p: float | None
    adj_r2_without: float | None
    drop_together: bool


@dataclass(frozen=True, kw_only=True)
class Model:
    """One fitted model. A figure that is undefined is None."""

    name: str
    features: tuple[str, ...]
    df_model: int
    df_resid: int
    r2: float
    adj_r2: float | None
    r2_low: float | None = None
    r2_high: float | None = None
    rss: float
    rmse: float
    sigma: float | None
    aic: float | None
    bic: float | None
    f: float | None
    p: float | None
    flagged: tuple[str, ...] = ()
    flagged_together: JointTest | None = None
    effects: tuple[Effect, ...] = ()
    cv_r2: float | None = None
    cp: float | None = None
    wald_f: float | None = None
    aicc: float | None = None
    aicc_weight: float | None = None
    test_r2: float | None = None
    test_rmse: float | None = None
    test_mae: float | None = None
    within_r2: float | None = None
    coefficients: tuple[Coefficient, ...] = ()
    fixed_effects: tuple[str, ...] = field(default=(), metadata=NOT_IN_JSON, repr=False)
    """The features of many labels, which a table sums up in a line."""


@dataclass(frozen=True)
class Step:
    """What a model gains over a smaller one inside it."""

    df: int
    delta_r2: float
    delta_adj_r2: float | None
    f: float | None
    wald_f: float | None
    p: float | None


def lowers_adjusted_r2(f: float | None) -> bool:
    """Terms lower adjusted R² exactly when their partial F is below 1."""
    return f is not None and f < 1 - SAME_FIGURE


def is_significant(p: float | None) -> bool:
    return p is not None and p <= SIGNIFICANCE


def stars(p: float | None) -> str:
    return max((mark for mark, level in STARS.items() if p is not None and p < level), default="")


@dataclass(frozen=True)
class Estimate:
    """`terms` are in the user's order."""

    name: str
    terms: Sequence[Term]
    fit: Fit
    covariance: Covariance

    @cached_property
    def span(self) -> frozenset[Monomial]:
        return frozenset().union(*(term.monomials for term in self.terms))

    @cached_property
    def r2(self) -> float:
        fit = self.fit
        return max(metrics.r2(fit.rss, fit.qr.tss), 0.0) if fit.df_model else 0.0

    def adjusted(self, gain: float = 0, df: int = 0) -> float | None:
        """Adjusted R², or what it would be without this gain and these degrees of freedom."""
        qr = self.fit.qr.plain
        r2 = self.r2 - gain / qr.tss
        return metrics.adjusted_r2(r2, qr.n, self.fit.df_model - df, qr.intercept)

    @cached_property
    def within_r2(self) -> float | None:
        fit = self.fit
        before = fit_of(fit.qr, fit.fixed_effects).rss if fit.fixed_effects else 0
        return max(metrics.r2(fit.rss, before), 0.0) if before else None

    def without(self, terms: Collection[Term]) -> Step:
        """Against this model less these terms."""
        if any(term in self.fit.absorbed for term in terms):
            return self.beyond(self.fit.without(terms))
        directions = self.fit.directions(terms)
        return self._change(self.fit.gain(directions), directions.shape[1], lambda: directions)

    def beyond(self, inner: Fit) -> Step:
        """Against a model that lies inside this one."""
        df = self.fit.parameters - inner.parameters
        gain = max(inner.rss - self.fit.rss, 0.0) if df else 0.0
        if inner.qr is not self.fit.qr:  # absorbed labels allow only the classical test
            return self._change(gain, df, None)
        return self._change(gain, df, lambda: self.fit.directions_beyond(inner))

    def overall(self) -> Step:
        fit = self.fit
        return self.beyond(fit_of(fit.qr, []) if fit.absorbed else Fit(fit.triangle, 0))

    def _change(self, gain: float, df: int, directions: Callable[[], Floats] | None) -> Step:
        fit = self.fit
        after, before = self.adjusted(), self.adjusted(gain, df)
        delta_adj_r2 = None if after is None or before is None else after - before
        test = f_test(gain, df, fit.rss, fit.df_resid)
        f = test.f
        if f is not None and directions and not self.covariance.is_classical:
            test = self.covariance.test(fit.effects, directions())
        return Step(df, gain / fit.qr.tss, delta_adj_r2, f, *test)


def estimates_of(study: Study, models: Mapping[str, Sequence[Term]]) -> list[Estimate]:
    fits = fits_of(study.qr, list(models.values()))
    found = covariances(fits, study.errors, study.structure)
    return list(map(Estimate, models, models.values(), fits, found))
