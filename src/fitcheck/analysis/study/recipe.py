"""What the user typed about the rows, and the columns that it makes from a table."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fitcheck.analysis.study.options import Options
from fitcheck.analysis.study.order import (
    as_date,
    likely_groups,
    likely_times,
    time_along,
    times_in,
    unclear_lag,
)
from fitcheck.arrays import Floats, Mask
from fitcheck.errors import FitcheckError
from fitcheck.model.evaluation import applied, evaluate, is_condition
from fitcheck.model.terms.expression import OPERATIONS, Expression
from fitcheck.model.terms.lists import split_list, terms_of
from fitcheck.model.terms.parsing import define, parse
from fitcheck.model.terms.term import Variable, variable_of
from fitcheck.model.terms.tokens import Scope, require_column
from fitcheck.model.timeline import Timeline
from fitcheck.notes import Note, quoted
from fitcheck.reading.column import Column
from fitcheck.reading.names import Names
from fitcheck.reading.periods import as_dates
from fitcheck.reading.questions import way_to_numbers
from fitcheck.reading.table import Reader, Table


@dataclass(frozen=True)
class Recipe:
    """Expressions name a column by its position in the first table, also for new rows."""

    target: Variable
    features: tuple[Variable, ...] = ()
    filters: tuple[Variable, ...] = ()
    weights: Variable | None = None
    clusters: tuple[Variable, ...] = ()
    series: Variable | None = None
    time: Variable | None = None
    """As it was given, or as a lag needs it. Rows without it are left out."""
    finds_time: bool = False
    fills_gaps: bool = False
    seed: int = 0

    @cached_property
    def essential(self) -> tuple[Variable, ...]:
        """Without these a row cannot be used, whatever is done about gaps in features."""
        roles = [self.target, self.weights, *self.clusters, self.series, self.time]
        return tuple(dict.fromkeys(filter(None, roles)))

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
    timeline: Timeline | None = None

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
    ways = [each for text in options.cluster for each in split_list(text, scope)]
    if len(ways) > 2:
        raise FitcheckError("--cluster takes at most 2 columns.", "For combinations, write a:b.")
    series = [each for text in options.series for each in split_list(text, scope)]
    series = series or (ways if len(ways) == 1 else [])
    return Recipe(
        target=variable_in(scope, target),
        features=tuple(dict.fromkeys(features)),
        filters=tuple(variable_in(scope, text) for text in options.where),
        weights=optional(options.weights),
        clusters=tuple(dict.fromkeys(_groups(scope, [text]) for text in ways)),
        series=_groups(scope, series) if series else None,
        time=None if has_no_order else optional(options.time),
        finds_time=options.time is None,
        fills_gaps=options.gaps == "fill",
        seed=options.seed,
    )


def columns_in(variables: Iterable[Variable], lagged: bool = True) -> list[int]:
    return list(dict.fromkeys(key for each in variables for key in each.expression.columns(lagged)))


def read_for(recipe: Recipe, reader: Reader, also: Sequence[int] = ()) -> Table:
    """The recipe's columns, and those that may order or group the rows."""
    used = [*columns_in(recipe.variables), *also]
    times = likely_times(reader) if recipe.finds_time else []
    groups = likely_groups(reader, [*used, *times])
    if recipe.has_lags and not recipe.series:  # an error may have to name even two series
        return reader.read(used, spare=[*times, *groups])
    return reader.read(used, spare=times, groups=groups)


def make(recipe: Recipe, table: Table, like: Timeline | None = None) -> Made:
    """New rows take their step in time from the first table's timeline."""
    series = evaluate(recipe.series, table) if recipe.series else None
    if recipe.has_lags and recipe.finds_time:
        recipe = replace(recipe, time=_time_for_lags(table, series), finds_time=False)
    time = evaluate(recipe.time, table) if recipe.time else None
    if recipe.time and time and time.kind != "date" and as_dates([time]):
        return make(replace(recipe, time=as_date(recipe.time)), table, like)
    if recipe.time and time and time.kind == "labels":
        require_numbers(time, recipe.time, "time")
    timeline = Timeline(time, series, len(table), like) if recipe.has_lags else None
    if recipe.time and time and timeline and len(timeline.repeats):
        name, place = recipe.time.name, table.places.of(timeline.repeats.min())
        within = f" within one {series.name}" if series else ""
        problem = f"{quoted(name)} repeats{within} on {place}, so a lag is ambiguous."
        raise unclear_lag(problem, table, replace(time, name=name), series)
    known = {recipe.time: time, recipe.series: series}
    columns = {
        each: known.get(each) or evaluate(each, table, timeline, recipe.seed)
        for each in recipe.variables
    }
    for each in recipe.filters:
        if not is_condition(columns[each]):
            hint = "Write it as in 'x>0' or g=east. Without quotes, a shell takes > for a file."
            raise FitcheckError(f"--where {quoted(each.name)} is no condition.", hint)
    if recipe.weights:
        require_numbers(columns[recipe.weights], recipe.weights, "weights column")
    operations = {node.operation for each in columns for node in each.expression.nodes()}
    notes = tuple(timeline.notes("adstock" in operations)) if timeline else ()
    return Made(recipe, table, columns, notes, timeline)


def remade(
    made: Made, variables: Sequence[Variable], given: Mapping[Expression, Column] | None = None
) -> dict[Variable, Column]:
    """Further variables, or the same with some of their parts `given`. Time stays as it is."""
    timeline = made.timeline
    if not timeline and any(each.expression.has_lag for each in variables):
        timeline = make(replace(made.recipe, features=tuple(variables)), made.table).timeline
    return {each: evaluate(each, made.table, timeline, given=given) for each in variables}


def require_numbers(column: Column, variable: Variable, role: str) -> None:
    """Refuse labels or dates where only numbers will do."""
    name = quoted(variable.name)
    if column.kind == "empty":
        raise FitcheckError(
            f"No row is complete: the {role} {name} is empty.", "Choose another column."
        )
    if column.kind == "date" or column.is_categorical:
        example = f", such as {quoted(column.labels[0])}" if column.kind == "labels" else ""
        hint = "Choose a column of numbers."
        if role == "target" and len(column.labels) == 2:
            label = max(column.labels).replace("'", "''")
            label = label if label.isalpha() else f"'{label}'"
            hint = f"For 0 and 1, give --target {shlex.quote(f'({variable.name}={label})')}."
        raise FitcheckError(
            f"The {role} {name} holds {'dates' if column.kind == 'date' else 'labels'}{example}, "
            "but it must hold numbers.",
            way_to_numbers(column) or hint,
        )


def _time_for_lags(table: Table, series: Column | None) -> Variable | None:
    """A lag cannot go on beside times that run neither way."""
    times = [
        each for each in times_in(table).values() if each.range[0] < each.range[1] or each.problem
    ]
    if (time := time_along(table, slice(None), series)) or not times:
        return time
    problem = f"{quoted(times[0].name)} is out of order, so it is not clear which row a lag takes."
    raise times[0].problem or unclear_lag(problem, table, times[0], series)


def _groups(scope: Scope, texts: Sequence[str]) -> Variable:
    """Each combination of some columns, which may also be typed as a:b."""
    terms = [term for text in texts for term in terms_of(text, scope)[-1:]]
    parts = tuple(variable.expression for term in terms for variable in term.variables)
    return variable_of(Expression("groups", parts, 0, ":".join(term.name for term in terms)))
