"""The rows that move a fit the most. Closed forms: statsmodels refits the model for each row."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from fitcheck.analysis.results.models import SIGNIFICANCE
from fitcheck.analysis.study.study import Study
from fitcheck.arrays import Floats, Ints
from fitcheck.batch import joined
from fitcheck.model.fit.fit import Fit, Projection
from fitcheck.model.rows.cases import Cases
from fitcheck.notes import Note, counted, listed
from fitcheck.reading.cells import dates
from fitcheck.threads import ordered_map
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


def influence_of(study: Study, fit: Fit) -> Influence:
    """From all rows, in one pass."""
    if not fit.rss:
        return Influence()
    design = fit.factor.design

    def candidates(cases: Cases) -> tuple[Cases, int]:
        rows = fit.project(cases)
        chosen = np.unique(np.concatenate(_rankings(rows)))
        return cases.take(chosen), int(np.count_nonzero(rows.is_pinned))

    parts = (part for cases in study.fitted_rows for part in design.slices(cases, fit.rank))
    found, pinned = zip(*ordered_map(candidates, parts), strict=True)
    cases = joined(found)
    cases = cases.take(cases.lines.argsort())
    rows = fit.project(cases)
    by_cooks, by_error, of_leverage_one = (
        [_row(fit, cases, rows, number) for number in ranking] for ranking in _rankings(rows)
    )
    outliers = {row.line: row for row in [*by_error, *by_cooks] if _is_outlier(row, fit)}
    return Influence((*by_cooks, *of_leverage_one), tuple(outliers.values()), sum(pinned))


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


def _rankings(rows: Projection) -> tuple[Ints, Ints, Ints]:
    """The first few rows by Cook's distance, by studentized residual, and of leverage 1."""
    free = np.flatnonzero(~rows.is_pinned)
    errors = rows.loo_errors[free]
    by_cooks = _largest(errors**2 * rows.leverage[free])
    by_error = _largest(errors * rows.residuals[free])
    return free[by_cooks], free[by_error], np.flatnonzero(rows.is_pinned)[:_LISTED]


def _largest(values: Floats) -> Ints:
    """The earliest comes first on a tie."""
    rows = np.arange(len(values))
    if len(values) > _LISTED:
        rows = np.flatnonzero(values >= np.partition(values, -_LISTED)[-_LISTED])
    return rows[(-values[rows]).argsort(kind="stable")[:_LISTED]]


def _row(fit: Fit, cases: Cases, rows: Projection, number: int) -> InfluentialRow:
    leverage, studentized, cooks = min(float(rows.leverage[number]), 1.0), None, None
    if not rows.is_pinned[number]:
        internal = float(rows.residuals[number] / np.sqrt(fit.variance * (1 - leverage)))
        cooks = float(fit.cooks_distances(rows.residuals[number], leverage))
        rest = fit.df_resid - internal**2
        if fit.df_resid > 1 and rest > NO_VARIANCE * fit.df_resid:
            studentized = internal * float(np.sqrt((fit.df_resid - 1) / rest))
    line, position = int(cases.lines[number]), int(cases.positions[number])
    return InfluentialRow(line, position, leverage, studentized, cooks, _values(fit, cases, number))


def _values(fit: Fit, cases: Cases, number: int) -> dict[str, float | str]:
    specification = fit.factor.specification
    recipe = specification.recipe
    found: dict[str, float | str] = {}
    for variable in [recipe.target, *recipe.features]:
        value = found[variable.name] = float(cases.of(variable)[number])
        if (marker := specification.filling.markers.get(variable)) and cases.of(marker)[number]:
            found[variable.name] = "gap"
        elif variable in specification.labels:
            found[variable.name] = specification.labels[variable][value]
        elif recipe.kinds[variable] == "date":
            found[variable.name] = dates.as_text(value)
    return found


def _is_outlier(row: InfluentialRow, fit: Fit) -> bool:
    """A rare label alone gives a row a large Cook's distance, but not a large residual."""
    if row.cooks_d is None or fit.df_resid < 2:
        return False
    size = np.inf if row.studentized is None else abs(row.studentized)
    is_far = 2 * fit.factor.n * stdtr(fit.df_resid - 1, -size) < SIGNIFICANCE
    has_labels = bool(fit.factor.specification.labels)
    return bool(is_far or (row.cooks_d > _DOMINANT_COOKS and (size > _FAR_OFF or not has_labels)))


def _described(rows: Sequence[InfluentialRow]) -> str:
    first, *others = rows
    values = [f"{name} {_shown(value)}" for name, value in first.values.items()][:_MOST_VALUES]
    return listed([f"line {first.line} ({', '.join(values)})", *(str(row.line) for row in others)])


def _shown(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.7g}"


def _lines(rows: Iterable[InfluentialRow]) -> str:
    return ",".join(map(str, sorted(row.line for row in rows)))
