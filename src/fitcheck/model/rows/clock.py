"""Whether the rows run along their time, and what to do if they do not.

Times that     | a guessed time                       | one given in --time
rise           | go on                                | go on
fall           | go on, but for a lag sort and reread | the same
go both ways   | no order; for a lag, reread and ask  | sort and reread
"""

from dataclasses import dataclass, field
from math import inf

import numpy as np

from fitcheck.arrays import Floats, Mask
from fitcheck.errors import FitcheckError, ReadAgain
from fitcheck.model.rows.cases import Cases
from fitcheck.model.rows.lags import Lag
from fitcheck.model.rows.recipe import Recipe
from fitcheck.model.terms.term import Variable
from fitcheck.notes import quoted
from fitcheck.reading.table import Table

_UNEVEN = 1.15
"""Months differ by less."""


@dataclass
class Lessons:
    """What an earlier pass over the same table found out about its times."""

    must_sort: bool = False
    out_of_order: set[Variable] = field(default_factory=set)


@dataclass
class Direction:
    """Which ways the times have moved so far. Gaps are passed over."""

    rises: bool = False
    falls: bool = False
    repeats: bool = False
    _last: Floats = field(default_factory=lambda: np.empty(0))

    def add(self, times: Floats) -> "Direction":
        known = np.r_[self._last, times[np.isfinite(times)]]
        steps = np.diff(known)
        self.rises |= bool((steps > 0).any())
        self.falls |= bool((steps < 0).any())
        self.repeats |= not steps.all()
        self._last = known[-1:]
        return self

    @property
    def is_mixed(self) -> bool:
        return self.rises and self.falls

    @property
    def is_one_way(self) -> bool:
        return self.rises != self.falls


class Clock:
    """Under a lag, it also measures the steps of time inside each series."""

    def __init__(self, table: Table, recipe: Recipe, lessons: Lessons) -> None:
        self._table, self._recipe, self._lessons = table, recipe, lessons
        self.direction = Direction()
        self.shortest_step, self.longest_step = inf, 0.0
        self._time_before = Lag(1)

    @property
    def has_uneven_steps(self) -> bool:
        return self.longest_step > _UNEVEN * self.shortest_step

    def follow(self, time: Variable, cases: Cases, passes: Mask) -> None:
        """Only a lag reaches the rows that a filter leaves out, so else they have no say."""
        has_lags = self._recipe.has_lags
        direction = self.direction.add(cases.of(time) if has_lags else cases.of(time)[passes])
        is_out_of_order = direction.is_mixed or (direction.falls and has_lags)
        if is_out_of_order:
            self._sort_or_give_up(time)
        elif has_lags:
            self._measure_steps(time, cases)

    def _sort_or_give_up(self, time: Variable) -> None:
        """A time that the user named is sorted. A guessed one only if it runs backwards."""
        is_given, is_mixed = self._recipe.time_is_given, self.direction.is_mixed
        if is_given or (not is_mixed and self._falls_to_the_end(time)):
            self._lessons.must_sort = True
            raise ReadAgain
        self._lessons.out_of_order.add(time)
        if self._recipe.has_lags:
            raise ReadAgain

    def _falls_to_the_end(self, time: Variable) -> bool:
        """Sorting would hide that a guessed time is out of order further down."""
        column, direction = self._recipe.columns[time.column], Direction()
        for block in self._table.blocks([column]):
            direction.add(block.of(column.position))
        return not direction.is_mixed

    def _measure_steps(self, time: Variable, cases: Cases) -> None:
        cluster, times = self._recipe.cluster, cases.of(time)
        steps = times - self._time_before.of(times, cases.of(cluster) if cluster else None, times)
        self.shortest_step = float(np.fmin.reduce(steps, initial=self.shortest_step))
        self.longest_step = float(np.fmax.reduce(steps, initial=self.longest_step))
        if (repeats := steps == 0).any():
            within = f" within one {cluster.name}" if cluster else ""
            place = self._table.source.place(int(cases.lines[repeats.argmax()]))
            raise FitcheckError(
                f"{quoted(time.name)} repeats{within} on {place}, so a lag is ambiguous.",
                "Name the column that tells the series apart in --cluster, or give --time none "
                "to take the row above.",
            )
