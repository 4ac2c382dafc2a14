"""The figures of each model, and the verdict on each of its features."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fitcheck import metrics
from fitcheck.analysis.advice.doubts import in_context, with_doubts
from fitcheck.analysis.advice.evidence import Evidence
from fitcheck.analysis.advice.mending import Mended
from fitcheck.analysis.results.models import (
    Effect,
    Estimate,
    JointTest,
    Model,
    Step,
    Verdict,
    estimates_of,
    is_significant,
    lowers_adjusted_r2,
)
from fitcheck.analysis.results.validation import Validation, validate
from fitcheck.analysis.study.study import Study
from fitcheck.errors import FitcheckError
from fitcheck.model.fit import fit_of, residuals_of
from fitcheck.model.jackknife import Jackknife
from fitcheck.model.terms.term import Term

MOST_FEATURES_IN_DETAIL = 100
_TWIN = 0.7


def figures_of(estimates: Sequence[Estimate], validation: Validation) -> tuple[Model, ...]:
    """The models without their effects and intervals, which cost far more."""
    models = [_figures(*pair) for pair in zip(estimates, validation.figures, strict=True)]
    weights = metrics.akaike_weights([model.aicc for model in models])
    return tuple(replace(m, aicc_weight=weight) for m, weight in zip(models, weights, strict=True))


def in_detail(
    study: Study, estimates: Sequence[Estimate], models: Sequence[Model], only: Model | None = None
) -> tuple[Model, ...]:
    """Add effects, doubts and intervals. In a series of models, `only` the best one is mended.

    In a long series, details too would take the square of its length.
    """
    is_short = max(len(model.features) for model in models) <= MOST_FEATURES_IN_DETAIL
    chosen = [each for each in estimates if is_short or not only or each.name == only.name]
    jackknife = Jackknife(study.structure, study.errors, study.qr.intercept)
    found = {model.name: model for model in models}
    for each, residuals in zip(chosen, residuals_of([each.fit for each in chosen]), strict=True):
        mends = not only or each.name == only.name
        evidence = Evidence(study, each, residuals)
        found[each.name] = _detailed(found[each.name], evidence, jackknife, mends)[0]
    return tuple(found.values())


def only_model(study: Study) -> tuple[Model, Mended, Validation]:
    """The one model of a study, in detail."""
    (estimate,) = estimates = estimates_of(study, study.plan.models)
    if not estimate.fit.rank:
        raise FitcheckError("Every feature is 0 on every row.", "Choose features that vary.")
    validation = validate(study, [estimate.fit])
    jackknife = Jackknife(study.structure, study.errors, study.qr.intercept)
    (model,) = figures_of(estimates, validation)
    model, mended = _detailed(model, Evidence.of(study, estimate), jackknife, True)
    return in_context(study, [model], None)[0], mended, validation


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
        rss=fit.rss,
        rmse=metrics.rmse(fit.rss, fit.qr.n),
        sigma=metrics.sigma(fit.rss, fit.df_resid),
        aic=metrics.aic(*likelihood),
        aicc=metrics.aicc(*likelihood),
        bic=metrics.bic(*likelihood),
        f=overall.f,
        wald_f=overall.wald_f,
        p=overall.p,
        **validated,
    )


def _detailed(
    model: Model, evidence: Evidence, jackknife: Jackknife, mends: bool
) -> tuple[Model, Mended]:
    estimate = evidence.estimate
    effects = {term: _effect(estimate, term) for term in estimate.terms}
    flagged = [term for term, effect in effects.items() if effect.verdict == "flagged"]
    low = high = None
    if model.f is not None and model.adj_r2 is not None:
        low, high = jackknife.interval(estimate.fit, model.adj_r2, evidence.residuals)
    doubted, mended = with_doubts(effects, evidence, mends)
    model = replace(
        model,
        r2_low=low,
        r2_high=high,
        flagged=tuple(term.name for term in flagged),
        flagged_together=_joint_test(estimate, flagged) if len(flagged) > 1 else None,
        effects=doubted,
    )
    return model, mended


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


def _verdict(change: Step) -> Verdict:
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
