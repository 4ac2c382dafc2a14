"""One pass over a table: order the rows, make the variables, filter, and leave out gaps."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import numpy as np

from fitcheck.arrays import Floats, Mask
from fitcheck.errors import FitcheckError, ReadAgain
from fitcheck.model.rows.cases import Cases, at_least
from fitcheck.model.rows.making import Maker, applied
from fitcheck.model.rows.recipe import Recipe
from fitcheck.model.rows.time_order import Direction, Steps
from fitcheck.model.terms.functions import OPERATIONS
from fitcheck.model.terms.term import Variable
from fitcheck.notes import quoted
from fitcheck.reading.blocks.block import Block, joined
from fitcheck.reading.table import Table

_SORTED_ROWS = 50_000
_FEWEST_ROWS = 1_000


@dataclass
class Lessons:
    """What an earlier pass over the same table found out about its times."""

    must_sort: bool = False
    out_of_order: set[Variable] = field(default_factory=set)


@dataclass
class Counts:
    """How many rows are left after each step, and what took the others."""

    passed: int = 0
    with_target: int = 0
    complete: int = 0
    used: int = 0
    gaps: Counter[str] = field(default_factory=Counter)
    ranges: dict[int, tuple[float, float]] = field(default_factory=dict)
    """Under a filter, of each column in the rows that passed it."""


class Stage:
    """`watched` columns are only read, so that the table has their tallies afterwards."""

    def __init__(
        self, table: Table, recipe: Recipe, lessons: Lessons, watched: Collection[int] = ()
    ) -> None:
        self.table, self.recipe, self._lessons, self._watched = table, recipe, lessons, watched
        self.counts, self.direction, self.steps = Counts(), Direction(), Steps()
        self._slots = {variable: slot for slot, variable in enumerate(recipe.formulas)}

    @property
    def has_time_order(self) -> bool:
        return self.direction.rises != self.direction.falls

    @property
    def is_sorted(self) -> bool:
        """Whether the rows come in another order than the file's."""
        return self._lessons.must_sort

    def all_rows(self) -> Iterator[tuple[Block, Cases]]:
        """Every row with its variables, in time order or its reverse if there is one."""
        recipe = self.recipe
        series = recipe.formulas[recipe.cluster] if recipe.cluster else None
        maker = Maker(recipe.columns, series, recipe.seed)
        for block in self._sorted_blocks() if self._lessons.must_sort else self._blocks():
            maker.begin(block)
            values = np.array([maker.values(formula) for formula in recipe.formulas.values()])
            cases = Cases(block.lines, block.positions, values, self._slots)
            if recipe.time:
                self._follow_time(recipe.time, cases)
            yield block, cases

    def used_rows(self) -> Iterator[Cases]:
        """The rows that count."""
        return at_least(_FEWEST_ROWS, (self._used(*rows) for rows in self.all_rows()))

    def passing(self, cases: Cases) -> Floats:
        """For each row 1 if it meets every filter, and else 0, a gap or an undefined value."""
        verdicts: Floats = np.ones(len(cases))
        for each in self.recipe.filters:
            verdicts = applied(OPERATIONS["and"], [verdicts, cases.of(each)])
        return verdicts

    def _blocks(self) -> Iterator[Block]:
        recipe = self.recipe
        needed = set(recipe.columns_of([*recipe.in_use, *recipe.filters]))
        read = {*needed, *recipe.columns_of(list(recipe.formulas)), *self._watched}
        columns = {key: recipe.columns[key] for key in read}
        optional = {columns[key].position for key in read - needed}
        known = {
            columns[key].position: labels
            for key, labels in (recipe.known_labels or {}).items()
            if key in columns
        }
        return self.table.blocks(columns.values(), optional, known)

    def _sorted_blocks(self) -> Iterator[Block]:
        """The one step that holds all rows in memory. Rows with no time come last."""
        assert self.recipe.time
        whole = joined(list(self._blocks()))
        maker = Maker(self.recipe.columns, None, self.recipe.seed)
        maker.begin(whole)
        order = maker.values(self.recipe.formulas[self.recipe.time]).argsort(kind="stable")
        for start in range(0, len(order), _SORTED_ROWS):
            yield whole.take(order[start : start + _SORTED_ROWS])

    def _follow_time(self, time: Variable, cases: Cases) -> None:
        recipe, direction = self.recipe, self.direction.add(cases.of(time))
        if direction.is_mixed and not recipe.time_is_given:
            self._lessons.out_of_order.add(time)
            self._lessons.must_sort = False
            if recipe.has_lags:
                raise ReadAgain
        elif direction.is_mixed or (direction.falls and recipe.has_lags):
            if not recipe.time_is_given and not self._runs_one_way(time):
                self._lessons.out_of_order.add(time)
            else:
                self._lessons.must_sort = True
            raise ReadAgain
        elif recipe.has_lags:
            self._check_steps(time, cases)

    def _runs_one_way(self, time: Variable) -> bool:
        """Sorting would hide that a guessed time is out of order further down."""
        column, direction = self.recipe.columns[time.column], Direction()
        for block in self.table.blocks([column]):
            direction.add(block.column(column.position))
        return not direction.is_mixed

    def _check_steps(self, time: Variable, cases: Cases) -> None:
        cluster, times = self.recipe.cluster, cases.of(time)
        row = self.steps.first_repeat(times, cases.of(cluster) if cluster else None)
        if row is not None:
            within = f" within one {cluster.name}" if cluster else ""
            raise FitcheckError(
                f"{quoted(time.name)} repeats{within} on {self._place(cases, row)}, so a lag "
                "has no one row before it.",
                "Name the column that tells the series apart in --cluster, or give --time none "
                "to take the row above.",
            )

    def _used(self, block: Block, cases: Cases) -> Cases:
        keep = self._filtered(block, cases)
        self.counts.passed += int(np.count_nonzero(keep))
        if np.isfinite(cases.values).all():
            self.counts.with_target += int(np.count_nonzero(keep))
        else:
            keep = self._without_gaps(block, cases, keep)
        self.counts.complete += int(np.count_nonzero(keep))
        if self.recipe.weights:
            keep &= self._has_weight(self.recipe.weights, cases, keep)
        if not keep.all():
            cases = cases.take(np.flatnonzero(keep))
        self._refuse_undefined(cases, self.recipe.in_use)
        self.counts.used += len(cases)
        return cases

    def _filtered(self, block: Block, cases: Cases) -> Mask:
        if not self.recipe.filters:
            return np.ones(len(cases), bool)
        verdicts = self.passing(cases)
        self._refuse_undefined(cases.take(np.flatnonzero(np.isinf(verdicts))), self.recipe.filters)
        keep: Mask = verdicts == 1
        for position in block.slots:
            low, high = self.counts.ranges.get(position, (np.inf, -np.inf))
            values = block.column(position)
            if np.fmin.reduce(values) < low or np.fmax.reduce(values) > high:
                values = values[keep]
                low, high = (
                    np.fmin.reduce(values, initial=low),
                    np.fmax.reduce(values, initial=high),
                )
            self.counts.ranges[position] = low, high
        return keep

    def _without_gaps(self, block: Block, cases: Cases, keep: Mask) -> Mask:
        recipe = self.recipe
        causes = {
            recipe.columns[key].name: block.column(recipe.columns[key].position)
            for key in recipe.columns_of(recipe.in_use, lagged=False)
        }
        causes |= {v.name: cases.of(v) for v in recipe.in_use if recipe.formulas[v].has_lag}
        for name, values in causes.items():
            self.counts.gaps[name] += int(np.count_nonzero(np.isnan(values) & keep))
        keep = keep & ~np.isnan(cases.copy_of(recipe.essential)).any(axis=0)
        self.counts.with_target += int(np.count_nonzero(keep))
        if not recipe.fills_gaps:
            keep &= ~np.isnan(cases.copy_of(recipe.features)).any(axis=0)
        return keep

    def _has_weight(self, variable: Variable, cases: Cases, keep: Mask) -> Mask:
        weights = cases.of(variable)
        if (negative := keep & (weights < 0)).any():
            row = int(negative.argmax())
            raise FitcheckError(
                f"The weights {quoted(variable.name)} are negative on {self._place(cases, row)}: "
                f"{weights[row]:g}.",
                "Weights must be 0 or more.",
            )
        return weights > 0

    def _refuse_undefined(self, cases: Cases, variables: tuple[Variable, ...]) -> None:
        for variable in variables:
            is_made = self.recipe.formulas[variable].operation != "column"
            if is_made and (undefined := np.isinf(cases.of(variable))).any():
                raise FitcheckError(
                    f"{variable.name} is undefined on {self._place(cases, int(undefined.argmax()))}"
                    ", as log(0), a root below 0 or a division by 0 is.",
                    'Leave such rows out, as in --where "x>0", or use another term, such as '
                    "log1p(x).",
                )

    def _place(self, cases: Cases, row: int) -> str:
        return self.table.source.place(int(cases.lines[row]))
