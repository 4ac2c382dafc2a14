"""The fitted line along a column of numbers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from fitcheck.analysis.explanation.averages import Averages
from fitcheck.analysis.explanation.changes import Input
from fitcheck.analysis.study.recipe import remade
from fitcheck.arrays import Floats
from fitcheck.model import randomness
from fitcheck.model.coefficients import Interval
from fitcheck.model.terms.expression import Expression
from fitcheck.model.terms.term import variable_of
from fitcheck.reading.column import Column

_STOPS, _MOST_LINES = 20, 12


@dataclass(frozen=True)
class Line:
    """For the rows of one label. A point is the line plus its row's residual."""

    label: str
    stops: dict[float, Interval]
    x: Sequence[float]
    y: Sequence[float]


def turn_of(subject: Input, whole: Averages) -> tuple[str, float] | None:
    """Where a curve is 'highest' or 'lowest', if that is clearly past both of its ends."""
    rows = randomness.picks(len(whole.codes))
    x, some = subject.column.values[whole.design.frame.rows[rows]], whole.on(rows)
    stops = _stops(subject, x[~np.isnan(x)], some, {})
    places, levels = np.array(list(stops)), list(stops.values())
    for word, pick in (("highest", max), ("lowest", min)) if stops else ():
        turn = pick(levels, key=attrgetter("estimate"))
        if _are_apart(turn, levels[0]) and _are_apart(turn, levels[-1]):
            around = places[max(levels.index(turn) - 2, 0) : levels.index(turn) + 3]
            finer = _stops(subject, around, some, {})
            return word, pick(finer, key=lambda at: finer[at].estimate)
    return None


def _are_apart(one: Interval, other: Interval) -> bool:
    reach = sum(each.high - each.estimate if each.high else math.inf for each in (one, other))
    return abs(one.estimate - other.estimate) > reach


def as_drawn(subject: Input, averages: Averages) -> Input:
    """A spend is drawn with its carry-over: no row shows what it would do if it were kept up."""
    nodes = {
        node for term in subject.terms for v in term.variables for node in v.expression.nodes()
    }
    carried = [e for e in nodes if e.operation == "adstock" and subject.node in e.nodes()]
    if len(carried) != 1:
        return subject
    (column,) = remade(averages.study.made, [variable_of(carried[0])]).values()
    return replace(subject, node=carried[0], column=column)


def lines_along(subject: Input, inputs: Sequence[Input], whole: Averages) -> Iterator[Line]:
    """One for each label that it interacts with, on as many rows as a chart can show."""
    partners = (each for each in inputs if not set(each.terms).isdisjoint(subject.terms))
    partner = next((each for each in partners if 1 < len(each.labels) <= _MOST_LINES), None)
    fit, rows = whole.estimate.fit, whole.design.frame.rows
    labels = partner.column.values[rows] if partner else np.zeros(len(rows))
    known = np.flatnonzero(~np.isnan(subject.column.values[rows] + labels))
    chosen = known[randomness.picks(len(known))]
    for label in np.unique(labels[chosen]).tolist():
        own, given = chosen[labels[chosen] == label], partner.at(label) if partner else {}
        averages = whole.on(chosen)
        if not averages.can_tell(given):  # as when the label never changes within absorbed ones
            averages = whole.on(own)
        x = subject.column.values[rows[own]]
        if stops := _stops(subject, x, averages, given):
            line = np.interp(x, list(stops), [each.estimate for each in stops.values()])
            residuals = whole.design.take(own).times(fit.to_residuals)[0] * fit.qr.scale
            name = f"{partner.node.text} {partner.column.label(label)}" if partner else ""
            yield Line(name, stops, list(x), list(line + residuals))


def _stops(
    subject: Input, x: Floats, averages: Averages, given: dict[Expression, Column]
) -> dict[float, Interval]:
    """The mean prediction at some values that are evenly apart, and some where rows are dense."""
    even, dense = np.linspace(x.min(), x.max(), _STOPS), np.quantile(x, np.linspace(0, 1, _STOPS))
    stops = {}
    for at in np.union1d(even, dense).tolist():
        if (columns := averages.columns_with(subject.at(at) | given)) is not None:
            (stops[at],) = averages.levels(averages.shift(columns))
    return {at: level for at, level in stops.items() if not math.isnan(level.estimate)}
