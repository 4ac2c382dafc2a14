"""What the user typed about the rows, and the columns that it makes from a table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fitcheck.analysis.study.options import Options
from fitcheck.arrays import Floats, Mask
from fitcheck.errors import FitcheckError
from fitcheck.model.evaluation import applied, evaluate, is_condition
from fitcheck.model.terms.expression import OPERATIONS, Expression, column_node
from fitcheck.model.terms.parsing import define, parse
from fitcheck.model.terms.term import Variable, variable_of
from fitcheck.model.terms.tokens import Scope, require_column
from fitcheck.model.timeline import Timeline, direction_of
from fitcheck.notes import Note, quoted
from fitcheck.reading.cells import dates
from fitcheck.reading.cells.shapes import Texts
from fitcheck.reading.column import Column
from fitcheck.reading.names import Names
from fitcheck.reading.questions import way_to_numbers
from fitcheck.reading.table import Reader, Table

_COMPACT = re.compile(r"(19|20)\d{6}")
_FIRST_ROWS, _ROWS_IN_ORDER = 5, 50


@dataclass(frozen=True)
class Recipe:
    """Expressions name a column by its position in the first table, also for new rows."""

    target: Variable
    features: tuple[Variable, ...] = ()
    filters: tuple[Variable, ...] = ()
    weights: Variable | None = None
    cluster: Variable | None = None
    time: Variable | None = None
    """As it was given, or as a lag needs it. Rows without it are left out."""
    finds_time: bool = False
    fills_gaps: bool = False
    seed: int = 0

    @cached_property
    def essential(self) -> tuple[Variable, ...]:
        """Without these a row cannot be used, whatever is done about gaps in features."""
        return tuple(
            dict.fromkeys(filter(None, [self.target, self.weights, self.cluster, self.time]))
        )

    @cached_property
    def in_use(self) -> tuple[Variable, ...]:
        return tuple(dict.fromkeys([*self.essential, *self.features]))

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        return (*self.in_use, *self.filters)

    @cached_property
    def has_lags(self) -> bool:
        return any(variable.expression.has_lag for variable in self.variables)

    @cached_property
    def filled(self) -> tuple[Variable, ...]:
        """The features in which a gap does not cost the row. Nothing fills an unknown past."""
        features = self.features if self.fills_gaps else ()
        return tuple(each for each in features if not each.expression.has_lag)


@dataclass(frozen=True, eq=False)
class Made:
    """The variables of a recipe, on every row of a table."""

    recipe: Recipe
    table: Table
    columns: dict[Variable, Column]
    notes: tuple[Note, ...] = ()

    @cached_property
    def verdicts(self) -> Floats:
        """For each row 1 if it meets every filter, and else 0, a gap or an undefined value."""
        verdicts: Floats = np.broadcast_to(1.0, len(self.table))
        for each in self.recipe.filters:
            verdicts = applied(OPERATIONS["and"], [verdicts, self.columns[each].values])
        return verdicts

    @cached_property
    def passes(self) -> Mask:
        return np.asarray(self.verdicts == 1)


def scope_of(names: Names, options: Options) -> Scope:
    scope = Scope(names)
    for definition in options.define:
        define(scope, definition)
    return scope


def variable_in(scope: Scope, text: str) -> Variable:
    expression = parse(text, scope)
    require_column(expression, scope.names)
    return variable_of(expression)


def recipe_of(scope: Scope, options: Options, target: str, features: Iterable[Variable]) -> Recipe:
    def optional(text: str | None) -> Variable | None:
        return None if text is None else variable_in(scope, text)

    has_no_order = (options.time or "").lower() == "none" and not scope.has("none")
    cluster = optional(options.cluster)
    return Recipe(
        target=variable_in(scope, target),
        features=tuple(dict.fromkeys(features)),
        filters=tuple(variable_in(scope, text) for text in options.where),
        weights=optional(options.weights),
        cluster=cluster and _as_labels(cluster),
        time=None if has_no_order else optional(options.time),
        finds_time=options.time is None,
        fills_gaps=options.gaps == "fill",
        seed=options.seed,
    )


def columns_in(variables: Iterable[Variable], lagged: bool = True) -> list[int]:
    return list(dict.fromkeys(key for each in variables for key in each.expression.columns(lagged)))


def read_for(recipe: Recipe, reader: Reader) -> Table:
    """The recipe's columns, and any dates along which the rows may run."""
    in_any_order = recipe.has_lags or bool(recipe.filters)
    times = _likely_dates(reader, in_any_order) if recipe.finds_time else ()
    return reader.read({*columns_in(recipe.variables), *times})


def make(recipe: Recipe, table: Table) -> Made:
    if recipe.has_lags and recipe.finds_time:
        recipe = replace(recipe, time=_time_for_lags(table), finds_time=False)
    roles = {each: evaluate(each, table) for each in filter(None, [recipe.time, recipe.cluster])}
    time, series = (each and roles[each] for each in (recipe.time, recipe.cluster))
    if recipe.time and time and time.kind == "labels":
        require_numbers(time, recipe.time, "time")
    timeline = Timeline(time, series, table.places) if recipe.has_lags else None
    others = (each for each in recipe.variables if each not in roles)
    columns = roles | {each: evaluate(each, table, timeline, recipe.seed) for each in others}
    for each in recipe.filters:
        if not is_condition(columns[each]):
            raise FitcheckError(
                f"--where {quoted(each.name)} is no condition.", "Write it as in x>0 or g=east."
            )
    if recipe.weights:
        require_numbers(columns[recipe.weights], recipe.weights, "weights column")
    return Made(recipe, table, columns, tuple(timeline.notes()) if timeline else ())


def require_numbers(column: Column, variable: Variable, role: str) -> None:
    """Refuse labels or dates where only numbers will do."""
    name = quoted(variable.name)
    if column.kind == "empty":
        raise FitcheckError(
            f"No row is complete: the {role} {name} is empty.", "Choose another column."
        )
    if column.kind == "date" or column.is_categorical:
        example = f", such as {quoted(column.labels[0])}" if column.kind == "labels" else ""
        raise FitcheckError(
            f"The {role} {name} holds {'dates' if column.kind == 'date' else 'labels'}{example}, "
            "but it must hold numbers.",
            way_to_numbers(column) or "Choose a column of numbers.",
        )


def time_along(table: Table, rows: Mask | slice) -> Variable | None:
    """The first column of dates along which these rows run, up or down."""
    for position, column in table.columns.items():
        is_sound = column.kind == "date" and not column.problem
        if is_sound and direction_of(column.values[rows]) in ("rising", "falling"):
            return variable_of(column_node(position, column.name))
    return None


def _time_for_lags(table: Table) -> Variable | None:
    """A lag cannot go on beside dates that run neither way."""
    dated = [column for column in table.columns.values() if column.kind == "date"]
    if (time := time_along(table, slice(None))) or not dated:
        return time
    name = quoted(dated[0].name)
    raise dated[0].problem or FitcheckError(
        f"The dates in {name} are out of order, so it is not clear which row a lag takes.",
        f"Give --time {name} to go by them, with --cluster if there are several series, or "
        "--time none to take the row above.",
    )


def _likely_dates(reader: Reader, in_any_order: bool) -> Iterator[int]:
    """The columns that start with dates. Unless `in_any_order`, those must start in order."""
    rows = reader.source.first_rows()[:_ROWS_IN_ORDER]
    for position in range(len(reader.names.all)):
        first = [row[position] for row in rows[:_FIRST_ROWS] if position < len(row)]
        if any(map(_COMPACT.fullmatch, first)):
            yield position
        elif any(map(dates.looks_like_date, first)):
            cells = [row[position] for row in rows if position < len(row)]
            if in_any_order or _may_be_in_order(cells):
                yield position


def _may_be_in_order(cells: Sequence[str]) -> bool:
    readings = dates.in_each_order(Texts.of(cells)).values()
    most = max(np.isfinite(each.days).sum() for each in readings)
    fitting = (each.days for each in readings if np.isfinite(each.days).sum() == most)
    return any(direction_of(days) != "mixed" for days in fitting)


def _as_labels(variable: Variable) -> Variable:
    """Under its own name. As labels, long numbers keep all their digits."""
    return variable._replace(expression=Expression("cat", (variable.expression,), 0, variable.name))
