"""Opening what the user gave, and reading the columns in use into a table."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import TypeAlias

import numpy as np
import pandas as pd

from fitcheck.arrays import Floats, Ints
from fitcheck.errors import FitcheckError
from fitcheck.notes import Note
from fitcheck.reading import questions
from fitcheck.reading.cells import numbers
from fitcheck.reading.cells.kinds import (
    are_figures,
    is_figure,
    is_word,
    notation_of,
    typical_columns,
)
from fitcheck.reading.cells.shapes import Texts
from fitcheck.reading.column import FIRST_LINE, Column, Places, Reading
from fitcheck.reading.files import File, file_name
from fitcheck.reading.frames import InMemory, Parquet, Stata, from_stata, without_views
from fitcheck.reading.inference import column_of, is_text, texts_of, with_value_labels
from fitcheck.reading.names import Names
from fitcheck.reading.options import Settings
from fitcheck.reading.source import Row, Source, left_out
from fitcheck.reading.text.delimited import Delimited
from fitcheck.reading.totals.proof import Naming
from fitcheck.reading.totals.search import TotalsSearch
from fitcheck.threads import ordered_map

Data: TypeAlias = pd.DataFrame | str | os.PathLike[str]

_HEAD_CELLS, _HEAD_ROWS = 10_000, (25, 200)
_MOST_HEADER_ROWS, _FEWEST_ROWS = 4, 3
_MOST_VOTES = 30
_MANY_ROWS, _DRAWN_ROWS = 50_000, 1_500
FEWEST_GROUPS = 8


@dataclass(frozen=True, eq=False)
class Table:
    """The columns that were asked for, by their position in the file."""

    name: str
    names: Names
    columns: Mapping[int, Column]
    places: Places
    source_notes: tuple[Note, ...]
    """How the file was read."""
    left_out: tuple[Note, ...]
    """Rows of units and totals, and those that were to be skipped."""
    index_columns: Collection[int]
    path: str | None
    """As it was typed."""
    original: pd.DataFrame | None = None
    """A shallow copy of the caller's DataFrame. While it lives, pandas copies any of these
    columns before the caller changes it."""
    moments: dict[str, tuple[float, float]] = field(default_factory=dict)
    """The mean and spread of whatever was centred. New rows and scenarios keep the first ones."""

    def __len__(self) -> int:
        return len(self.places.lines)


@dataclass(frozen=True, eq=False)
class OwnCells:
    """Rows with every cell as the input has it, to be written out again. Text stays text."""

    source: Source
    rows: Ints
    lines: Ints
    original: pd.DataFrame | None

    def take(self, part: slice) -> pd.DataFrame:
        rows, every = self.rows[part], range(len(self.source.header))
        if self.original is not None:
            return self.original.iloc[self.lines[part] - FIRST_LINE]
        cells = self.source.cells(rows, every, None, dict.fromkeys(every, "labels"))
        frame = pd.DataFrame({key: each.array for key, each in cells.items()}, copy=False)
        return frame.set_axis(list(self.source.header), axis=1)


class Reader:
    """An open file. Its names are known, and nothing else has been read."""

    def __init__(
        self,
        name: str,
        source: Source,
        settings: Settings,
        guard: Callable[[], AbstractContextManager[None]] = nullcontext,
        path: str | None = None,
        original: pd.DataFrame | None = None,
    ) -> None:
        self._original, self._path = original, path
        self.name, self.source, self._settings, self._guard = name, source, settings, guard
        self.names = Names(source.header, source.doubt)
        self._verbatim = self.names.find_all(settings.verbatim)
        self._categorical = self.names.find_all(settings.categorical)

    def read(
        self,
        positions: Collection[int],
        like: Mapping[int, Column] | None = None,
        spare: Collection[int] = (),
        groups: Sequence[int] = (),
    ) -> Table:
        """`like` has the columns of a first table, which these are to be read like.

        `spare` columns are read too, but have no say in which rows are data. So are `groups`,
        unless a sample of a large table shows that they have few labels, or none that repeat.
        """
        with self._guard():
            lines = self.source.find_rows(len({*positions, *spare}))
            self._places = Places(lines, self.source.delimiter is not None)
            every = sorted({*positions, *spare, *self._in_groups(groups)})
            return self._read(sorted(positions), every, like or {})

    def own_cells(self, lines: Ints) -> OwnCells:
        """For these lines of the table that was read."""
        with self._guard():
            source = self.source.detached()
        return OwnCells(source, self._places.lines.searchsorted(lines), lines, self._original)

    def _in_groups(self, positions: Sequence[int]) -> Sequence[int]:
        if not positions or (count := len(self._places.lines)) < _MANY_ROWS:
            return positions
        drawn = np.sort(np.random.default_rng(0).choice(count, _DRAWN_ROWS, replace=False))
        rows = self.source.rows(drawn, positions)
        labels = {
            key: len({"".join(row.cells[key : key + 1]) for row in rows}) for key in positions
        }
        return [key for key in positions if FEWEST_GROUPS <= labels[key] < _DRAWN_ROWS]

    def _read(
        self, used: Sequence[int], positions: Sequence[int], like: Mapping[int, Column]
    ) -> Table:
        source = self.source
        rows = np.arange(len(self._places.lines))
        count = int(np.clip(_HEAD_CELLS // max(len(source.header), 1), *_HEAD_ROWS))
        head = source.rows(rows[:count])
        if not head:
            raise FitcheckError("There is a header but no data.", "Add rows under the header.")
        units = _count_units_rows(head, used, self._settings)
        self._head, units_rows, rows = head[units:], rows[:units], rows[units:]
        naming = Naming(self._settings.keep, self._verbatim)
        search = TotalsSearch(source, self._places, rows, self._head, naming)
        ends = search.named_ends if len(search.named_ends) < len(rows) else rows[:0]
        likely = _without(rows, ends)
        columns = self._columns(likely, positions, like)
        decimal = next((column.reading.decimal for column in columns.values()), ".")
        totals = search.totals(
            {key: columns[key] for key in used}, likely, partial(self._figures, decimal)
        )
        if np.array_equal(totals, ends):
            rows = likely
        else:
            rows = _without(rows, totals)
            columns.clear()
            columns = self._columns(rows, positions, like)
        notes = [*self._left_out("units row", units_rows), *self._left_out("total row", totals)]
        if skip := self._settings.skip:
            notes.append(Note("skipped_lines", f"Left out lines {skip}, as asked."))
        return Table(
            name=self.name,
            names=self.names,
            columns=columns,
            places=self._places.take(rows),
            source_notes=tuple(source.notes()),
            left_out=tuple(notes),
            index_columns=source.index_columns,
            path=self._path,
            original=self._original,
        )

    def _columns(
        self, rows: Ints, positions: Sequence[int], like: Mapping[int, Column]
    ) -> dict[int, Column]:
        readings = {each: self._reading(each, like.get(each)) for each in positions}
        figures = [position for position in positions if readings[position].kind != "labels"]
        given = self._settings.decimal or self.source.decimal
        mark = given or self._mark_in_head(figures)
        cells = self.source.cells(
            rows, positions, mark, {key: readings[key].kind for key in positions}
        )
        texts: dict[int, Texts] = {}
        places, doubts = self._places.take(rows), {}
        if not mark:
            texts = {key: texts_of(cells.pop(key)) for key in figures if is_text(cells[key])}
            usual = next((column.reading.decimal for column in like.values()), None)
            mark = self._mark_in(texts.values()) or usual
            doubts = {} if mark else self._doubts_about_mark(texts, places)

        value_labels = self.source.value_labels if isinstance(self.source, Stata) else {}

        def typed(position: int) -> Column:
            reading = replace(readings[position], decimal=mark or ".")
            own = texts.pop(position) if position in texts else cells.pop(position)
            column = column_of(self.names.all[position], own, reading, places)
            column = with_value_labels(column, value_labels.get(position, {}))
            is_guess = mark == "," and not given
            doubt = questions.about_tick_lists(column) if is_guess else doubts.get(position)
            return replace(column, problem=doubt) if doubt and not column.problem else column

        typed_columns = (ordered_map if len(rows) > _MANY_ROWS else map)(typed, positions)
        return dict(zip(positions, typed_columns, strict=True))

    def _reading(self, position: int, like: Column | None) -> Reading:
        if like:
            return replace(like.reading, kind=None if like.kind == "empty" else like.kind)
        return Reading(
            kind="labels" if position in self._categorical else None,
            missing=self._settings.missing,
            verbatim=position in self._verbatim,
            date_order=self._settings.date_order,
        )

    def _figures(self, decimal: str, rows: Ints, positions: Sequence[int]) -> Floats:
        """With NaN for whatever is no number."""
        reading = Reading("number", decimal=decimal)
        places = self._places.take(rows)
        cells = self.source.cells(rows, positions, decimal, {})
        values = np.empty((len(positions), len(rows)))
        for row, position in zip(values, positions, strict=True):
            row[:] = column_of("", cells.pop(position), reading, places).values
        return values

    def _first_cells(self, positions: Iterable[int]) -> Iterator[Texts]:
        for position in positions:
            yield Texts.of("".join(row.cells[position : position + 1]) for row in self._head)

    def _mark_in_head(self, positions: Sequence[int]) -> str | None:
        """Between commas, a point is the decimal mark unless the first rows say otherwise."""
        if self.source.delimiter is None:
            return None
        first_cells = list(self._first_cells(positions[:_MOST_VOTES]))
        if (mark := self._mark_in(first_cells)) or self.source.delimiter != ",":
            return mark
        return "." if any("?." in _marks(each) for each in first_cells) else None

    def _mark_in(self, columns: Iterable[Texts]) -> str | None:
        """The decimal mark that most columns show first. Others may settle what they leave open."""
        evidence = [marks for texts in columns if (marks := _marks(texts))]
        shown = Counter(mark for marks in evidence for mark in islice(_shown(marks), 1))
        if shown or not evidence or self.source.delimiter is None:
            return max(shown, key=shown.__getitem__, default=None)
        every = self._first_cells(range(len(self.source.header)))
        elsewhere = {mark for texts in every for mark in _shown(_marks(texts))}
        return elsewhere.pop() if len(elsewhere) == 1 else None

    def _doubts_about_mark(
        self, columns: Mapping[int, Texts], places: Places
    ) -> dict[int, FitcheckError]:
        """The objections to taking a point, where the file could as well mean a comma."""
        risky = {None: "", ",": "", ";": ".,"}.get(self.source.delimiter, ",")
        return {
            key: questions.open_decimal_mark(self.names.all[key], texts[row], places.of(row), mark)
            for key, texts in columns.items()
            for mark in risky
            if (row := _marks(texts).get(f"?{mark}")) is not None
        }

    def _left_out(self, kind: str, rows: Ints) -> Iterator[Note]:
        for first in self.source.rows(rows[:1]) if len(rows) else ():
            text = (self.source.delimiter or ",").join(first.cells)
            yield left_out(kind, len(rows), first.line, text)


@contextmanager
def open_table(data: Data, wanted: Sequence[str], settings: Settings) -> Iterator[Reader]:
    """`wanted` is what the user typed to name its columns: that finds the header."""
    if isinstance(data, pd.DataFrame):
        own = without_views(data)
        yield Reader("DataFrame", InMemory(own, settings.skip), settings, original=own)
        return
    if not isinstance(data, str | os.PathLike):
        raise TypeError(f"expected a DataFrame or a path, not {type(data).__name__}")
    with ExitStack() as stack:
        file = File(data, stack)
        with file.reading():
            reader = Reader(
                file.name, _source(file, settings, wanted), settings, file.reading, os.fspath(data)
            )
        yield reader


def name_of(data: Data) -> str:
    return "DataFrame" if isinstance(data, pd.DataFrame) else file_name(data)


def _source(file: File, settings: Settings, wanted: Sequence[str]) -> Source:
    kind = file.format()
    if kind == "workbook":
        from fitcheck.reading.workbooks import from_workbook

        return from_workbook(file.stream, settings, wanted)
    if settings.sheet is not None:
        raise FitcheckError(f"{file.name} is not a workbook.", "Leave out --sheet.")
    if kind == "parquet":
        return Parquet(file.stream, settings.skip)
    if kind == "stata":
        return from_stata(file.stream, settings.skip)
    return Delimited(file.text(), file.copy_of, settings, wanted)


def _count_units_rows(head: Sequence[Row], used: Collection[int], settings: Settings) -> int:
    """Rows of units or longer names under the header. With no figure in use, they are no loss."""
    for count, row in enumerate(head[:_MOST_HEADER_ROWS]):
        rest = head[count + 1 :]
        if len(rest) < _FEWEST_ROWS or row.line in settings.keep or not _is_header(row, rest, used):
            return count
    return _MOST_HEADER_ROWS


def _is_header(row: Row, rest: Sequence[Row], used: Collection[int]) -> bool:
    if any(is_figure(row.cells[position]) for position in used if position < len(row.cells)):
        return False
    below = typical_columns([other.cells for other in rest])
    tops = [top for top, cells in zip(row.cells, below, strict=False) if are_figures(cells)]
    is_censored = any(top.startswith(("<", ">")) for top in tops)
    return sum(map(is_word, tops)) >= 2 and not is_censored


def _marks(texts: Texts) -> dict[str, int]:
    """What a column says of the decimal mark, if it holds numbers."""
    evidence = numbers.decimal_evidence(texts) if len(texts.shapes) < _HEAD_CELLS else {}
    return evidence if evidence and notation_of(texts) == "numbers" else {}


def _shown(marks: Mapping[str, int]) -> list[str]:
    return sorted(marks.keys() & {".", ","}, key=marks.__getitem__)


def _without(rows: Ints, others: Ints) -> Ints:
    return np.delete(rows, rows.searchsorted(others)) if len(others) else rows
