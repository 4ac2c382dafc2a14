"""The figures of a fitted model, and the verdict on each of its features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from fitcheck import metrics
from fitcheck.analysis.study import Study
from fitcheck.model import validation
from fitcheck.model.factor import Factor
from fitcheck.model.fit import Fit, families
from fitcheck.model.inference import f_p_value, r2_interval
from fitcheck.model.terms import Term

Verdict = Literal["flagged", "weak", "helps", "redundant", "contained", "undefined"]
SIGNIFICANCE = 0.05
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Effect:
    """A feature, against its own model without it.

    `related` names what a redundant feature repeats, or the term that a contained one is in.
    """

    feature: str
    df: int
    delta_r2: float | None
    delta_adj_r2: float | None
    f: float | None
    p: float | None
    verdict: Verdict
    related: tuple[str, ...] = ()


@dataclass(frozen=True)
class JointTest:
    """The flagged features of a model, all dropped at once."""

    df: int
    f: float | None
    p: float | None
    adj_r2_without: float | None
    drop_together: bool


@dataclass(frozen=True)
class Model:
    """One fitted model. A figure that is undefined is None."""

    name: str
    features: tuple[str, ...]
    df_model: int
    df_resid: int
    r2: float
    adj_r2: float | None
    r2_low: float | None
    r2_high: float | None
    rss: float
    rmse: float
    sigma: float | None
    aic: float | None
    bic: float | None
    f: float | None
    p: float | None
    flagged: tuple[str, ...]
    flagged_together: JointTest | None
    effects: tuple[Effect, ...]
    cv_r2: float | None = None
    cp: float | None = None


@dataclass(frozen=True)
class Change:
    """What a model gains over a smaller one inside it."""

    df: int
    delta_r2: float
    delta_adj_r2: float | None
    f: float | None
    p: float | None


def fit_models(study: Study, models: Mapping[str, Sequence[Term]]) -> tuple[Model, ...]:
    """The figures of each model, cross-validated if the study asks for it."""
    named = list(models.items())
    found: dict[int, Model] = {}
    to_validate = []
    for family in families(study.factor, list(models.values())):
        for at, size in family.sizes.items():
            found[at] = _summarise(Fit(family.triangle, size), *named[at])
        if study.cv:
            to_validate.append(family)
    if to_validate:
        tss = study.factor.tss
        if study.cv == "loo":
            errors = validation.leave_one_out(to_validate, study.kept)
        else:
            errors = validation.k_fold(to_validate, study.folded)
        for at, error in errors.items():
            found[at] = replace(found[at], cv_r2=None if error is None else metrics.r2(error, tss))
    return tuple(found[at] for at in range(len(named)))


def _summarise(fit: Fit, name: str, terms: Sequence[Term]) -> Model:
    factor = fit.triangle.factor
    overall = change(factor, factor.tss - fit.rss, fit.df_model, fit.rss, fit.df_resid)
    r2 = max(metrics.r2(fit.rss, factor.tss), 0.0) if fit.df_model else 0.0
    interval = (None, None) if overall.f is None else r2_interval(r2, fit.df_model, fit.df_resid)
    effects = {term: _effect(fit, term) for term in terms}
    flagged = [term for term, effect in effects.items() if effect.verdict == "flagged"]
    return Model(
        name=name,
        features=tuple(term.name for term in terms),
        df_model=fit.df_model,
        df_resid=fit.df_resid,
        r2=r2,
        adj_r2=metrics.adjusted_r2(r2, factor.n, fit.df_model, factor.intercept),
        r2_low=interval[0],
        r2_high=interval[1],
        rss=fit.rss,
        rmse=metrics.rmse(fit.rss, factor.n),
        sigma=metrics.sigma(fit.rss, fit.df_resid),
        aic=metrics.aic(fit.rss, factor.n, fit.rank, factor.log_weights),
        bic=metrics.bic(fit.rss, factor.n, fit.rank, factor.log_weights),
        f=overall.f,
        p=overall.p,
        flagged=tuple(term.name for term in flagged),
        flagged_together=_joint_test(fit, flagged) if len(flagged) > 1 else None,
        effects=tuple(effects.values()),
    )


def change(factor: Factor, gain: float, df: int, rss: float, df_resid: int) -> Change:
    """The change from df coefficients that lowered the residual sum of squares by `gain`."""
    gain, n, intercept, tss = max(gain, 0.0), factor.n, factor.intercept, factor.tss
    predictors = n - df_resid - intercept
    after = metrics.adjusted_r2(metrics.r2(rss, tss), n, predictors, intercept)
    before = metrics.adjusted_r2(metrics.r2(rss + gain, tss), n, predictors - df, intercept)
    delta_adj_r2 = None if after is None or before is None else after - before
    f = metrics.f_statistic(gain, df, rss, df_resid)
    return Change(df, gain / tss, delta_adj_r2, f, f_p_value(f, df, df_resid))


def lowers_adjusted_r2(f: float | None) -> bool:
    """Terms lower adjusted R² exactly when their partial F is below 1."""
    return f is not None and f < 1 - _ROUNDING


def _without(fit: Fit, terms: Sequence[Term]) -> Change:
    return change(fit.triangle.factor, *fit.loss_without(terms), fit.rss, fit.df_resid)


def _effect(fit: Fit, term: Term) -> Effect:
    if (df := len(fit.columns[term])) and term in fit.wholes:
        return Effect(term.name, df, None, None, None, None, "contained", (fit.wholes[term].name,))
    test = _without(fit, [term])
    related = () if test.df else tuple(other.name for other in fit.covered_by(term))
    return Effect(
        term.name,
        test.df,
        test.delta_r2,
        test.delta_adj_r2,
        test.f,
        test.p,
        _verdict(test),
        related,
    )


def _verdict(test: Change) -> Verdict:
    if not test.df:
        return "redundant"
    if test.f is None or test.p is None:
        return "undefined"
    if lowers_adjusted_r2(test.f):
        return "flagged"
    return "weak" if test.p > SIGNIFICANCE else "helps"


def _joint_test(fit: Fit, flagged: Sequence[Term]) -> JointTest:
    factor, test = fit.triangle.factor, _without(fit, flagged)
    r2 = metrics.r2(fit.rss, factor.tss) - test.delta_r2
    adjusted = metrics.adjusted_r2(r2, factor.n, fit.df_model - test.df, factor.intercept)
    return JointTest(test.df, test.f, test.p, adjusted, _verdict(test) == "flagged")
