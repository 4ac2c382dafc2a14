"""Which rows count: those that pass the filters, are complete, and have some weight."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from fitcheck.arrays import Floats, Mask
from fitcheck.errors import FitcheckError
from fitcheck.model.rows.cases import Cases
from fitcheck.model.rows.making import applied
from fitcheck.model.rows.recipe import Recipe
from fitcheck.model.terms.functions import OPERATIONS
from fitcheck.model.terms.term import Variable
from fitcheck.notes import listed, quoted
from fitcheck.reading.blocks.block import Block


@dataclass
class Counts:
    """How many rows are left after each step, and what took the others."""

    passed: int = 0
    with_target: int = 0
    complete: int = 0
    used: int = 0
    gaps_in_filters: int = 0
    gaps: Counter[str] = field(default_factory=Counter)
    ranges: dict[int, tuple[float, float]] = field(default_factory=dict)
    """Under a filter, of each column in the rows that passed it."""


class Selection:
    def __init__(self, recipe: Recipe, place: Callable[[int], str]) -> None:
        self._recipe, self._place = recipe, place
        self.counts = Counts()

    def verdicts(self, cases: Cases) -> Floats:
        """For each row 1 if it meets every filter, and else 0, a gap or an undefined value."""
        verdicts: Floats = np.ones(len(cases))
        for each in self._recipe.filters:
            verdicts = applied(OPERATIONS["and"], [verdicts, cases.of(each)])
        return verdicts

    def steps(self, cases: Cases) -> tuple[Mask, Mask, Mask, Mask]:
        """The rows that pass; of those, with a target; of those, complete; and of those, used."""
        recipe = self._recipe
        passed = with_target = complete = self.verdicts(cases) == 1
        if np.isnan(cases.values).any():
            with_target = passed & ~np.isnan(cases.copy_of(recipe.essential)).any(axis=0)
            complete = with_target & ~np.isnan(cases.copy_of(recipe.unfilled)).any(axis=0)
        used = complete & (cases.of(recipe.weights) > 0) if recipe.weights else complete
        return passed, with_target, complete, used

    def used(self, block: Block, cases: Cases) -> Cases:
        """Also counts the others, and refuses values that cannot be right."""
        passed, with_target, complete, used = self.steps(cases)
        counts = self.counts
        counts.passed += int(np.count_nonzero(passed))
        counts.with_target += int(np.count_nonzero(with_target))
        counts.complete += int(np.count_nonzero(complete))
        counts.used += int(np.count_nonzero(used))
        if self._recipe.filters:
            self._check_filters(block, cases, passed)
        if np.isnan(cases.values).any():
            self._count_gaps(block, cases, passed)
        if self._recipe.weights:
            self._refuse_negative(self._recipe.weights, cases, complete)
        self._refuse_undefined(self._recipe.in_use, block, cases, used)
        return cases if used.all() else cases.take(np.flatnonzero(used))

    def _check_filters(self, block: Block, cases: Cases, passed: Mask) -> None:
        verdicts = self.verdicts(cases)
        self._refuse_undefined(self._recipe.filters, block, cases, np.isinf(verdicts))
        self.counts.gaps_in_filters += int(np.count_nonzero(np.isnan(verdicts)))
        lows, highs = np.fmin.reduce(block.values, axis=1), np.fmax.reduce(block.values, axis=1)
        for position, slot in block.slots.items():
            low, high = self.counts.ranges.get(position, (np.inf, -np.inf))
            if lows[slot] < low or highs[slot] > high:
                values = block.of(position)[passed]
                low = np.fmin.reduce(values, initial=low)
                high = np.fmax.reduce(values, initial=high)
            self.counts.ranges[position] = low, high

    def _count_gaps(self, block: Block, cases: Cases, passed: Mask) -> None:
        recipe = self._recipe
        columns = (recipe.columns[key] for key in recipe.columns_of(recipe.in_use, lagged=False))
        causes = {column.name: block.of(column.position) for column in columns}
        causes |= {v.name: cases.of(v) for v in recipe.in_use if v in recipe.lagged}
        for name, values in causes.items():
            self.counts.gaps[name] += int(np.count_nonzero(np.isnan(values) & passed))

    def _refuse_negative(self, variable: Variable, cases: Cases, rows: Mask) -> None:
        weights = cases.of(variable)
        if (is_negative := rows & (weights < 0)).any():
            row = int(is_negative.argmax())
            raise FitcheckError(
                f"The weights {quoted(variable.name)} are negative on "
                f"{self._place(cases.lines[row])}: {weights[row]:g}.",
                "Weights must be 0 or more.",
            )

    def _refuse_undefined(
        self, variables: Sequence[Variable], block: Block, cases: Cases, rows: Mask
    ) -> None:
        for variable in variables:
            is_made = self._recipe.formulas[variable].operation != "column"
            if is_made and (is_undefined := rows & np.isinf(cases.of(variable))).any():
                raise self._undefined(variable, block, int(is_undefined.argmax()))

    def _undefined(self, variable: Variable, block: Block, row: int) -> FitcheckError:
        recipe = self._recipe
        columns = [recipe.columns[key] for key in recipe.columns_of([variable], lagged=False)]
        values = {c.name: block.of(c.position)[row] for c in columns if c.kind == "number"}
        found = listed(f"{quoted(name)} is {value:g}" for name, value in values.items())
        place = self._place(block.lines[row]) + (f", where {found}" if found else "")
        suspect = next((name for name, value in values.items() if value <= 0), None)
        example = f', as in --where "{suspect}>0",' if suspect else " with --where,"
        return FitcheckError(
            f"{variable.name} is undefined on {place}.",
            f"Leave such rows out{example} or use another term, such as log1p for log.",
        )
