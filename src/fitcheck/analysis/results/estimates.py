"""Fitting named models with the chosen errors, and testing parts of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from fitcheck import metrics
from fitcheck.analysis.results.models import Change
from fitcheck.analysis.study.study import Study
from fitcheck.arrays import Floats
from fitcheck.model.covariance import Covariance, Test, f_p_value
from fitcheck.model.fit import Fit, fits_of
from fitcheck.model.sandwich import covariances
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
        qr = self.fit.qr
        r2 = self.r2 - gain / qr.tss
        return metrics.adjusted_r2(r2, qr.n, self.fit.df_model - df, qr.intercept)

    def along(self, directions: Floats) -> Change:
        return self._change(self.fit.gain(directions), directions.shape[1], lambda: directions)

    def beyond(self, inner: Fit) -> Change:
        """Against a model that lies inside this one."""
        df = self.fit.rank - inner.rank
        gain = max(inner.rss - self.fit.rss, 0.0) if df else 0.0
        return self._change(gain, df, lambda: self.fit.directions_beyond(inner))

    def overall(self) -> Change:
        return self.beyond(Fit(self.fit.triangle, 0))

    def _change(self, gain: float, df: int, directions: Callable[[], Floats]) -> Change:
        fit = self.fit
        after, before = self.adjusted(), self.adjusted(gain, df)
        delta_adj_r2 = None if after is None or before is None else after - before
        f = metrics.f_statistic(gain, df, fit.rss, fit.df_resid)
        if f is None or self.covariance.is_classical:
            test = Test(f, f_p_value(f, df, fit.df_resid))
        else:
            test = self.covariance.test(fit.effects, directions())
        return Change(df, gain / fit.qr.tss, delta_adj_r2, f, *test)


def estimates_of(study: Study, models: Mapping[str, Sequence[Term]]) -> list[Estimate]:
    fits = fits_of(study.qr, list(models.values()))
    found = covariances(fits, study.errors, study.structure)
    return list(map(Estimate, models, models.values(), fits, found))
