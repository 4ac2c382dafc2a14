"""All that a fit has learnt from its table, frozen, so that it can be replayed on another."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from fitcheck.arrays import Floats
from fitcheck.errors import FitcheckError
from fitcheck.model.design.design import Design
from fitcheck.model.rows.cases import NEW_LABEL, Cases
from fitcheck.model.rows.filling import Filling
from fitcheck.model.rows.recipe import Recipe
from fitcheck.model.terms.term import Variable
from fitcheck.notes import quoted
from fitcheck.reading.column import Column
from fitcheck.reading.table import Table


@dataclass(frozen=True)
class Specification:
    """Names and readings, what fills a gap, scaling, and labels."""

    recipe: Recipe
    filling: Filling
    design: Design
    labels: Mapping[Variable, Mapping[float, str]]
    """The code and name of each label that was fitted, in their order."""

    def recipe_for(self, table: Table, needs_target: bool) -> Recipe:
        """The recipe with its columns found by name in another table, and read alike.

        A prediction can do without the target, the weights and the filters.
        """
        recipe = self.recipe

        def is_there(variable: Variable) -> bool:
            names = (recipe.columns[key].name for key in recipe.columns_of([variable]))
            return all(map(table.names.matches, names))

        filters = tuple(each for each in recipe.filters if needs_target or is_there(each))
        weights = recipe.weights if recipe.weights and is_there(recipe.weights) else None
        recipe = replace(recipe, filters=filters, weights=None if needs_target else weights)
        if not recipe.has_lags:
            recipe = replace(recipe, time=None, cluster=None)
        variables = [*recipe.in_use, *recipe.filters]
        formulas = {variable: recipe.formulas[variable] for variable in variables}
        if not needs_target and not is_there(recipe.target):
            formulas[recipe.target] = formulas[recipe.target]._replace(
                operation="number", arguments=(), value=np.nan
            )
        recipe = replace(recipe, formulas=formulas)
        firsts = {key: recipe.columns[key] for key in recipe.columns_of(variables)}
        return replace(recipe, columns=_matched(firsts, table), time_is_given=True)

    def ready(self, cases: Cases) -> Cases:
        """New cases with their gaps filled, and one code for all labels that are new."""
        cases = self.filling.filled(replace(cases, values=cases.values.copy()))
        for variable, labels in self.labels.items():
            values: Floats = cases.of(variable)
            values[np.isfinite(values) & ~np.isin(values, list(labels))] = NEW_LABEL
        return cases


def _matched(firsts: Mapping[int, Column], table: Table) -> dict[int, Column]:
    positions = {}
    for key, column in firsts.items():
        if not table.names.matches(column.name):
            raise FitcheckError(
                f"{table.name} has no column {quoted(column.name)}, which the model needs.",
                table.names.suggestion(column.name),
            )
        positions[key] = table.names.find(column.name)
    decimal = next((column.decimal for column in firsts.values()), None)
    surveyed = table.survey(set(positions.values()), usual_decimal=decimal)
    return {key: _read_alike(firsts[key], surveyed[positions[key]]) for key in firsts}


def _read_alike(first: Column, second: Column) -> Column:
    """The second table may spell figures its own way. What it leaves open, the first settles."""
    if first.kind == second.kind == "date" and second.problem and first.date_order:
        return replace(second, date_order=first.date_order, problem=None)
    if first.kind == second.kind != "labels" and not first.verbatim:
        return second
    alike = replace(first, position=second.position, decimal=second.decimal)
    return replace(alike, any_number_of_labels=True)
