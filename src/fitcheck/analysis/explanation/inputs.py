"""What a model's features are made of, and the usual way to change each."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fitcheck.analysis.study.study import Study
from fitcheck.model.evaluation import is_condition
from fitcheck.model.fit import Fit
from fitcheck.model.terms.expression import LOG_BASES, OPERATIONS, Expression, column_node
from fitcheck.model.terms.term import Term, Variable, variable_of
from fitcheck.reading.column import Column

ONE_PERCENT = 1.01


@dataclass(frozen=True, eq=False)
class Input:
    """A column of the table. Or else a variable that speaks for itself, as month(d) does.

    `made` has the variables that follow it. It has `labels`, or a `step`, or goes up by 1%.
    """

    source: Variable
    column: Column
    made: tuple[Variable, ...]
    terms: tuple[Term, ...]
    labels: Sequence[float] = ()
    step: float | None = None

    @property
    def name(self) -> str:
        return self.source.name


def inputs_of(study: Study, fit: Fit, terms: Sequence[Term]) -> Iterator[Input]:
    """In the order of the features. Absorbed labels are left out."""
    table, variables = study.made.table, dict.fromkeys(v for t in terms for v in t.variables)
    followers: dict[Variable, list[Variable]] = {}
    for variable in variables:
        keys = variable.expression.columns()
        columns = (variable_of(column_node(key, table.columns[key].name)) for key in keys)
        for source in [variable] if _stands_alone(variable, study, list(variables)) else columns:
            followers.setdefault(source, []).append(variable)
    for source, made in followers.items():
        column = study.made.columns.get(source) or table.columns[source.column]
        using = tuple(term for term in terms if not set(made).isdisjoint(term.variables))
        if set(using).isdisjoint(fit.absorbed):
            yield Input(source, column, tuple(made), using, *_change(study, column, made))


def _stands_alone(variable: Variable, study: Study, others: Sequence[Variable]) -> bool:
    """Moving its column would not show what it does, or would be moving the target."""
    node, keys = variable.expression, set(variable.expression.columns())
    parts = [each.operation for each in node.nodes() if each.arguments]
    if not keys.isdisjoint(study.frame.target.expression.columns()) and node.has_lag:
        return True
    if any(OPERATIONS[part].takes == "dates" for part in parts if part in OPERATIONS):
        return True
    if set(parts) <= {"cat", "lag"}:
        return False
    column = study.made.columns[variable]
    is_only = all(keys.isdisjoint(each.expression.columns()) for each in others if each != variable)
    is_change = node.operation == "-" and node.has_lag
    return column.is_categorical or is_change or (is_only and is_condition(column))


def _change(
    study: Study, column: Column, made: Sequence[Variable]
) -> tuple[Sequence[float], float | None]:
    """Its labels, or else its step: the largest power of ten within its standard deviation."""
    values = (
        column.values[study.frame.rows] if len(study.frame) < len(column.values) else column.values
    )
    values = values[~np.isnan(values)] if column.gaps else values
    labelled = [each for each in map(study.made.columns.get, made) if each and each.is_categorical]
    if labelled or column.is_categorical or (column.is_whole and is_condition(column)):
        return (labelled[0] if labelled else column).in_order(np.unique(values).tolist()), None
    if all(_is_inside_log(each.expression, column) for each in made):
        return (), None
    step = 10.0 ** math.floor(math.log10(float(values.std(ddof=1)) or 1))
    return (), max(step, 1) if column.is_whole else step


def _is_inside_log(node: Expression, column: Column) -> bool:
    """Whether each use of the column is."""
    if node.operation == "column":
        return node.text != column.name
    return node.operation in LOG_BASES or all(_is_inside_log(e, column) for e in node.arguments)
