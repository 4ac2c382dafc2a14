"""The rows that move a fit the most.

Influence is in closed form: statsmodels refits the model for each row.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from fitcheck.analysis.advice.evidence import Evidence
from fitcheck.analysis.results.models import SIGNIFICANCE, Estimate, estimates_of, is_significant
from fitcheck.arrays import Floats, largest
from fitcheck.model.coefficients import AsWritten
from fitcheck.model.fit import Fit
from fitcheck.notes import Note, counted, listed, p_is
from fitcheck.reading.column import Column
from fitcheck.tolerances import NO_VARIANCE

_LISTED = 5
_DOMINANT_COOKS = 1
_FAR_OFF = 2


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
    outliers: tuple[int, ...] = ()
    """Fitted rows: far from the fit by Bonferroni's test, or off it and able to pull it along."""
    dominates: bool = False
    pinned: int = 0


def influence_of(evidence: Evidence) -> Influence:
    fit, residuals = evidence.fit, evidence.residuals
    if not fit.rss:
        return Influence()

    def first(sizes: Floats) -> dict[int, InfluentialRow]:
        rows = largest(np.where(residuals.is_pinned, -1, sizes), _LISTED)
        return {row: _row(evidence, row) for row in rows[~residuals.is_pinned[rows]].tolist()}

    by_cooks = first(residuals.loo_errors**2 * residuals.leverage)
    by_error = first(residuals.loo_errors * residuals.values)
    pinned = np.flatnonzero(residuals.is_pinned)
    rows = (*by_cooks.values(), *(_row(evidence, row) for row in pinned[:_LISTED].tolist()))
    outliers = {key: row for key, row in (by_cooks | by_error).items() if _is_outlier(row, fit)}
    dominates = any((row.cooks_d or 0) > _DOMINANT_COOKS for row in outliers.values())
    return Influence(rows, tuple(outliers), dominates, len(pinned))


def influence_notes(influence: Influence, evidence: Evidence) -> Iterator[Note]:
    study, is_hc3 = evidence.study, evidence.study.errors.kind == "hc3"
    if rows := influence.outliers:
        names = listed(map(study.name_of, rows), 4)
        outcome = f"Without {'them' if len(rows) > 1 else 'it'}, {_outcome(evidence, rows)}"
        if influence.dominates:
            yield Note("dominant_row", f"The fit leans heavily on {names}. {outcome}")
        else:
            yield Note("outliers", f"Far from the fit: {names}. {outcome}")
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


def _outcome(evidence: Evidence, rows: Sequence[int]) -> str:
    """What becomes of the fit without these rows."""
    study = evidence.study
    others = study.on_rows(~np.isin(np.arange(len(evidence.frame)), rows))
    if not np.ptp(others.frame.of(others.frame.target)):
        return "the target does not vary."
    (after,) = estimates_of(others, study.plan.models)
    if not (changes := listed(_changes(evidence.estimate, after), 3)):
        return "the same features help, and by about as much."
    if study.options.reading.skip:  # or the next worst would follow, without end
        return f"{changes}. Check for a mistake there."
    lines = ",".join(map(str, sorted(study.line_of(np.array(rows)))))
    if study.rows.missing and not study.options.gaps and 2 * others.qr.n < study.rows.read:
        lines += " --gaps drop"  # or gaps may now cost over half of the rows
    return f"{changes}. Check for a mistake there. --skip-lines {lines} shows that fit."


def _changes(before: Estimate, after: Estimate) -> Iterator[str]:
    """The features that cross the line of significance, and slopes that move by two errors."""
    old, new = (AsWritten(each.fit).coefficients(each.covariance) for each in (before, after))
    for term in (term for term in before.terms if term not in before.fit.wholes):
        was, p = before.without([term]).p, after.without([term]).p
        if p is not None and is_significant(p) != is_significant(was):
            yield f"{term.name} {'helps' if is_significant(p) else 'could be chance'} ({p_is(p)})"
        elif len(before.fit.columns[term]) == len(after.fit.columns[term]) == 1:
            one, other = old[before.fit.columns[term][0]], new[after.fit.columns[term][0]]
            error = min(one.se or np.inf, other.se or np.inf)
            is_far = abs(one.estimate - other.estimate) > _FAR_OFF * error
            if is_far and is_significant(p):
                yield f"{term.name}'s slope goes from {one.estimate:.4g} to {other.estimate:.4g}"
