"""The rows that the charts of `diagnose` draw."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from fitcheck.analysis.advice.evidence import Evidence
from fitcheck.arrays import Floats, Ints
from fitcheck.model import randomness
from fitcheck.model.terms.term import Term, Variable

_EXTREMES = 25
_MOST_PANELS = 20


@dataclass(frozen=True)
class Values:
    """A variable on the drawn rows. With `labels`, the values are positions among them."""

    name: str
    values: Floats
    labels: tuple[str, ...]
    is_date: bool


@dataclass(frozen=True)
class Points:
    """Random rows and the most extreme ones. The quantiles are of all sampled residuals."""

    lines: Ints
    actual: Floats
    fitted: Floats
    residuals: Floats
    normal_quantiles: Floats
    residual_quantiles: Floats
    features: tuple[Values, ...]
    time: Values | None
    outliers: Ints
    """Positions among these rows."""


def points_of(evidence: Evidence, terms: Sequence[Term], outliers: Collection[int]) -> Points:
    """`terms` come with the most important first, and `outliers` are lines."""
    fit, cases = evidence.fit, evidence.sample.cases
    residuals = evidence.rows.residuals if fit.rss else np.zeros(len(cases))
    is_outlier = np.isin(cases.lines, list(outliers))
    rows = np.union1d(residuals.argsort()[_spread_over(len(cases))], np.flatnonzero(is_outlier))
    errors = residuals[rows] / evidence.rows.root_weights[rows] * fit.factor.scale
    actual = cases.of(fit.factor.design.target)[rows]
    fair = np.sort(residuals[evidence.sample.is_drawn])
    ranks = _spread_over(len(fair))
    time = evidence.study.layout.time
    variables = dict.fromkeys(
        each for term in terms if fit.columns[term] for each in term.variables
    )
    features = [variable for variable in variables if variable != time][:_MOST_PANELS]
    return Points(
        lines=cases.lines[rows],
        actual=actual,
        fitted=actual - errors,
        residuals=errors,
        normal_quantiles=ndtri((ranks + 0.5) / len(fair)),
        residual_quantiles=fair[ranks] / (fair.std() or 1),
        features=tuple(_values(evidence, variable, rows) for variable in features),
        time=_values(evidence, time, rows) if time else None,
        outliers=np.flatnonzero(is_outlier[rows]),
    )


def _spread_over(count: int) -> Ints:
    """Random ranks, and those at both ends."""
    ends = np.arange(min(_EXTREMES, count))
    drawn = randomness.lowest(randomness.tickets(0, 0, count))
    return np.union1d(drawn, np.r_[ends, count - 1 - ends])


def _values(evidence: Evidence, variable: Variable, rows: Ints) -> Values:
    specification = evidence.fit.factor.specification
    values = evidence.sample.cases.of(variable)[rows]
    if labels := specification.labels.get(variable):
        places = {code: float(place) for place, code in enumerate(labels)}
        values = np.array([places[code] for code in values.tolist()])
        return Values(variable.name, values, tuple(labels.values()), False)
    return Values(variable.name, values, (), specification.recipe.kinds[variable] == "date")
