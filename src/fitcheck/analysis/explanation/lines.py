"""What the pictures of `explain` draw: the fitted line along a number, through the data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fitcheck.analysis.explanation.averages import Averages, Interval, is_defined
from fitcheck.analysis.explanation.inputs import Input
from fitcheck.analysis.results.estimate import Estimate
from fitcheck.analysis.study.recipe import make
from fitcheck.analysis.study.study import Study
from fitcheck.arrays import Floats, Ints
from fitcheck.model import randomness
from fitcheck.model.frame import Frame

_STOPS = 25
_MOST_LINES = 12
_ROWS_WITH_LAGS = 20_000


@dataclass(frozen=True)
class Line:
    """For the rows of one label. A point is the line plus its row's residual."""

    label: str
    x: Sequence[float]
    y: Sequence[Interval]
    points_x: Sequence[float]
    points_y: Sequence[float]


def lines_along(
    subject: Input, inputs: Sequence[Input], study: Study, estimate: Estimate
) -> list[Line]:
    """One for each label that it interacts with."""
    partners = (each for each in inputs if not set(each.terms).isdisjoint(subject.terms))
    partner = next((each for each in partners if 1 < len(each.labels) <= _MOST_LINES), None)
    positions, averages = _sample(study, estimate)
    subject = replace(subject, column=subject.column.take(positions))
    rows, fit = averages.design.frame.rows, estimate.fit
    labels = partner.column.values[positions][rows] if partner else np.zeros(len(rows))
    lines = []
    for label in partner.labels if partner else [0]:
        chosen = np.flatnonzero((labels == label) & ~np.isnan(subject.column.values[rows]))
        own = replace(averages, design=averages.design.take(chosen), groups=averages.groups[chosen])
        x = subject.column.values[rows[chosen]]
        if len(x) and (stops := dict(_stops(subject, own, x))):
            residuals = own.design.times(fit.to_residuals)[0] * fit.qr.scale
            y = np.interp(x, list(stops), [each.estimate for each in stops.values()]) + residuals
            name = f"{partner.name} {partner.column.label(label)}" if partner else ""
            lines.append(Line(name, list(stops), list(stops.values()), x.tolist(), y.tolist()))
    return lines


def _stops(subject: Input, averages: Averages, x: Floats) -> Iterator[tuple[float, Interval]]:
    """Evenly spaced, and closer where the rows are."""
    even, by_rows = np.linspace(x.min(), x.max(), _STOPS), np.quantile(x, np.linspace(0, 1, _STOPS))
    for value in np.union1d(even, by_rows).tolist():
        if is_defined(columns := averages.with_values(subject, value), averages):
            yield value, averages.levels(averages.shift(columns))[0]


def _sample(study: Study, estimate: Estimate) -> tuple[Ints, Averages]:
    """A table of as many rows as a chart can show. Lags need a run of them."""
    made, fitted = study.made, study.frame.rows
    positions = fitted[randomness.picks(len(fitted))]
    if made.recipe.has_lags:
        positions = np.arange(max(fitted[0] - _ROWS_WITH_LAGS // 2, 0), len(made.table))[
            :_ROWS_WITH_LAGS
        ]
    columns = {key: column.take(positions) for key, column in made.table.columns.items()}
    table = replace(made.table, columns=columns, places=made.table.places.take(positions))
    small = make(replace(made.recipe, filters=()), table)
    frame = study.filling.filled(Frame(small.columns, np.arange(len(table)), made.recipe.target))
    is_whole = np.all([np.isfinite(frame.of(each)) for each in made.recipe.in_use], axis=0)
    frame = frame.take(is_whole & np.isin(positions, fitted))
    design = estimate.fit.qr.design.on(frame.take(randomness.picks(len(frame))))
    return positions, Averages(
        estimate, small, study.filling, design, np.zeros(len(design.frame), np.intp)
    )
