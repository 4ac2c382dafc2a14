"""From what was typed to a recipe for the rows, and the checks that wait for a whole pass."""

import difflib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from fitcheck.analysis.study.options import Options
from fitcheck.analysis.study.times import likely_dates, possible_times
from fitcheck.errors import FitcheckError, ReadAgain
from fitcheck.model.rows.clock import Lessons
from fitcheck.model.rows.recipe import Recipe
from fitcheck.model.rows.stage import Stage
from fitcheck.model.terms.expression import Expression
from fitcheck.model.terms.functions import OPERATIONS
from fitcheck.model.terms.kinds import Checker, origin
from fitcheck.model.terms.parsing import define, parse
from fitcheck.model.terms.term import Variable, variable_of
from fitcheck.model.terms.tokens import Scope
from fitcheck.notes import Note, listed, quoted
from fitcheck.reading.blocks.codebook import Codebook
from fitcheck.reading.column import Column
from fitcheck.reading.table import Table

_CLUSTER_COLUMN = -2
"""Sets the cluster's variable, which gets numbers of its own, apart from a feature of that name."""


class Shaping:
    """The options that shape one table. It outlives a pass, and keeps what the pass taught it."""

    def __init__(
        self, table: Table, options: Options, finds_time_for_lags_only: bool = False
    ) -> None:
        self.table, self.options, self.lessons = table, options, Lessons()
        self.scope = Scope(table.names)
        for definition in options.define:
            define(self.scope, definition)
        self.filters = tuple(map(self.variable, options.where))
        self.weights = self._optional(options.weights)
        cluster = self._optional(options.cluster)
        self.cluster = cluster._replace(column=_CLUSTER_COLUMN) if cluster else None
        has_no_order = (options.time or "").lower() == "none" and not self.scope.has("none")
        self._time = None if has_no_order else self._optional(options.time)
        self._dates = likely_dates(table) if options.time is None else []
        self._time_is_optional = finds_time_for_lags_only
        self._other_times: list[Variable] = []
        self._named_labels: Mapping[int, Mapping[str, str]] = {}

    def variable(self, text: str) -> Variable:
        expression = parse(text, self.scope)
        if expression.operation == "number":  # a heading such as 2024 that is not there
            expression = Expression("word", text=expression.text)
        return variable_of(expression)

    def survey(self, variables: Iterable[Variable], everything: bool = False) -> dict[int, Column]:
        if everything:
            return self.table.survey(range(len(self.table.names.all)), thorough=True)
        variables = [*variables, *self._roles]
        for variable in variables:
            if not variable.expression.columns():
                Checker({}, self.table.names).checked(variable.expression)
                raise FitcheckError(f"{quoted(variable.name)} names no column.", "Name one in it.")
        positions = {position for each in variables for position in each.expression.columns()}
        return self.table.survey(positions.union(self._dates))

    def recipe(
        self, columns: Mapping[int, Column], target: Variable, features: Sequence[Variable]
    ) -> Recipe:
        variables = [target, *features, *self._roles]
        time = self._time or self._guessed_time(columns, variables)
        checker = Checker(columns, self.table.names)
        formulas = {
            each: checker.checked(each.expression) for each in filter(None, [*variables, time])
        }
        self._named_labels = checker.labels
        local = {key: replace(columns[key], local_clock=True) for key in checker.calendars}
        recipe = Recipe(
            columns=_freed({**columns, **local}, [formulas[feature] for feature in features]),
            formulas=formulas,
            target=target,
            features=tuple(features),
            filters=self.filters,
            weights=self.weights,
            cluster=self.cluster,
            time=time,
            time_is_given=self._time is not None,
            known_labels={position: list(keys) for position, keys in checker.labels.items()},
            fills_gaps=self.options.gaps == "fill",
            seed=self.options.seed,
        )
        self._check_kinds(recipe)
        return recipe

    def stage(self, recipe: Recipe, watched: Collection[int] = ()) -> Stage:
        return Stage(self.table, recipe, self.lessons, watched)

    def check(self, stage: Stage) -> None:
        """After a pass."""
        if stage.recipe.time and not stage.clock.direction.is_one_way and self._other_times:
            self.lessons.out_of_order.add(stage.recipe.time)
            raise ReadAgain
        for position, named in self._named_labels.items():
            if isinstance(book := self.table.tallies[position], Codebook):
                _require_labels(book, named, self.scope)

    def notes(self, stage: Stage) -> list[Note]:
        """On how the table was read, and on what a lag means in it."""
        recipe = stage.recipe
        notes = self.table.notes(recipe.columns_of([*recipe.in_use, *recipe.filters]))
        if recipe.has_lags and not recipe.time:
            within = f" with the same {recipe.cluster.name}" if recipe.cluster else ""
            message = f"A lag takes the row above{within}. To go by a column, give --time."
            notes.append(Note("lag_by_row", message))
        if recipe.time and stage.clock.has_uneven_steps:
            unit = " days" if recipe.kinds[recipe.time] == "date" else ""
            steps = f"{stage.clock.shortest_step:.4g} to {stage.clock.longest_step:.4g}{unit}"
            message = f"A lag counts rows, and those of {recipe.time.name} are {steps} apart."
            notes.append(Note("uneven_steps", message))
        return notes

    @property
    def _roles(self) -> list[Variable]:
        return [*self.filters, *filter(None, [self.weights, self.cluster, self._time])]

    def _optional(self, text: str | None) -> Variable | None:
        return None if text is None else self.variable(text)

    def _guessed_time(
        self, columns: Mapping[int, Column], variables: Sequence[Variable]
    ) -> Variable | None:
        has_lags = any(variable.expression.has_lag for variable in variables)
        if self._time_is_optional and not has_lags:
            return None
        dates = [columns[position] for position in self._dates]
        is_filtered = bool(self.filters) and not has_lags
        times = possible_times(self.table, dates, self.lessons.out_of_order, has_lags, is_filtered)
        self._other_times = times[1:]
        return times[0] if times else None

    def _check_kinds(self, recipe: Recipe) -> None:
        if self.weights:
            require_numbers(recipe, self.weights, "weights column")
        if self._time and recipe.kinds[self._time] == "labels":
            require_numbers(recipe, self._time, "time")
        for role in filter(None, [self._time, self.cluster]):
            if role.expression.has_lag:
                raise FitcheckError(f"{role.name} cannot order the rows.", "Name a plain column.")
        for each in self.filters:
            if not _is_condition(recipe.formulas[each], recipe.columns):
                raise FitcheckError(
                    f"--where {quoted(each.name)} is no condition.", "Write it as in x>0 or g=east."
                )


def _is_condition(formula: Expression, columns: Mapping[int, Column]) -> bool:
    source = origin(formula)
    if source.operation == "column":
        column = columns[int(source.value)]
        return column.kind == "number" and set(column.examples) <= {0, 1}
    return source.operation in OPERATIONS and OPERATIONS[source.operation].is_condition


def require_numbers(recipe: Recipe, variable: Variable, role: str) -> None:
    """Refuse labels or dates where only numbers will do."""
    column, name = recipe.columns[variable.column], quoted(variable.name)
    if column.kind == "empty":
        raise FitcheckError(
            f"No row is complete: the {role} {name} is empty.", "Choose another column."
        )
    if (kind := recipe.kinds[variable]) != "number":
        example = f", such as {quoted(column.first)}" if kind == "labels" else ""
        raise FitcheckError(
            f"The {role} {name} holds {'dates' if kind == 'date' else 'labels'}{example}, but it "
            "must hold numbers.",
            "Leave it out of --categorical." if column.declared else "Choose a column of numbers.",
        )


def _freed(columns: Mapping[int, Column], features: Iterable[Expression]) -> dict[int, Column]:
    """Labels that only filter or cluster the rows take no model column, so any number will do."""
    sources = (origin(formula) for formula in features)
    in_model = {int(source.value) for source in sources if source.operation == "column"}
    return {
        position: replace(column, any_number_of_labels=True, problem=None)
        if column.kind == "labels" and position not in in_model
        else column
        for position, column in columns.items()
    }


def _require_labels(book: Codebook, named: Mapping[str, str], scope: Scope) -> None:
    found = {key for key, _ in book.spellings}
    for key, typed in named.items():
        if key not in found:
            names = list(book.names().values())
            close = difflib.get_close_matches(typed, names[:10_000])
            choices = listed(map(quoted, close or names), most=12, last="or" if close else "and")
            hint = f"Did you mean {choices}?" if close else f"Its labels are {choices}."
            raise FitcheckError(
                f"Column {quoted(book.column.name)} has no label {quoted(typed)}.",
                "Two text columns cannot be compared." if scope.has(typed) else hint,
            )
