"""Fitting named models with the chosen errors: their figures, and the verdict on each feature."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from fitcheck import metrics
from fitcheck.analysis.advice.doubts import with_doubts
from fitcheck.analysis.advice.evidence import Evidence
from fitcheck.analysis.results.models import (
    Change,
    Effect,
    JointTest,
    Model,
    Verdict,
    is_significant,
    lowers_adjusted_r2,
)
from fitcheck.analysis.results.validation import Validation
from fitcheck.analysis.study.study import Study
from fitcheck.arrays import Floats
from fitcheck.model.covariance import Covariance, Test, covariances, f_p_value
from fitcheck.model.fit import Fit, fit_of, fits_of, residuals_of
from fitcheck.model.interval import Jackknife
from fitcheck.model.terms.term import Monomial, Term

MOST_FEATURES_IN_DETAIL = 100
_TWIN = 0.7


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

    def without(self, terms: Collection[Term]) -> Change:
        """Against this model less these terms."""
        if any(term in self.fit.absorbed for term in terms):
            return self.beyond(self.fit.without(terms))
        directions = self.fit.directions(terms)
        return self._change(self.fit.gain(directions), directions.shape[1], lambda: directions)

    def beyond(self, inner: Fit) -> Change:
        """Against a model that lies inside this one."""
        df = self.fit.parameters - inner.parameters
        gain = max(inner.rss - self.fit.rss, 0.0) if df else 0.0
        if inner.qr is not self.fit.qr:  # absorbed labels allow only the classical test
            return self._change(gain, df, None)
        return self._change(gain, df, lambda: self.fit.directions_beyond(inner))

    def overall(self) -> Change:
        fit = self.fit
        return self.beyond(fit_of(fit.qr, []) if fit.absorbed else Fit(fit.triangle, 0))

    def _change(self, gain: float, df: int, directions: Callable[[], Floats] | None) -> Change:
        fit = self.fit
        after, before = self.adjusted(), self.adjusted(gain, df)
        delta_adj_r2 = None if after is None or before is None else after - before
        f = metrics.f_statistic(gain, df, fit.rss, fit.df_resid)
        if f is None or directions is None or self.covariance.is_classical:
            test = Test(f, f_p_value(f, df, fit.df_resid))
        else:
            test = self.covariance.test(fit.effects, directions())
        return Change(df, gain / fit.qr.tss, delta_adj_r2, f, *test)


def estimates_of(study: Study, models: Mapping[str, Sequence[Term]]) -> list[Estimate]:
    fits = fits_of(study.qr, list(models.values()))
    found = covariances(fits, study.errors, study.structure)
    return list(map(Estimate, models, models.values(), fits, found))


def figures_of(estimates: Sequence[Estimate], validation: Validation) -> tuple[Model, ...]:
    """The models without their effects and intervals, which cost far more."""
    models = [_figures(*pair) for pair in zip(estimates, validation.figures, strict=True)]
    weights = metrics.akaike_weights([model.aicc for model in models])
    return tuple(replace(m, aicc_weight=weight) for m, weight in zip(models, weights, strict=True))


def in_detail(
    study: Study,
    estimates: Sequence[Estimate],
    models: Sequence[Model],
    names: Collection[str] | None = None,
) -> tuple[Model, ...]:
    """Add effects, doubts and intervals to the models of these names, or to all."""
    chosen = [each for each in estimates if names is None or each.name in names]
    residuals = residuals_of([each.fit for each in chosen])
    jackknife = Jackknife(study.structure, study.errors, study.qr.intercept)
    found = {model.name: model for model in models}
    for estimate, own in zip(chosen, residuals, strict=True):
        evidence = Evidence(study, estimate.fit, own)
        found[estimate.name] = _detailed(found[estimate.name], estimate, evidence, jackknife)
    return tuple(found.values())


def worth_detail(models: Sequence[Model], best: str | None) -> set[str]:
    """In a long series of models, details would take the square of its length."""
    is_short = max(len(model.features) for model in models) <= MOST_FEATURES_IN_DETAIL
    return {model.name for model in models if is_short or model.name == best}


def _figures(estimate: Estimate, validated: dict[str, Any]) -> Model:
    fit, overall = estimate.fit, estimate.overall()
    likelihood = (fit.rss, fit.qr.n, fit.parameters, fit.qr.log_weights)
    return Model(
        name=estimate.name,
        features=tuple([term.name for term in estimate.terms]),
        df_model=fit.df_model,
        df_resid=fit.df_resid,
        r2=estimate.r2,
        adj_r2=estimate.adjusted(),
        within_r2=estimate.within_r2,
        fixed_effects=tuple(term.name for term in fit.fixed_effects),
        r2_low=None,
        r2_high=None,
        rss=fit.rss,
        rmse=metrics.rmse(fit.rss, fit.qr.n),
        sigma=metrics.sigma(fit.rss, fit.df_resid),
        aic=metrics.aic(*likelihood),
        aicc=metrics.aicc(*likelihood),
        bic=metrics.bic(*likelihood),
        f=overall.f,
        wald_f=overall.wald_f,
        p=overall.p,
        flagged=(),
        flagged_together=None,
        effects=(),
        **validated,
    )


def _detailed(model: Model, estimate: Estimate, evidence: Evidence, jackknife: Jackknife) -> Model:
    effects = {term: _effect(estimate, term) for term in estimate.terms}
    flagged = [term for term, effect in effects.items() if effect.verdict == "flagged"]
    low = high = None
    if model.f is not None and model.adj_r2 is not None:
        low, high = jackknife.interval(estimate.fit, model.adj_r2, evidence.residuals)
    return replace(
        model,
        r2_low=low,
        r2_high=high,
        flagged=tuple(term.name for term in flagged),
        flagged_together=_joint_test(estimate, flagged) if len(flagged) > 1 else None,
        effects=with_doubts(effects, evidence),
    )


def _effect(estimate: Estimate, term: Term) -> Effect:
    fit = estimate.fit
    if whole := fit.wholes.get(term):
        df = fit_of(fit.qr, [term]).df_model if whole in fit.absorbed else len(fit.columns[term])
        if df:
            return Effect(term.name, df, None, None, None, None, None, "contained", (whole.name,))
    change = estimate.without([term])
    verdict = _verdict(change)
    related = tuple(other.name for other in fit.repeats(term)) if verdict == "redundant" else ()
    closest = fit.closest(term) if verdict == "flagged" else None
    twin = closest[0].name if closest and closest[1] >= _TWIN else None
    return Effect(term.name, **vars(change), verdict=verdict, related=related, covered_by=twin)


def _verdict(change: Change) -> Verdict:
    if not change.df:
        return "redundant"
    if lowers_adjusted_r2(change.f):
        return "flagged"
    if change.p is None:
        return "undefined"
    return "helps" if is_significant(change.p) else "weak"


def _joint_test(estimate: Estimate, flagged: Sequence[Term]) -> JointTest:
    change = estimate.without(flagged)
    without = estimate.adjusted(change.delta_r2 * estimate.fit.qr.tss, change.df)
    return JointTest(
        change.df, change.f, change.wald_f, change.p, without, lowers_adjusted_r2(change.f)
    )
