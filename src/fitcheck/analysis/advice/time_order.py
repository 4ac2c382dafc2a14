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
from fitcheck.model.refit import Refit
from fitcheck.model.terms.term import Term, Variable

_ROUNDS = 3
_TOO_SLOW_FOR_HAC = 0.8
_FEWEST_SPARE_ROWS = 5


def doubts(evidence: Evidence, terms: Sequence[Term]) -> Iterator[tuple[Term, Doubt]]:
    time, fit = evidence.structure.time, evidence.fit
    if not time or fit.df_resid < _FEWEST_SPARE_ROWS:
        return
    clock = set(time.expression.columns())
    terms = [t for t in terms if not any(clock & set(v.expression.columns()) for v in t.variables)]
    if not terms:
        return
    trend = _trend(evidence, time)
    additions = evidence.additions("trend", lambda part: trend[None, part])
    trend_p = additions.joint_p()
    # The residuals take the target's place, so coefficients are changes to the fit's effects.
    added = [] if trend_p is None else [trend * evidence.frame.root_weights]
    with_trend = _with_trend(evidence, added, additions.along)
    memory = _Memory(evidence, added) if _may_remember(evidence) else None
    has_memory = memory is not None and memory.correlation(with_trend) > _least_memory(evidence)
    if memory and has_memory:
        refit = memory.removed_from(with_trend)
    elif is_significant(trend_p):
        refit, terms = with_trend, _trending(evidence, terms, with_trend)
    else:
        return
    padding = ((0, len(added)), (0, 0))
    effects = np.pad(fit.effects, padding[0]) + refit.coefficients
    for term in terms:
        p = refit.covariance.test(effects, np.pad(evidence.directions(term), padding)).p
        if p is not None and p > SIGNIFICANCE:
            yield term, Doubt("time_order", _message(evidence, term, time, has_memory))


def _trend(evidence: Evidence, time: Variable) -> Floats:
    times = evidence.frame.of(time)
    if evidence.frame.columns[time].gaps:
        times = pd.Series(times).interpolate(limit_direction="both").to_numpy()
    trend = times - times.mean()
    return np.asarray(trend / (np.linalg.norm(trend * evidence.frame.root_weights) or 1))


def _with_trend(evidence: Evidence, added: Sequence[Floats], along: Floats) -> Refit:
    """From the cross-products of Q, any trend, and the residuals."""
    rank, others = evidence.fit.rank, [*added, evidence.residuals.values]
    products = np.eye(rank + len(others))
    products[rank:, rank:] = [[one @ other for other in others] for one in others]
    if added:
        products[:rank, rank] = products[rank, :rank] = along[:, 0]
    return Refit(products, evidence.fit.df_resid - len(added))


def _trending(evidence: Evidence, terms: Sequence[Term], with_trend: Refit) -> list[Term]:
    """A trend can only explain the features that go with it."""
    link = Refit(with_trend.products[:-1, :-1], with_trend.df_resid + 1)
    tests = {t: link.covariance.test(link.coefficients, evidence.directions(t)) for t in terms}
    return [term for term, test in tests.items() if is_significant(test.p)]


def _may_remember(evidence: Evidence) -> bool:
    """Only one series can have a memory, and taking out a trend only lessens it."""
    if evidence.study.errors.kind == "cluster" or not evidence.structure.is_one_series:
        return False
    return evidence.neighbour_correlation > _least_memory(evidence) / 2


def _least_memory(evidence: Evidence) -> float:
    """More than chance. Robust errors already allow for a short one."""
    is_hac = evidence.study.errors.kind == "hac"
    return _TOO_SLOW_FOR_HAC if is_hac else 1.645 / evidence.fit.qr.n**0.5


class _Memory:
    """The cross-products of each row and the one before, in Q, any trend and the residuals."""

    def __init__(self, evidence: Evidence, added: Sequence[Floats]) -> None:
        order, fit = evidence.structure.order, evidence.fit
        others = np.array([*added, evidence.residuals.values])[:, order]
        root_weights, design = evidence.frame.root_weights[order], fit.qr.design.take(order)
        self._count, self._width = fit.qr.n - 1, fit.rank + len(others)

        def products(part: slice) -> Floats:
            part = slice(max(part.start - 1, 0), part.stop)
            rows = np.vstack([design.take(part).times(fit.to_columns), others[:, part]])
            both = np.vstack(evidence.neighbours(rows, root_weights[part]))
            return np.asarray(both @ both.T)

        self._products = sum(map(products, design.slices(2 * self._width)), np.zeros(1))

    def correlation(self, refit: Refit) -> float:
        """Between neighbouring residuals."""
        weights = np.kron(np.eye(2), np.r_[-refit.coefficients, 1])
        (later, both), (_, earlier) = weights @ self._products @ weights.T
        return float(both / (np.sqrt(abs(later * earlier)) or 1))

    def removed_from(self, refit: Refit) -> Refit:
        for _ in range(_ROUNDS):
            memory = self.correlation(refit)
            memory += (2 + 4 * memory) / self._count  # its known bias beside a trend
            changes = np.kron([1, -min(memory, 1 - 1 / self._count)], np.eye(self._width))
            refit = Refit(changes @ self._products @ changes.T, self._count - self._width + 1)
        return refit


def _message(evidence: Evidence, term: Term, time: Variable, has_memory: bool) -> str:
    target = evidence.frame.target.name
    if not has_memory:
        return f"A shared trend may explain it: add {time.name}."
    if evidence.number_of(term):
        return (
            f"Drift over time may explain it: try diff({term.name}) on the target diff({target})."
        )
    return f"Drift over time may explain it: add lag({target})."
