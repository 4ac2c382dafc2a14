"""What the cells seen so far say about one column."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from fitcheck.arrays import Ints, Mask
from fitcheck.errors import FitcheckError
from fitcheck.notes import quoted
from fitcheck.reading import dates, labels, numbers
from fitcheck.reading.column import Column, Kind, as_texts, typed_values
from fitcheck.reading.limits import MAX_LABELS
from fitcheck.reading.missing import missing_among_labels, missing_among_numbers
from fitcheck.reading.names import fold
from fitcheck.reading.shapes import encoded, shapes_of

_ENOUGH_CELLS = 20
_EXAMPLES = 100
_NEARLY_ALL = 0.9


class Evidence:
    """Gathers cells until the column's kind, decimal mark and date order are plain."""

    def __init__(self, column: Column, typed: bool) -> None:
        self._column, self._typed = column, typed
        self.at, self.name = column.at, column.name
        self.kind: Kind = "labels" if column.declared else "empty"
        self._fixed = column.declared
        self._counts: Counter[str] = Counter()
        self._values: Counter[float] = Counter()
        self._marks: dict[str, tuple[int, str]] = {}
        self._orders: dict[bool | None, tuple[int, str]] = {}

    @property
    def wants_text(self) -> bool:
        return not (self._fixed and self.kind == "number")

    def add(self, cells: pd.Series, lines: Ints) -> None:
        if isinstance(cells.dtype, pd.CategoricalDtype):
            order = tuple(map(str, cells.dtype.categories))
            self._column = replace(self._column, declared=True, order=order)
            self.kind, self._fixed = "labels", True
        elif not self._column.declared and (values := typed_values(cells)) is not None:
            dated = cells.dtype.kind == "M" or isinstance(cells.dtype, pd.PeriodDtype)
            self.kind, self._fixed = "date" if dated else "number", True
            if len(self._values) < _EXAMPLES:
                self._values.update(values[np.isfinite(values)].tolist())
            return
        texts = as_texts(cells)
        if len(self._counts) <= 2 * MAX_LABELS:
            self._counts.update(texts)
        if not self._fixed:
            self.kind, unit = _kind_of(self._present())
            self._column = replace(self._column, word_unit=unit)
        if self.kind == "number":
            for mark, row in numbers.decimal_evidence(encoded(texts)).items():
                self._marks.setdefault(mark, (int(lines[row]), texts[row]))
        elif self.kind == "date":
            for day_first, row in _order_evidence(texts).items():
                self._orders.setdefault(day_first, (int(lines[row]), texts[row]))

    def settled(self, thorough: bool) -> bool:
        """Whether more rows could not change the reading, the decimal mark aside."""
        present = self._present()
        if not self._fixed and (self.kind == "empty" or self._cells(present) < _ENOUGH_CELLS):
            return False
        self._fixed = True
        distinct = len(present) + len(self._values)
        if distinct < (2 if thorough else 1):
            return False
        if self.kind == "labels":
            return distinct > 2 * MAX_LABELS or not self.nearly_all_differ()
        return not self._order_unknown()

    def shown_mark(self) -> str | None:
        shown = [mark for mark in ".," if mark in self._marks and self.kind == "number"]
        return min(shown, key=self._marks.__getitem__, default=None)

    def doubtful_marks(self) -> dict[str, tuple[int, str]]:
        """Marks that may be for thousands or decimals, each with its first line and cell."""
        marks = self._marks if self.kind == "number" else {}
        return {mark[1]: cell for mark, cell in marks.items() if len(mark) == 2}

    def nearly_all_differ(self) -> bool:
        present = self._present()
        cells = self._cells(present)
        keys = (
            present if self._column.verbatim else set(map(labels.key_of, map(str.strip, present)))
        )
        return cells > 2 and len(keys) + len(self._values) > _NEARLY_ALL * cells

    def column(self, decimal: str) -> Column:
        """The reading that the evidence calls for."""
        column = replace(self._column, kind=self.kind, decimal=decimal)
        symbols = self.kind == "empty" and not all(map(missing_among_labels, self._present()))
        if symbols or self.kind == "labels":
            return self._labels(replace(column, kind="labels"))
        if self.kind == "date":
            column = self._dates(column)
        parsed = column.parse(encoded(islice(self._present(), _EXAMPLES)))
        column = replace(column, decorated=parsed.grouped or any(parsed.units))
        values = [*islice(self._values, _EXAMPLES), *parsed.values.tolist()]
        examples = tuple({value for value in values if abs(value) < np.inf})
        return replace(column, examples=examples, unusable=_too_plain(len(examples)))

    def _present(self) -> dict[str, int]:
        """The texts seen, with their counts, less the plainest gaps."""
        gaps = {"", "NA", *self._column.missing}
        present = {text: count for text, count in self._counts.items() if text not in gaps}
        if len(present) > _ENOUGH_CELLS and self.kind == "number":
            return present
        named = set(map(fold, self._column.missing))
        return {
            text: count
            for text, count in present.items()
            if not missing_among_labels(text) and not (named and fold(text) in named)
        }

    def _cells(self, present: dict[str, int]) -> int:
        return sum(present.values()) + self._values.total()

    def _order_unknown(self) -> bool:
        return self._column.day_first is None and list(self._orders) == [None]

    def _dates(self, column: Column) -> Column:
        if self._order_unknown():
            line, text = self._orders[None]
            place = f"row {line - 2}" if self._typed else f"line {line}"
            problem = FitcheckError(
                f"Column {quoted(self.name)} has {quoted(text)} on {place}, and none of its "
                "dates shows whether the day or the month comes first.",
                "Give --dates dmy or --dates mdy.",
            )
            return replace(column, problem=problem)
        shown = [order for order in self._orders if order is not None]
        if column.day_first is None and shown:
            return replace(column, day_first=min(shown, key=self._orders.__getitem__))
        return column if self._orders else replace(column, day_first=None)

    def _labels(self, column: Column) -> Column:
        spellings = {labels.spelling(text) for text in self._present()}
        na_is_label = not column.verbatim and labels.na_is_a_code(spellings)
        distinct = len(spellings) + ("NA" in self._counts and (na_is_label or column.verbatim))
        first = next(iter(self._present()), "")
        column = replace(column, na_is_label=na_is_label, distinct=distinct, first=first)
        if len(set(map(labels.key_of, spellings))) > MAX_LABELS:
            return replace(column, unusable="too many labels", problem=too_many_labels(self.name))
        if self.nearly_all_differ() and distinct > _NEARLY_ALL * self._counts.total() / 2:
            problem = FitcheckError(
                f"Column {quoted(self.name)} has a different label on nearly every row, such as "
                f"{quoted(first)}, so it would fit any target.",
                "Leave it out: it looks like an identifier or free text.",
            )
            return replace(column, unusable="identifier or free text", problem=problem)
        return replace(column, unusable=_too_plain(distinct))


def too_many_labels(name: str) -> FitcheckError:
    return FitcheckError(
        f"Column {quoted(name)} has more than the limit of {MAX_LABELS:,} labels.",
        "Leave it out if it is an identifier or free text, or group its labels.",
    )


def _too_plain(distinct: int) -> str | None:
    return {0: "empty", 1: "constant"}.get(distinct)


def _kind_of(counts: dict[str, int]) -> tuple[Kind, str]:
    """The kind that most distinct cells are of, or on a tie most cells; and a unit they share."""
    if not counts:
        return "empty", ""
    texts, rows = list(counts), np.array(list(counts.values()))
    codes, shapes = shapes_of(encoded(texts))
    forms = [numbers.form_of(shape, ".") or numbers.form_of(shape, ",") for shape in shapes]
    units = {form.unit for form in forms if form and form.is_word}
    number = np.array([bool(form and (len(units) == 1 or not form.is_word)) for form in forms])
    with_unit = np.array([bool(form and form.is_word) for form in forms])[codes]
    is_number = number[codes]
    others = [] if is_number.all() else [text for text in texts if not missing_among_numbers(text)]
    is_word = np.isin(np.array(texts, object), others) & ~is_number if others else is_number & False
    is_date = is_word & _are_dates(texts) if is_word.any() else is_word
    masks: dict[Kind, Mask] = {"number": is_number, "date": is_date, "labels": is_word & ~is_date}
    votes = {kind: (mask.sum(), rows[mask].sum()) for kind, mask in masks.items()}
    kind = max(votes, key=votes.__getitem__)
    unit = units.pop() if len(units) == 1 and 2 * with_unit.sum() > is_number.sum() else ""
    return (kind if votes[kind][0] else "empty"), unit


def _are_dates(texts: list[str]) -> Mask:
    cells = encoded(texts)
    return ~(np.isnan(dates.parse(cells, True)) & np.isnan(dates.parse(cells, False)))


def _order_evidence(texts: Collection[str]) -> dict[bool | None, int]:
    """The first cell that is a date only day-first, only month-first, or differently in each."""
    cells = encoded(texts)
    day_first, month_first = dates.parse(cells, True), dates.parse(cells, False)
    by_day, by_month = ~np.isnan(day_first), ~np.isnan(month_first)
    masks = {
        True: by_day & ~by_month,
        False: by_month & ~by_day,
        None: by_day & by_month & (day_first != month_first),
    }
    return {order: int(mask.argmax()) for order, mask in masks.items() if mask.any()}
