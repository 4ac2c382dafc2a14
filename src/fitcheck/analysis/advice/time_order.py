"""A feature can seem to help because it and the target both drift, as two random walks do."""

from collections.abc import Iterator, Sequence

import numpy as np

from fitcheck.analysis.advice.candidates import clock_of, operand, uses, with_terms
from fitcheck.analysis.advice.errors import alike_groups
from fitcheck.analysis.advice.evidence import Evidence
from fitcheck.analysis.results.models import SIGNIFICANCE, Doubt, Retry, is_significant
from fitcheck.analysis.study.order import is_of_the_calendar
from fitcheck.model.autocorrelation import Memory, is_memory
from fitcheck.model.covariance import f_p_value
from fitcheck.model.fit import fit_model
from fitcheck.model.terms.term import Term
from fitcheck.notes import p_is

IN_FILE_ORDER = 0.5
"""The correlation of neighbours that shows a time series, where nothing else does."""
_FEWEST_SPARE_ROWS = 6
_UNIT_ROOT = 21
"""Dickey and Fuller's 5% point for n (1 - r), beside a trend."""


def doubts(evidence: Evidence, terms: Sequence[Term]) -> Iterator[tuple[Term, Doubt]]:
    if not (lost := dict(_lost(evidence, terms))):
        return
    retry = _in_changes(evidence)
    changes = evidence.run(retry)
    drift = "over time" if evidence.study.structure.time else "down the file"
    for term, p in lost.items():
        if term.variables == (evidence.study.structure.time,):
            message = f"The target may be a random walk: for the mean of its changes, {p_is(p)}."
            yield term, Doubt("time_order", message)
        else:
            message = f"Drift {drift} may explain it: allowing for that, {p_is(p)}."
            is_settled = changes and _is_settled(changes, _changed(evidence, term))
            yield term, Doubt("time_order", message, retry if is_settled else None)


def drifts(evidence: Evidence, term: Term, *others: Term) -> bool:
    """Whether drift may explain a feature, taken together with some others."""
    return any(_lost(evidence, [term], others))


def _lost(
    evidence: Evidence, terms: Sequence[Term], others: Sequence[Term] = ()
) -> Iterator[tuple[Term, float]]:
    """The features that are not significant beside a trend, with the memory taken out."""
    if not _has_memory(evidence):
        return
    study, fit = evidence.study, evidence.fit
    if time := study.structure.time and clock_of(study):
        (trend,), frame = with_terms(study, [operand(time)])
        if trend not in fit.terms:
            with_trend = evidence.frame.with_columns({v: frame.columns[v] for v in trend.variables})
            fit = fit_model(with_trend, [*fit.terms, trend], study.qr.intercept)
    effects, covariance = Memory(fit, study.structure.order).removed()
    for term in (term for term in terms if term not in fit.absorbed):
        if time and uses(term, time):
            p = _p_of_drift(evidence) if term.variables == (time,) else None
        else:
            p = covariance.test(effects, fit.directions([term, *others])).p
        if p is not None and p > SIGNIFICANCE:
            yield term, p


def _has_memory(evidence: Evidence) -> bool:
    structure, fit = evidence.study.structure, evidence.fit
    if fit.df_resid < _FEWEST_SPARE_ROWS or not fit.rss:
        return False
    if structure.is_one_series:
        return is_memory(evidence.neighbour_correlation, fit.qr.n)
    if structure.series or structure.clusters or evidence.neighbour_correlation <= IN_FILE_ORDER:
        return False
    return not evidence.is_sorted_by_target and all(map(is_of_the_calendar, alike_groups(evidence)))


def _p_of_drift(evidence: Evidence) -> float | None:
    """A trend is sure unless the residuals could be a walk. Then it takes a mean change."""
    if evidence.fit.qr.n * (1 - evidence.neighbour_correlation) > _UNIT_ROOT:
        return None
    changes = np.diff(evidence.frame.of(evidence.frame.target, evidence.study.structure.order))
    f = len(changes) * changes.mean() ** 2 / changes.var(ddof=1)
    return f_p_value(float(f), 1, len(changes) - 1)


def _in_changes(evidence: Evidence) -> Retry:
    time, terms = evidence.study.structure.time, evidence.estimate.terms
    features = [_changed(evidence, t) for t in terms if not (time and t.variables == (time,))]
    target = f"diff({operand(evidence.frame.target)})"
    order = (
        {}
        if evidence.study.structure.is_one_series or not clock_of(evidence.study)
        else {"time": "none"}
    )
    return evidence.retry(features or ["1"], target, **order)


def _changed(evidence: Evidence, term: Term) -> str:
    is_number = term.is_plain and term.variables[0] in evidence.fit.qr.design.scaling
    return f"diff({operand(term.variables[0])})" if is_number else term.name


def _is_settled(changes: Evidence, name: str) -> bool:
    """Whether the model in changes is free of this doubt."""
    terms = (term for term in changes.fit.terms if term.name == name)
    helping = [term for term in terms if is_significant(changes.estimate.without([term]).p)]
    return not any(_lost(changes, helping))
