"""A fitted model with its errors, and tests of any part of it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from fitcheck import metrics
from fitcheck.analysis.results.models import (
    Step,
)
from fitcheck.analysis.study.study import Study
from fitcheck.arrays import Floats
from fitcheck.model.covariance import Covariance, Test, covariances, f_p_value
from fitcheck.model.fit import Fit, fit_of, fits_of
from fitcheck.model.terms.term import Monomial, Term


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
        f = metrics.f_statistic(gain, df, fit.rss, fit.df_resid)
        if f is None or directions is None or self.covariance.is_classical:
            test = Test(f, f_p_value(f, df, fit.df_resid))
        else:
            test = self.covariance.test(fit.effects, directions())
        return Step(df, gain / fit.qr.tss, delta_adj_r2, f, *test)


def estimates_of(study: Study, models: Mapping[str, Sequence[Term]]) -> list[Estimate]:
    fits = fits_of(study.qr, list(models.values()))
    found = covariances(fits, study.errors, study.structure)
    return list(map(Estimate, models, models.values(), fits, found))
