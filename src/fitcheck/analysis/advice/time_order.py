"""A feature can seem to help because it and the target both move with time.

The test is repeated with a trend. If the residuals remember their past, each row also has the
remembered share of the row before taken off it, as in Cochrane and Orcutt's method.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from fitcheck.analysis.advice.evidence import Evidence
from fitcheck.analysis.results.models import SIGNIFICANCE, Doubt, is_significant
from fitcheck.arrays import Floats
from fitcheck.model.fit.refit import Refit
from fitcheck.model.terms.term import Term, Variable

_ROUNDS = 3
_TOO_SLOW_FOR_HAC = 0.8
_FEWEST_SPARE_ROWS = 5


def doubts(evidence: Evidence, terms: Sequence[Term]) -> Iterator[tuple[Term, Doubt]]:
    time = evidence.study.layout.time
    if not time or evidence.additions.df_resid < _FEWEST_SPARE_ROWS:
        return
    clock = set(time.expression.columns())
    terms = [t for t in terms if not any(clock & set(v.expression.columns()) for v in t.variables)]
    if not terms:
        return
    trend = _trend(evidence, time)
    trend_p = evidence.additions.joint_p(trend[:, None])
    # The residuals stand in for the target, so coefficients are changes to the fit's effects.
    added = [] if trend_p is None else [trend]
    table = np.column_stack([evidence.drawn.columns, *added, evidence.drawn.residuals])
    with_trend = Refit(table.T @ table, len(table) - table.shape[1] + 1)
    has_memory = _has_memory(evidence, table @ np.r_[-with_trend.coefficients, 1])
    if has_memory:
        refit = _without_memory(evidence, table, with_trend)
    elif is_significant(trend_p):
        refit, terms = with_trend, _trending(evidence, terms, with_trend)
    else:
        return
    padding = ((0, len(added)), (0, 0))
    effects = np.pad(evidence.fit.effects, padding[0]) + refit.coefficients
    for term in terms:
        p = refit.covariance.test(effects, np.pad(evidence.directions(term), padding)).p
        if p is not None and p > SIGNIFICANCE:
            yield term, Doubt("time_order", _message(evidence, term, time, has_memory))


def _trend(evidence: Evidence, time: Variable) -> Floats:
    times = pd.Series(evidence.values(time)).interpolate(limit_direction="both").to_numpy()
    trend = (times - times.mean()) * evidence.drawn.root_weights
    return np.asarray(trend / (np.linalg.norm(trend) or 1))


def _trending(evidence: Evidence, terms: Sequence[Term], with_trend: Refit) -> list[Term]:
    """A trend can only explain the features that go with it."""
    link = Refit(with_trend.products[:-1, :-1], with_trend.df_resid + 1)
    tests = {t: link.covariance.test(link.coefficients, evidence.directions(t)) for t in terms}
    return [term for term, test in tests.items() if is_significant(test.p)]


def _has_memory(evidence: Evidence, residuals: Floats) -> bool:
    """Only one series can have it, and robust errors already allow for a short one."""
    kind = evidence.study.errors.kind
    if kind == "cluster" or not evidence.study.layout.is_one_series:
        return False
    chance = 1.645 / np.sqrt(len(residuals))
    return bool(
        evidence.neighbour_correlation(residuals) > (_TOO_SLOW_FOR_HAC if kind == "hac" else chance)
    )


def _without_memory(evidence: Evidence, table: Floats, refit: Refit) -> Refit:
    later, earlier = evidence.neighbours(table)
    count = len(later)
    for _ in range(_ROUNDS):
        memory = evidence.neighbour_correlation(table @ np.r_[-refit.coefficients, 1])
        memory += (2 + 4 * memory) / count  # its known bias beside a trend
        changes = later - min(memory, 1 - 1 / count) * earlier
        refit = Refit(changes.T @ changes, count - table.shape[1] + 1)
    return refit


def _message(evidence: Evidence, term: Term, time: Variable, has_memory: bool) -> str:
    target = evidence.fit.factor.design.target.name
    if not has_memory:
        return f"A shared trend may explain it: add {time.name}."
    if evidence.number_of(term):
        return (
            f"Drift over time may explain it: try diff({term.name}) on the target diff({target})."
        )
    return f"Drift over time may explain it: add lag({target})."
