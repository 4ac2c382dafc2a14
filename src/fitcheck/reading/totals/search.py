"""Where totals are looked for.

Most tables show no sign of one, and cost nothing. Named rows at either end are set against the
columns in use. Anything else takes an audit, which reads every column.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Literal

import numpy as np

from fitcheck.arrays import Floats, Ints
from fitcheck.errors import FitcheckError
from fitcheck.notes import quoted
from fitcheck.reading.cells import numbers
from fitcheck.reading.cells.kinds import typical_columns
from fitcheck.reading.column import Column, Places
from fitcheck.reading.inference import is_text, texts_of
from fitcheck.reading.options import line_range
from fitcheck.reading.source import CLOSING_ROWS, Row, Source
from fitcheck.reading.totals.proof import (
    Name,
    Naming,
    Proof,
    Stretch,
    Suspect,
    Verdict,
    label_of,
    name_in,
)
from fitcheck.reading.totals.subtotals import subtotals

Figures = Callable[[Ints, Sequence[int]], Floats]
"""The numbers of some rows, with a row for each of some columns."""

_WATCHED_COLUMNS, _WATCHED_STRETCHES = 3, 20
_NEARLY = 0.01


class TotalsSearch:
    """Among these `rows` of a source, of which `head` has the first as text."""

    def __init__(
        self, source: Source, places: Places, rows: Ints, head: Sequence[Row], naming: Naming
    ) -> None:
        self._source, self._places, self._rows = source, places, rows
        self._head, self._naming = head, naming
        self._closing = source.rows(rows[-CLOSING_ROWS:])
        self._top, self._end = naming.at_an_end(head), naming.at_an_end(self._closing[::-1])
        self.named_ends = self._rows_on([*self._top, *self._end])
        """The first and last rows with the name of a total. Most prove to be one."""

    def totals(self, columns: Mapping[int, Column], rows: Ints, figures: Figures) -> Ints:
        """`columns` are those in use, read on the `rows` that are no named ends."""
        used = {position: each for position, each in columns.items() if each.kind == "number"}
        if not used:
            return self._rows[:0]
        found = self._subtotals([each.values for each in used.values()], rows, columns)
        plain = _stretch_of(list(used.values()))
        largest = _largest(list(used.values())[:_WATCHED_COLUMNS])
        unnamed = self._unnamed(list(used.values()), rows, largest, plain)
        is_garbled = any(column.problem and column.kind != "labels" for column in columns.values())
        has_signs = unnamed or is_garbled or self._has_subtotals(rows[largest], used, figures)
        if not (has_signs or len(found)) and self._ends_are_proved(list(used), plain, figures):
            return self.named_ends
        if not len(found) and len(self.named_ends):
            found = self._subtotals_to_the_ends(figures(self._rows, list(used)), columns)
        verdict = self._audit(np.setdiff1d(self._rows, found, True), used, unnamed, figures)
        if verdict.open:
            raise self._question(verdict.open)
        return np.union1d(found, self._rows_on([suspect.row.line for suspect in verdict.totals]))

    def _subtotals(self, values: Sequence[Floats], rows: Ints, in_use: Collection[int]) -> Ints:
        in_use = {*in_use, *self._naming.verbatim}
        found = rows[subtotals(values, lambda some: self._text_of(rows[some]), in_use)]
        return found[~self._naming.keep.mask(self._places.lines[found])]

    def _subtotals_to_the_ends(self, values: Floats, in_use: Collection[int]) -> Ints:
        """A named row at an end may be the first or last of them, or a grand total beyond."""
        for top, end in product(range(len(self._top) + 1), range(len(self._end) + 1)):
            part = slice(top, len(self._rows) - end)
            if len(found := self._subtotals(list(values[:, part]), self._rows[part], in_use)):
                break
        return found

    def _text_of(self, rows: Ints) -> list[Row]:
        """A source gives its rows only in their order."""
        in_order = self._source.rows(np.sort(rows))
        return [in_order[rank] for rank in rows.argsort().argsort().tolist()]

    def _rows_on(self, lines: Collection[int]) -> Ints:
        return self._places.lines.searchsorted(sorted(set(lines)))

    @cached_property
    def _numeric(self) -> list[int]:
        """The columns that start with numbers."""
        columns = typical_columns([row.cells for row in self._head])[: len(self._source.header)]
        return [
            position
            for position, cells in enumerate(columns)
            if 2 * sum(map(numbers.is_number, cells)) > sum(map(bool, cells))
        ]

    def _unnamed(self, used: list[Column], rows: Ints, largest: Ints, plain: Stretch) -> set[int]:
        """The lines of the first, last and largest rows, if they may sum up the others."""
        suspects = np.r_[0, len(rows) - 1, largest]
        figures = np.array([column.values[suspects] for column in used]).T
        lines = self._places.lines[rows[suspects]].tolist()
        return {
            line
            for line, each in zip(lines, figures, strict=True)
            if line not in self._naming.keep and _may_sum_up_the_rest(each, plain)
        }

    def _has_subtotals(self, largest: Ints, used: Collection[int], figures: Figures) -> bool:
        """They show among the first rows, or else among the largest."""
        familiar = {row.cells[each] for row in self._head for each in self._naming.names(row)}
        has_names = familiar and any(map(self._naming.in_the_middle, self._head[:-1]))
        if has_names and self._audit(self._rows[: len(self._head) - 1], used, (), figures).totals:
            return True
        if len(self._head) == len(self._rows):
            return False
        wordy = [each for each in range(len(self._source.header)) if each not in self._numeric]
        return any(
            self._naming.in_the_middle(row)
            and {row.cells[each] for each in self._naming.names(row)} - familiar
            for row in self._source.rows(largest, wordy)
        )

    def _ends_are_proved(self, used: list[int], plain: Stretch, figures: Figures) -> bool:
        if not len(self.named_ends):
            return True
        values, rows = figures(self.named_ends, used), self._source.rows(self.named_ends)
        nothing, suspects = Stretch.of(values[:, :0]), []
        for row, own in zip(rows, values.T, strict=True):
            if row.line in self._top:
                suspects.append(Suspect(row, self._top[row.line], "new", "top", own, nothing))
            else:
                suspects.append(Suspect(row, self._end[row.line], "new", "end", own, plain))
                plain = nothing
        verdict = Proof(suspects, plain, np.ones(len(used), bool)).verdict()
        return len(verdict.totals) == len(suspects)

    def _audit(
        self, rows: Ints, used: Collection[int], unnamed: Collection[int], figures: Figures
    ) -> Verdict:
        """Set each possible total against the other rows, in every column of numbers."""
        positions = list(dict.fromkeys([*used, *self._numeric]))
        values, named = figures(rows, positions), self._top | self._end
        is_found = np.isin(self._places.lines[rows], [*named, *unnamed]) | self._are_named(rows)
        found = np.flatnonzero(is_found)
        suspects, start = [], 0
        for position, row in zip(found.tolist(), self._source.rows(rows[found]), strict=True):
            name = named.get(row.line) or self._naming.in_the_middle(row)
            if name or row.line in unnamed:
                label = "new" if name else label_of(row, self._closing)
                above, own = Stretch.of(values[:, start:position]), values[:, position]
                suspects.append(Suspect(row, name, label, self._place(row, name), own, above))
                start = position + 1
        is_used = np.arange(len(positions)) < len(used)
        return Proof(suspects, Stretch.of(values[:, start:]), is_used).verdict()

    def _are_named(self, rows: Ints) -> np.ndarray:
        """The rows with a word for a sum or a mean in any cell."""
        found = np.zeros(len(rows), bool)
        for cells in self._source.cells(rows, range(len(self._source.header)), ".", {}).values():
            if is_text(cells) or cells.dtype == "category":
                found |= texts_of(cells).where(lambda shape: name_in(shape) in ("total", "phrase"))
        return found

    def _place(self, row: Row, name: Name | None) -> Literal["top", "middle", "end"]:
        if row.line in self._top or (row.line == self._head[0].line and not name):
            return "top"
        if row.line in self._end or (row.line == self._closing[-1].line and not name):
            return "end"
        return "middle"

    def _question(self, suspects: Sequence[Suspect]) -> FitcheckError:
        first = suspects[0]
        alike = [each.row.line for each in suspects if each.place == first.place]
        is_apart = first.place == "middle"
        lines = ",".join(map(str, alike)) if is_apart else line_range(alike[0], alike[-1])
        place = self._places.of(self._rows_on([first.row.line])[0])
        sign = "has the sums of the other rows, but no label"
        if first.name:
            sign = "is named like a total, but its figures are not the sums or means of the others"
        return FitcheckError(
            f"{place.capitalize()} {sign}: {quoted(', '.join(first.row.cells))}.",
            f"Give --skip-lines {lines} to leave it out, or --keep-lines {lines} if it is data.",
        )


@np.errstate(over="ignore", invalid="ignore")
def _stretch_of(columns: Sequence[Column]) -> Stretch:
    low, high = np.array([column.range for column in columns]).T
    counts = np.array([column.count for column in columns], float)
    return Stretch(counts, np.array([column.total for column in columns]), low, high)


def _largest(columns: Sequence[Column]) -> Ints:
    """The row with the largest figure in each stretch of each column. A subtotal is among them."""
    size = -(-len(columns[0].values) // _WATCHED_STRETCHES)
    rows = [
        start + (part == np.fmax.reduce(part)).argmax()
        for column in columns
        for start in range(0, len(column.values), max(size, CLOSING_ROWS))
        for part in [column.values[start : start + max(size, CLOSING_ROWS)]]
    ]
    return np.unique(rows)


@np.errstate(all="ignore")
def _may_sum_up_the_rest(figures: Floats, seen: Stretch) -> bool:
    """`seen` includes the row: its sum is then half of all, and its mean is still the mean."""
    is_sum = (np.abs(seen.total - 2 * figures) <= _NEARLY * np.abs(figures)) & (figures != 0)
    present = np.isfinite(figures)
    if present.sum() < 2:
        return bool(is_sum.any())
    return bool((is_sum | seen.has_mean(figures))[present].all())
