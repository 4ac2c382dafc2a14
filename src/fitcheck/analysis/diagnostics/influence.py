"""The rows that move a fit the most. Closed forms: statsmodels refits the model for each row."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from fitcheck.analysis.advice.evidence import Evidence
from fitcheck.analysis.results.models import SIGNIFICANCE
from fitcheck.arrays import Floats, largest
from fitcheck.model.fit import Fit
from fitcheck.notes import Note, counted, listed
from fitcheck.reading.column import Column
from fitcheck.tolerances import NO_VARIANCE

_LISTED = 5
_DOMINANT_COOKS = 1
_FAR_OFF = 2
_MOST_VALUES = 6


@dataclass(frozen=True)
class InfluentialRow:
    """A row: its `line` in the file, and its position among the data `row`s, from 0."""

    line: int
    row: int
    leverage: float
    studentized: float | None
    cooks_d: float | None
    values: Mapping[str, float | str]


@dataclass(frozen=True)
class Influence:
    """`rows` has the largest Cook's distances, then rows of leverage 1, where it is undefined."""

    rows: tuple[InfluentialRow, ...] = ()
    outliers: tuple[InfluentialRow, ...] = ()
    """Far from the fit by Bonferroni's test, or off it and able to pull it along."""
    pinned: int = 0


def influence_of(evidence: Evidence) -> Influence:
    fit, residuals = evidence.fit, evidence.residuals
    if not fit.rss:
        return Influence()

    def first(sizes: Floats) -> list[InfluentialRow]:
        rows = largest(np.where(residuals.is_pinned, -1, sizes), _LISTED)
        return [_row(evidence, row) for row in rows[~residuals.is_pinned[rows]].tolist()]

    by_cooks = first(residuals.loo_errors**2 * residuals.leverage)
    by_error = first(residuals.loo_errors * residuals.values)
    pinned = np.flatnonzero(residuals.is_pinned)
    of_leverage_one = [_row(evidence, row) for row in pinned[:_LISTED].tolist()]
    outliers = {row.line: row for row in [*by_error, *by_cooks] if _is_outlier(row, fit)}
    return Influence((*by_cooks, *of_leverage_one), tuple(outliers.values()), len(pinned))


def influence_notes(influence: Influence, is_hc3: bool) -> Iterator[Note]:
    if dominant := [row for row in influence.outliers if (row.cooks_d or 0) > _DOMINANT_COOKS]:
        yield Note(
            "dominant_row",
            f"The fit leans heavily on {_described(dominant)}. Check for a mistake there; "
            f"--skip-lines {_lines(dominant)} shows the fit without.",
        )
    if far := [row for row in influence.outliers if row not in dominant]:
        yield Note(
            "outliers",
            f"Far from the fit: {_described(far)}. Check for a mistake there; "
            f"--skip-lines {_lines(far)} shows the fit without.",
        )
    if influence.pinned:
        lines = listed(str(row.line) for row in influence.rows if row.cooks_d is None)
        lost = "its influence and some robust errors are" if is_hc3 else "its influence is"
        yield Note(
            "leverage_one",
            f"The model passes through {counted(influence.pinned, 'row')} of leverage 1 (line "
            f"{lines}), as it does for a label seen once, so {lost} undefined.",
        )
    if any(row.cooks_d is not None and row.studentized is None for row in influence.rows):
        message = "A studentized residual is undefined where the other rows fit perfectly."
        yield Note("studentized_undefined", message)


def _row(evidence: Evidence, row: int) -> InfluentialRow:
    fit, residual = evidence.fit, evidence.residuals.values[row]
    leverage, studentized, cooks = min(float(evidence.residuals.leverage[row]), 1.0), None, None
    if not evidence.residuals.is_pinned[row]:
        internal = float(residual / np.sqrt(fit.variance * (1 - leverage)))
        cooks = float(fit.cooks_distances(residual, leverage))
        rest = fit.df_resid - internal**2
        if fit.df_resid > 1 and rest > NO_VARIANCE * fit.df_resid:
            studentized = internal * float(np.sqrt((fit.df_resid - 1) / rest))
    made, position = evidence.study.made, int(evidence.frame.rows[row])
    variables = [made.recipe.target, *made.recipe.features]
    values = {each.name: _value(made.columns[each], position) for each in variables}
    line = int(made.table.places.lines[position])
    return InfluentialRow(line, position, leverage, studentized, cooks, values)


def _value(column: Column, position: int) -> float | str:
    if np.isnan(value := float(column.values[position])):
        return "gap"
    return column.label(value) if column.is_categorical or column.kind == "date" else value


def _is_outlier(row: InfluentialRow, fit: Fit) -> bool:
    """A rare label alone gives a row a large Cook's distance, but not a large residual."""
    if row.cooks_d is None or fit.df_resid < 2:
        return False
    size = np.inf if row.studentized is None else abs(row.studentized)
    is_far = 2 * fit.qr.n * stdtr(fit.df_resid - 1, -size) < SIGNIFICANCE
    has_labels = bool(fit.qr.design.levels)
    return bool(is_far or (row.cooks_d > _DOMINANT_COOKS and (size > _FAR_OFF or not has_labels)))


def _described(rows: Sequence[InfluentialRow]) -> str:
    first, *others = rows
    values = [f"{name} {_shown(value)}" for name, value in first.values.items()][:_MOST_VALUES]
    return listed([f"line {first.line} ({', '.join(values)})", *(str(row.line) for row in others)])


def _shown(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.7g}"


def _lines(rows: Iterable[InfluentialRow]) -> str:
    return ",".join(map(str, sorted(row.line for row in rows)))
