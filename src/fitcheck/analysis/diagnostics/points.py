"""The rows that the charts of a diagnosis draw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from fitcheck.analysis.advice.evidence import Evidence
from fitcheck.analysis.study.order import row_names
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

    actual: Floats
    fitted: Floats
    residuals: Floats
    normal_quantiles: Floats
    residual_quantiles: Floats
    features: tuple[Values, ...]
    time: Values | None
    outliers: Ints
    """Positions among these rows."""
    names: Sequence[str]
    """Of the outliers."""


def points_of(evidence: Evidence, terms: Sequence[Term], outliers: Sequence[int]) -> Points:
    """`terms` and `outliers` come with the most important first."""
    fit, frame, time = evidence.fit, evidence.frame, evidence.study.structure.time
    residuals = evidence.residuals.values if fit.rss else np.zeros(len(frame))
    picks, table = randomness.picks(len(frame)), evidence.study.made.table
    ends = np.arange(min(_EXTREMES, len(frame)))
    ranks = np.union1d(picks, np.r_[ends, len(frame) - 1 - ends])
    extremes = [largest(sign * residuals, _EXTREMES) for sign in (1, -1)]
    positions = frame.rows[list(outliers)].tolist()
    names = zip(row_names(table, positions), map(table.places.of, positions), strict=True)
    rows = np.unique(np.r_[picks, *extremes, np.array(outliers, int)])
    errors = residuals[rows] / frame.root_weights[rows] * fit.qr.scale
    actual = frame.of(frame.target, rows)
    variables = dict.fromkeys(
        each for term in terms if fit.columns[term] for each in term.variables
    )
    features = [variable for variable in variables if variable != time][:_MOST_PANELS]
    return Points(
        actual=actual,
        fitted=actual - errors,
        residuals=errors,
        normal_quantiles=ndtri((ranks + 0.5) / len(frame)),
        residual_quantiles=np.sort(residuals)[ranks] / (residuals.std() or 1),
        features=tuple(_values(evidence, variable, rows) for variable in features),
        time=_values(evidence, time, rows) if time else None,
        outliers=rows.searchsorted(outliers),
        names=[name or place for name, place in names],
    )


def _values(evidence: Evidence, variable: Variable, rows: Ints) -> Values:
    column, values = evidence.frame.columns[variable], evidence.frame.of(variable, rows)
    if not column.is_categorical:
        return Values(variable.name, values, (), column.kind == "date")
    labels = column.in_order(np.unique(evidence.frame.of(variable)).tolist())
    places = pd.Index(labels).get_indexer(pd.Index(values)).astype(float)
    return Values(variable.name, places, tuple(map(column.label, labels)), False)
