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
        if not recipe.has_lags:  # nothing else depends on the order of new rows
            recipe = replace(recipe, time=None, cluster=None)
        if needs_target:
            recipe = replace(recipe, weights=None)
        else:
            absent = _dispensable(recipe, table)
            filters = (
                each for each in recipe.filters if absent.isdisjoint(recipe.columns_of([each]))
            )
            recipe = replace(recipe, absent=absent, filters=tuple(filters))
        variables = [*recipe.in_use, *recipe.filters]
        firsts = {key: recipe.columns[key] for key in recipe.columns_of(variables)}
        return replace(
            recipe,
            columns={**recipe.columns, **_matched(firsts, table)},
            formulas={variable: recipe.formulas[variable] for variable in variables},
            time_is_given=True,
        )

    def ready(self, cases: Cases) -> Cases:
        """New cases with their gaps filled, and one code for all labels that are new."""
        cases = self.filling.filled(replace(cases, values=cases.values.copy()))
        for variable, labels in self.labels.items():
            values: Floats = cases.of(variable)
            values[np.isfinite(values) & ~np.isin(values, list(labels))] = NEW_LABEL
        return cases


def _dispensable(recipe: Recipe, table: Table) -> frozenset[int]:
    """The columns that the table lacks, and that a prediction needs at most from the past."""
    inputs = [*recipe.features, *filter(None, [recipe.time, recipe.cluster])]
    needed = set(recipe.columns_of(inputs)) - set(recipe.columns_of([recipe.target]))
    needed.update(recipe.columns_of(inputs, lagged=False))
    lacking = (
        key for key, column in recipe.columns.items() if not table.names.matches(column.name)
    )
    return frozenset(lacking) - needed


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
    second = replace(second, local_clock=first.local_clock)
    if first.kind == second.kind == "date" and second.problem and first.date_order:
        return replace(second, date_order=first.date_order, problem=None)
    if first.kind == second.kind != "labels" and not first.verbatim:
        return second
    alike = replace(first, position=second.position, decimal=second.decimal)
    return replace(alike, any_number_of_labels=True)
