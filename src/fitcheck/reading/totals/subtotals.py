"""Subtotals of any name, as in a pivot table. They cut all rows into runs that they sum up."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice, product

import numpy as np

from fitcheck.arrays import Floats, Ints
from fitcheck.reading.source import Row
from fitcheck.reading.totals.proof import SMALL_WHOLE, Stretch, label_of

TextOf = Callable[[Ints], Sequence[Row]]
_MOST_GUIDES, _MOST_LEVELS = 4, 3
_FIRST_ROWS, _FIRST_RUNS = 20_000, 20
_FEWEST_SUMS, _SHORT_RUN = 3, 3
_NEARLY = 0.01


@np.errstate(all="ignore")
def subtotals(used: Sequence[Floats], text_of: TextOf, in_use: Collection[int]) -> Ints:
    """Their positions. Each stands above its run, or else each below."""
    guides = [values for values in used if not (values[:_FIRST_ROWS] < 0).any()][:_MOST_GUIDES]
    for guide, step, levels in product(guides, (1, -1), range(1, _MOST_LEVELS + 1)):
        first = guide[::step][levels - 1 : _FIRST_ROWS]
        if not any(_sums(first[None, run]) for run in islice(_runs(first), _FEWEST_SUMS)):
            continue
        rows = np.arange(len(guide))[::step]
        heads, runs = _cut(guide, rows, levels)
        if _are_proved(runs, used) and _stand_out(runs, text_of, in_use):
            return np.sort(heads)
    return np.arange(0)


def _cut(values: Floats, rows: Ints, levels: int) -> tuple[Ints, list[Ints]]:
    """The subtotals of all levels, and some runs of the lowest. Empty unless all rows fit.

    Under a subtotal of the second level, each figure counts twice: alone, and in the first level.
    """
    runs = list(_runs(values[rows], levels))
    if not runs or runs[-1].stop < len(rows):
        return rows[:0], []
    starts = [run.start for run in runs]
    if levels == 1:
        return rows[starts], [rows[run] for run in runs[:-1][:_FIRST_RUNS] + runs[-1:]]
    inner, lowest = _cut(values, np.delete(rows, starts), levels - 1)
    return np.r_[rows[starts], inner], lowest


def _runs(values: Floats, times: int = 1) -> Iterator[slice]:
    """For as long as the rest of each sums to about so many times its first value."""
    totals, start = np.nancumsum(values), 0
    while start < len(values):
        wanted = totals[start] + times * values[start]
        after = int(totals.searchsorted(wanted))
        around = totals[max(after - 1, 0) : after + 1]
        nearest = around[np.abs(around - wanted).argmin()]
        end = int(totals.searchsorted(nearest, "right"))
        if end <= start or not abs(nearest - wanted) < _NEARLY * values[start]:
            return
        yield slice(start, end)
        start = end


def _sums(run: Floats) -> set[float]:
    """The first figure of each column, where it is the exact sum and too large to be so by luck."""
    own = run[:, 0]
    is_telling = (own % 1 > 0) | (np.abs(own) >= SMALL_WHOLE)
    return set(own[Stretch.of(run[:, 1:]).has_sum(own) & is_telling].tolist())


def _are_proved(runs: Sequence[Ints], used: Sequence[Floats]) -> bool:
    """One column of short runs is not enough: doses of 10, 20 and 30 add up too."""
    tables = [np.array([values[run] for values in used]) for run in runs]
    sums = list(map(_sums, tables))
    sums_needed = [2 if len(run) <= _SHORT_RUN else 1 for run in runs]
    proved = sum(len(own) >= needed for own, needed in zip(sums, sums_needed, strict=True))
    are_enough = proved > max(len(runs) / 3, 1)
    are_different = len(set().union(*sums)) >= max(_FEWEST_SUMS, len(runs) / 2)
    return are_enough and are_different and all(map(_fits, tables))


def _fits(run: Floats) -> bool:
    """Whether each first figure is a sum, or lies among the others as a mean or a ratio does."""
    own, others = run[:, 0], Stretch.of(run[:, 1:])
    is_outside = (own < others.low) | (own > others.high)
    is_near = np.abs(own - others.total) <= _NEARLY * others.largest
    return bool((others.has_sum(own) | is_near | ~is_outside).all())


def _stand_out(runs: Sequence[Ints], text_of: TextOf, in_use: Collection[int]) -> bool:
    """By a blank or new label. One that each has, as 'Both sexes', is data if the call uses it."""
    head, *own, following = text_of(np.r_[runs[0][:_FIRST_RUNS], runs[1][0]])
    columns = zip(head.cells, following.cells, *(row.cells for row in own), strict=False)
    shared = {
        position
        for position, (cell, next_cell, *others) in enumerate(columns)
        if cell == next_cell and cell not in others
    }
    return shared.isdisjoint(in_use) and label_of(head, own) in ("blank", "new")
