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
from fitcheck.model.absorption import is_nested
from fitcheck.model.coefficients import Interval
from fitcheck.model.evaluation import is_condition
from fitcheck.model.fit import are_fixed
from fitcheck.model.terms.expression import COMPARISONS, LOG_BASES, OPERATIONS, Expression
from fitcheck.model.terms.term import Term, variable_of
from fitcheck.reading.column import Column

Uses = list[tuple[Term, list[Expression]]]
"""The terms that hold an input, each with the functions around it."""
_ONE_PERCENT = 1.01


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

    @property
    def is_fixed(self) -> bool:
        return are_fixed(self.labels, self.column)

    @property
    def moved(self) -> Floats:
        values = self.column.values
        return values * _ONE_PERCENT if self.is_logged else values + self.step

    def is_nested(self, study: Study) -> bool:
        """Whether each label lies inside one cluster, so that clusters cannot show its error."""
        if not (self.labels and study.errors.groups):
            return False
        codes, _ = pd.factorize(self.column.values[study.frame.rows], use_na_sentinel=False)
        return any(is_nested(codes, each) for each in study.errors.groups)

    def in_words(self, *labels: str) -> tuple[str, str]:
        """The change between two labels, or by a step: in short, and to open a sentence."""
        name, size = self.node.text, "1%" if self.is_logged else f"{self.step:,.15g}"
        if labels:
            return " → ".join(labels), f"{name} being {labels[1]} rather than {labels[0]}"
        if self.column.kind == "date" and not self.is_logged:
            size += " day" if self.step == 1 else " days"
            return f"+{size}", f"A {name} {size} later"
        return f"+{size}", f"{size} more {name}"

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
    cause: str = field(metadata=NOT_IN_JSON, repr=False)
    is_fixed: bool = field(metadata=NOT_IN_JSON, repr=False)
    """Whether it is between two of many labels."""
    speaks_for: tuple[str, ...] = field(default=(), metadata=NOT_IN_JSON, repr=False)
    """The columns whose own changes say no more than this joint one."""
    turn: tuple[str, float] | None = field(default=None, metadata=NOT_IN_JSON, repr=False)
    depends_on: tuple[str, ...] = field(default=(), metadata=NOT_IN_JSON, repr=False)
    """The columns along which this average differs, by a product or a power."""


@dataclass(frozen=True, kw_only=True)
class Mean(Interval):
    """The mean prediction, if every row had this label."""

    column: str
    per: str | None
    label: str


def inputs_of(averages: Averages) -> list[Input]:
    """In the order of the features. Absorbed labels are left out."""
    inputs = list(_inputs(averages))
    made = [each for each in inputs if each.node.arguments]
    return [
        replace(own, held={e.node: e.column for e in made if own.node in [*e.node.nodes()][1:]})
        for own in inputs
    ]


def _inputs(averages: Averages) -> Iterator[Input]:
    uses: dict[Expression, Uses] = {}
    for term in averages.estimate.terms:
        for variable in term.variables:
            for *above, node in _paths(variable.expression, averages):
                uses.setdefault(node, []).append((term, above))
    for node, found in uses.items():
        if not any(term in averages.estimate.fit.absorbed for term, _ in found):
            yield input_of(node, found, averages)


def input_of(node: Expression, uses: Uses, averages: Averages) -> Input:
    categories = [each for _, above in uses for each in above[-1:] if each.operation == "cat"]
    (column,) = remade(averages.study.made, [variable_of([*categories, node][0])]).values()
    values = column.values[averages.study.frame.rows]
    values = values[~np.isnan(values)] if column.gaps else values
    has_labels = column.is_categorical or (column.is_whole and is_condition(column))
    labels = column.in_order(pd.unique(values).tolist()) if has_labels else []
    terms = tuple(dict.fromkeys(term for term, _ in uses))
    is_logged = all(any(each.operation in LOG_BASES for each in above) for _, above in uses)
    spread = float(values.std(ddof=1)) if len(values) > 1 else 0
    step = 10.0 ** math.floor(math.log10(spread or 1))
    return Input(node, column, terms, labels, is_logged, max(step, float(column.is_whole)))


def _paths(node: Expression, averages: Averages) -> Iterator[list[Expression]]:
    """From a feature down to each of its inputs."""
    if node.operation == "column" or _speaks_for_itself(node, averages):
        yield [node]
    else:
        yield from ([node, *path] for each in node.arguments for path in _paths(each, averages))


def _speaks_for_itself(node: Expression, averages: Averages) -> bool:
    """It was named by --define, or moving its column would not show what it does."""
    study, columns = averages.study, set(node.columns())
    users = sum(not columns.isdisjoint(v.expression.columns()) for v in study.made.recipe.features)
    is_test = node.operation in (*COMPARISONS, "in", "and", "or", "missing")
    if node in study.plan.scope.defined.values():  # but a square beside its column moves with it
        return len(columns) > 1 or users == 1 or (is_test and bool(columns))
    if node.operation in ("lag", "adstock"):
        return not columns.isdisjoint(study.frame.target.expression.columns())
    if is_test:
        return users == 1
    is_of_dates = node.operation in OPERATIONS and OPERATIONS[node.operation].takes == "dates"
    return is_of_dates or node.operation == "date" or (node.operation == "-" and node.has_lag)


def average_changes(study: Study, estimate: Estimate) -> list[Change]:
    """For the charts of other commands. Features of many labels are left out."""
    averages = Averages.of(study, estimate)
    few = (each for each in inputs_of(averages) if not each.is_fixed)
    return [change for each in few for change in changes_of(each, averages)[0]]


def changes_of(subject: Input, averages: Averages) -> tuple[list[Change], list[Mean]]:
    """Whatever the data cannot tell is left out."""
    if not subject.labels:
        return list(_by_step(subject, averages)), []
    found = {subject.column.label(each): subject.shift(averages, each) for each in subject.labels}
    shifts = {label: shift for label, shift in found.items() if shift is not None}
    changes: list[Change] = []
    first = next(iter(shifts), "")
    for label in list(shifts)[1:]:
        words = subject.in_words(first, label)
        changes += changes_for(subject, averages, shifts[label] - shifts[first], words)
    means = [
        Mean(**vars(level), column=subject.node.text, per=per, label=label)
        for label in (shifts if changes else ())
        for per, level, shift in zip(
            averages.groups, averages.levels(shifts[label]), shifts[label], strict=True
        )
        if averages.estimate.fit.can_tell(shift)
    ]
    return changes, means


def _by_step(subject: Input, averages: Averages) -> Iterator[Change]:
    """A filled gap takes no step, so it does not count in the average."""
    values = subject.column.values
    if (shift := subject.shift(averages, subject.moved)) is not None:
        if subject.column.gaps and averages.study.filling.with_gaps:
            is_known = ~np.isnan(values[averages.design.frame.rows])
            shift *= (averages.sizes / np.bincount(averages.codes, is_known).clip(min=1))[:, None]
        yield from changes_for(subject, averages, shift, subject.in_words())


def changes_for(
    subject: Input, averages: Averages, shifts: Floats, words: tuple[str, str]
) -> Iterator[Change]:
    base = LOG_BASES.get(averages.design.frame.target.expression.operation, math.e)
    size = math.log(_ONE_PERCENT, base) if subject.is_logged else subject.step
    for per, found in zip(averages.groups, averages.changes(shifts), strict=True):
        if found:
            yield Change(
                **vars(found),
                column=subject.node.text,
                per=per,
                change=words[0],
                slope=None if subject.labels else found.estimate / size,
                percent=averages.in_percent(found.estimate),
                cause=words[1],
                is_fixed=subject.is_fixed,
            )
