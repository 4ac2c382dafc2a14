"""The rows that move a fit the most, and a sample of rows to draw."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from fitcheck.analysis.full_fit import FullFit
from fitcheck.analysis.study import Study
from fitcheck.arrays import Floats, Ints
from fitcheck.model import randomness
from fitcheck.model.terms import Term
from fitcheck.model.validation import FULL_LEVERAGE

_LISTED = 5
_EXTREMES = 25
_MOST_PANELS = 21


@dataclass(frozen=True)
class InfluentialRow:
    """A row: its `line` in the file, and its position among the data `row`s, from 0."""

    line: int
    row: int
    leverage: float
    studentized: float | None
    cooks_d: float | None


@dataclass(frozen=True)
class FeatureValues:
    """A feature on the sampled rows. With `labels`, the values are positions among them."""

    name: str
    values: Floats
    labels: tuple[str, ...]
    is_date: bool


@dataclass(frozen=True)
class Sample:
    """Random rows and the most extreme ones. The quantiles are of all rows' residuals."""

    actual: Floats
    fitted: Floats
    residuals: Floats
    normal_quantiles: Floats
    residual_quantiles: Floats
    features: tuple[FeatureValues, ...]


def influential_rows(full: FullFit) -> tuple[InfluentialRow, ...]:
    """Largest Cook's distance first, then any rows of leverage 1, where it is undefined.

    These are closed forms: statsmodels refits the model for each row.
    """
    if not full.fit.rss:
        return ()
    leverage, df_resid = full.leverage, full.fit.df_resid
    free = np.where(leverage < FULL_LEVERAGE, 1 - leverage, np.nan)
    internal = full.result.resid / np.sqrt(full.result.scale * free)
    cooks = internal**2 * leverage / free / full.fit.rank
    rows = []
    for row in [*_largest(cooks), *np.flatnonzero(np.isnan(free))[:_LISTED]]:
        rest = df_resid - internal[row] ** 2
        defined = df_resid > 1 and rest > (1 - FULL_LEVERAGE) * df_resid
        rows.append(
            InfluentialRow(
                line=int(full.lines[row]),
                row=int(full.positions[row]),
                leverage=min(float(leverage[row]), 1.0),
                studentized=float(internal[row] * np.sqrt((df_resid - 1) / rest))
                if defined
                else None,
                cooks_d=float(cooks[row]) if cooks[row] >= 0 else None,
            )
        )
    return tuple(rows)


def _largest(values: Floats) -> Ints:
    """The positions of the few largest values that are not NaN, the earliest first on a tie."""
    top = -np.sort(-values)[:_LISTED]
    rows = np.flatnonzero(values >= np.fmin.reduce(top))
    return rows[(-values[rows]).argsort(kind="stable")[:_LISTED]]


def sample_rows(study: Study, full: FullFit, terms: list[Term]) -> Sample:
    residuals = full.result.resid * bool(full.fit.rss)
    n, order = len(residuals), residuals.argsort()
    drawn = randomness.lowest(randomness.tickets(0, n))
    ends = np.r_[np.arange(min(_EXTREMES, n)), n - 1 - np.arange(min(_EXTREMES, n))]
    rows, ranks = np.union1d(drawn, order[ends]), np.union1d(drawn, ends)
    actual, errors = full.actual(rows), residuals[rows] / full.root[rows] * study.factor.scale
    singles = [term for term in terms if len(term.atoms) == 1 and full.fit.columns[term]]
    return Sample(
        actual=actual,
        fitted=actual - errors,
        residuals=errors,
        normal_quantiles=ndtri((ranks + 0.5) / n),
        residual_quantiles=residuals[order[ranks]] / (residuals.std() or 1),
        features=_feature_values(study, singles, rows),
    )


def _feature_values(study: Study, terms: list[Term], rows: Ints) -> tuple[FeatureValues, ...]:
    factor, design = study.factor, study.factor.design
    parts, start = [], 0
    for kept in study.kept:
        own = rows[(rows >= start) & (rows < start + len(kept.rows))] - start
        parts.append(kept.rows.take(own).dense(factor.index) / kept.rows.root[own, None])
        start += len(kept.rows)
    matrix, found = np.vstack(parts), []
    for atom in list(dict.fromkeys(term.atoms[0] for term in terms))[:_MOST_PANELS]:
        expansion = factor.expand(((atom, 1),), ())
        columns = expansion.applied(matrix) * expansion.unit
        if labels := factor.labels.get(atom.column):
            places = np.array([list(labels).index(key) for (key,) in expansion.labels])
            values = places[columns.argmax(axis=1)].astype(float)
            found.append(FeatureValues(atom.name, values, tuple(labels.values()), False))
        else:
            is_date = design.columns[atom.column].kind == "date" and not atom.function
            found.append(FeatureValues(atom.name, columns[:, 0], (), is_date))
    return tuple(found)
