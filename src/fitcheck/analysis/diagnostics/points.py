"""The rows that the charts of `diagnose` draw."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from fitcheck.analysis.advice.evidence import Evidence
from fitcheck.arrays import Floats, Ints, largest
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
    """Random rows and the most extreme ones. The quantiles are of all residuals."""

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
    fit, frame, time = evidence.fit, evidence.frame, evidence.structure.time
    residuals = evidence.residuals.values if fit.rss else np.zeros(len(frame))
    lines, ranks = evidence.study.line_of(np.arange(len(frame))), _spread_over(len(frame))
    extremes = [largest(sign * residuals, _EXTREMES) for sign in (1, -1)]
    is_outlier = np.isin(lines, list(outliers))
    rows = np.unique(np.r_[randomness.picks(len(frame)), *extremes, np.flatnonzero(is_outlier)])
    errors = residuals[rows] / frame.root_weights[rows] * fit.qr.scale
    actual = frame.of(frame.target, rows)
    variables = dict.fromkeys(
        each for term in terms if fit.columns[term] for each in term.variables
    )
    features = [variable for variable in variables if variable != time][:_MOST_PANELS]
    return Points(
        lines=lines[rows],
        actual=actual,
        fitted=actual - errors,
        residuals=errors,
        normal_quantiles=ndtri((ranks + 0.5) / len(frame)),
        residual_quantiles=np.sort(residuals)[ranks] / (residuals.std() or 1),
        features=tuple(_values(evidence, variable, rows) for variable in features),
        time=_values(evidence, time, rows) if time else None,
        outliers=np.flatnonzero(is_outlier[rows]),
    )


def _spread_over(count: int) -> Ints:
    """Random ranks, and those at both ends."""
    ends = np.arange(min(_EXTREMES, count))
    drawn = randomness.picks(count)
    return np.union1d(drawn, np.r_[ends, count - 1 - ends])


def _values(evidence: Evidence, variable: Variable, rows: Ints) -> Values:
    column, values = evidence.frame.columns[variable], evidence.frame.of(variable, rows)
    if not column.is_categorical:
        return Values(variable.name, values, (), column.kind == "date")
    labels = column.in_order(np.unique(evidence.frame.of(variable)).tolist())
    places = pd.Index(labels).get_indexer(pd.Index(values)).astype(float)
    return Values(variable.name, places, tuple(map(column.label, labels)), False)
