"""What a model's features are made of, and what goes with the usual change in each."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fitcheck.analysis.explanation.averages import Averages
from fitcheck.analysis.results.models import Doubt, Estimate
from fitcheck.analysis.results.result import NOT_IN_JSON
from fitcheck.analysis.study.recipe import remade
from fitcheck.analysis.study.study import Study
from fitcheck.arrays import Floats
from fitcheck.model import randomness
from fitcheck.model.coefficients import Interval
from fitcheck.model.evaluation import is_condition
from fitcheck.model.fit import FIXED_LABELS
from fitcheck.model.terms.expression import COMPARISONS, LOG_BASES, OPERATIONS, Expression
from fitcheck.model.terms.term import Term, variable_of
from fitcheck.reading.column import Column

_ONE_PERCENT = 1.01
_STOPS, _MOST_LINES = 20, 12


@dataclass(frozen=True, eq=False)
class Input:
    """A column, or a part of a feature that speaks for itself, as month(d) does.

    It goes through its `labels` if it has any, and else up by 1% or by its `step`.
    """

    node: Expression
    column: Column
    terms: tuple[Term, ...]
    labels: Sequence[float]
    is_logged: bool
    step: float
    held: Mapping[Expression, Column] = field(default_factory=dict)
    """The other inputs that are made from it. They stay as they are."""

    def at(self, values: Floats | float) -> dict[Expression, Column]:
        return {**self.held, self.node: self.column.holding(values)}

    def shift(self, averages: Averages, values: Floats | float) -> Floats | None:
        """Once it has these values. None if a feature is then undefined."""
        columns = averages.columns_with(self.at(values))
        has_others = any(
            len(v.expression.columns()) > 1 or v.expression.has_lag for v in columns or ()
        )
        are_constant = np.isscalar(values) and not (has_others or self.held)
        return None if columns is None else averages.shift(columns, are_constant)


@dataclass(frozen=True, kw_only=True)
class Change(Interval):
    """`slope` is for one unit, or one unit of the log. `percent` is for a log target."""

    column: str
    per: str | None
    change: str
    slope: float | None
    percent: float | None
    doubts: tuple[Doubt, ...] = ()
    labels: tuple[str, ...] = field(metadata=NOT_IN_JSON, repr=False)
    """The reference and the other label, for a change between labels."""
    is_fixed: bool = field(metadata=NOT_IN_JSON, repr=False)
    """Whether those are among many."""
    depends_on: tuple[str, ...] = field(default=(), metadata=NOT_IN_JSON, repr=False)
    """The columns along which this average differs, by a product or a power."""


@dataclass(frozen=True, kw_only=True)
class Mean(Interval):
    """The mean prediction, if every row had this label."""

    column: str
    per: str | None
    label: str


@dataclass(frozen=True)
class Line:
    """For the rows of one label. A point is the line plus its row's residual."""

    label: str
    stops: dict[float, Interval]
    x: Sequence[float]
    y: Sequence[float]


def inputs_of(averages: Averages) -> list[Input]:
    """In the order of the features. Absorbed labels are left out."""
    inputs = list(_inputs(averages))
    made = [each for each in inputs if each.node.arguments]
    return [
        replace(own, held={e.node: e.column for e in made if own.node in [*e.node.nodes()][1:]})
        for own in inputs
    ]


def _inputs(averages: Averages) -> Iterator[Input]:
    terms, study = averages.estimate.terms, averages.study
    uses: dict[Expression, list[tuple[Term, Sequence[Expression]]]] = {}
    for term in terms:
        for variable in term.variables:
            for *above, node in _paths(variable.expression, averages):
                uses.setdefault(node, []).append((term, above))
    for node, found in uses.items():
        using = tuple(dict.fromkeys(term for term, _ in found))
        if not set(using).isdisjoint(averages.estimate.fit.absorbed):
            continue
        categories = [each for _, above in found for each in above[-1:] if each.operation == "cat"]
        (column,) = remade(study.made, [variable_of([*categories, node][0])]).values()
        values = column.values[study.frame.rows]
        values = values[~np.isnan(values)] if column.gaps else values
        has_labels = column.is_categorical or (column.is_whole and is_condition(column))
        labels = column.in_order(pd.unique(values).tolist()) if has_labels else []
        is_logged = all(any(each.operation in LOG_BASES for each in above) for _, above in found)
        spread = float(values.std(ddof=1)) if len(values) > 1 else 0
        step = 10.0 ** math.floor(math.log10(spread or 1))
        yield Input(node, column, using, labels, is_logged, max(step, float(column.is_whole)))


def _paths(node: Expression, averages: Averages) -> Iterator[list[Expression]]:
    """From a feature down to each of its inputs."""
    if node.operation == "column" or _speaks_for_itself(node, averages):
        yield [node]
    else:
        yield from ([node, *path] for each in node.arguments for path in _paths(each, averages))


def _speaks_for_itself(node: Expression, averages: Averages) -> bool:
    """It was named by --define, or moving its column would not show what it does."""
    study, columns = averages.study, set(node.columns())
    if node in study.plan.scope.defined.values():
        return bool(columns)
    if node.operation in ("lag", "adstock"):
        return not columns.isdisjoint(study.frame.target.expression.columns())
    if node.operation in (*COMPARISONS, "in", "and", "or", "missing"):
        features = study.made.recipe.features
        return sum(not columns.isdisjoint(each.expression.columns()) for each in features) == 1
    is_of_dates = node.operation in OPERATIONS and OPERATIONS[node.operation].takes == "dates"
    return is_of_dates or node.operation == "date" or (node.operation == "-" and node.has_lag)


def average_changes(study: Study, estimate: Estimate) -> list[Change]:
    """For the charts of other commands. Features of many labels are left out."""
    averages = Averages.of(study, estimate)
    few = (each for each in inputs_of(averages) if len(each.labels) < FIXED_LABELS)
    return [change for each in few for change in changes_of(each, averages)[0]]


def changes_of(subject: Input, averages: Averages) -> tuple[list[Change], list[Mean]]:
    """Whatever the data cannot tell is left out."""
    if not subject.labels:
        return list(_by_step(subject, averages)), []
    found = {subject.column.label(each): subject.shift(averages, each) for each in subject.labels}
    shifts = {label: shift for label, shift in found.items() if shift is not None}
    changes = [
        change
        for first in list(shifts)[:1]
        for label in list(shifts)[1:]
        for change in _changes(subject, averages, shifts[label] - shifts[first], first, label)
    ]
    means = [
        Mean(**vars(level), column=subject.node.text, per=per, label=label)
        for label in (shifts if changes else ())
        for per, level in zip(averages.groups, averages.levels(shifts[label]), strict=True)
        if not math.isnan(level.estimate)
    ]
    return changes, means


def _by_step(subject: Input, averages: Averages) -> Iterator[Change]:
    """A filled gap takes no step, so it does not count in the average."""
    values = subject.column.values
    moved = values * _ONE_PERCENT if subject.is_logged else values + subject.step
    if (shift := subject.shift(averages, moved)) is not None:
        if subject.column.gaps and averages.study.filling.with_gaps:
            is_known = ~np.isnan(values[averages.design.frame.rows])
            shift *= (averages.sizes / np.bincount(averages.codes, is_known).clip(min=1))[:, None]
        yield from _changes(subject, averages, shift)


def _changes(subject: Input, averages: Averages, shifts: Floats, *labels: str) -> Iterator[Change]:
    text, size = f"+{subject.step:,.15g}", subject.step
    if subject.column.kind == "date":
        text += " day" if size == 1 else " days"
    if subject.is_logged:
        base = LOG_BASES.get(averages.design.frame.target.expression.operation, math.e)
        text, size = "+1%", math.log(_ONE_PERCENT, base)
    for per, found in zip(averages.groups, averages.changes(shifts), strict=True):
        if found:
            yield Change(
                **vars(found),
                column=subject.node.text,
                per=per,
                change=" → ".join(labels) or text,
                slope=None if labels else found.estimate / size,
                percent=averages.in_percent(found.estimate),
                labels=labels,
                is_fixed=len(subject.labels) >= FIXED_LABELS,
            )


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
