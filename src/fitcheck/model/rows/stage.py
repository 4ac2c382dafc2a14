"""One pass over a table: order the rows, make the variables, and select those that count."""

from collections.abc import Collection, Iterator

import numpy as np

from fitcheck.batch import joined
from fitcheck.model.rows.cases import Cases, at_least
from fitcheck.model.rows.clock import Clock, Lessons
from fitcheck.model.rows.making import Maker
from fitcheck.model.rows.recipe import Recipe
from fitcheck.model.rows.selection import Selection
from fitcheck.reading.blocks.block import Block
from fitcheck.reading.column import Column
from fitcheck.reading.table import Table

_SORTED_ROWS = 50_000
_FEWEST_ROWS = 1_000
_ANY_COLUMN = Column(0, "", "labels", verbatim=True, any_number_of_labels=True)
"""To count the rows by, for the model of the mean alone."""


class Stage:
    """`watched` columns are only read, so that the table has their tallies afterwards."""

    def __init__(
        self, table: Table, recipe: Recipe, lessons: Lessons, watched: Collection[int] = ()
    ) -> None:
        self.table, self.recipe, self._watched = table, recipe, watched
        self.is_sorted = lessons.must_sort
        """Whether the rows come in another order than the file's."""
        self.maker = Maker(recipe)
        self.clock = Clock(table, recipe, lessons)
        self.selection = Selection(recipe, table.source.place)
        self._slots = {variable: slot for slot, variable in enumerate(recipe.formulas)}

    def all_rows(self) -> Iterator[tuple[Block, Cases]]:
        """Every row with its variables, in time order or its reverse if there is one."""
        formulas = self.recipe.formulas.values()
        for block in self._sorted_blocks() if self.is_sorted else self._blocks():
            self.maker.begin(block)
            values = np.array([self.maker.values(formula) for formula in formulas])
            cases = Cases(block.lines, block.positions, values, self._slots)
            if self.recipe.time:
                self.clock.follow(self.recipe.time, cases, self.selection.verdicts(cases) == 1)
            yield block, cases

    def used_rows(self) -> Iterator[Cases]:
        return at_least(_FEWEST_ROWS, (self.selection.used(*rows) for rows in self.all_rows()))

    def _blocks(self) -> Iterator[Block]:
        recipe = self.recipe
        needed = set(recipe.columns_of([*recipe.in_use, *recipe.filters]))
        read = {*recipe.columns_of(list(recipe.formulas)), *self._watched}
        columns = {key: recipe.columns[key] for key in read}
        optional = {columns[key].position for key in read - needed}
        known = {columns[key].position: recipe.known_labels.get(key, ()) for key in columns}
        return self.table.blocks(list(columns.values()) or [_ANY_COLUMN], optional, known)

    def _sorted_blocks(self) -> Iterator[Block]:
        """The one step that holds all rows in memory. Rows with no time come last."""
        assert self.recipe.time
        whole, maker = joined(list(self._blocks())), Maker(self.recipe)
        maker.begin(whole)
        order = maker.values(self.recipe.formulas[self.recipe.time]).argsort(kind="stable")
        for start in range(0, len(order), _SORTED_ROWS):
            yield whole.take(order[start : start + _SORTED_ROWS])
