"""What the cells seen so far say about one column."""

from collections import Counter
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from fitcheck.arrays import Ints, Mask
from fitcheck.errors import FitcheckError
from fitcheck.notes import listed, quoted
from fitcheck.reading import dates, labels, numbers
from fitcheck.reading.column import TRUTHS, Column, Kind, cell_texts, typed_values
from fitcheck.reading.date_order import OrderEvidence
from fitcheck.reading.limits import MAX_LABELS, too_many_labels
from fitcheck.reading.missing import missing_among_labels, missing_among_numbers
from fitcheck.reading.names import fold
from fitcheck.reading.shapes import encoded, shapes_of
from fitcheck.reading.source import Source

_ENOUGH_CELLS = 20
_EXAMPLES = 100
_FEW_SPELLINGS = 5
_MOST, _NEARLY_ALL = 0.5, 0.9


class Evidence:
    """Gathers cells until the column's kind, decimal mark and date order are plain."""

    def __init__(self, column: Column, source: Source) -> None:
        self._column, self._source = column, source
        self.at, self.name = column.at, column.name
        self.kind: Kind = "labels" if column.declared else "empty"
        self._fixed = column.declared
        self._counts: Counter[str] = Counter()
        self._values: set[float] = set()
        self._marks: dict[str, tuple[int, str]] = {}
        self._order = OrderEvidence()

    @property
    def wants_text(self) -> bool:
        return not (self._fixed and self.kind == "number")

    def add(self, cells: pd.Series, lines: Ints) -> None:
        if isinstance(cells.dtype, pd.CategoricalDtype):
            order = tuple(map(str, cells.dtype.categories))
            self._column = replace(self._column, declared=True, label_order=order)
            self.kind, self._fixed = "labels", True
        elif not self._column.declared and (values := typed_values(cells)) is not None:
            dated = cells.dtype.kind == "M" or isinstance(cells.dtype, pd.PeriodDtype)
            self.kind, self._fixed = "date" if dated else "number", True
            if len(self._values) < _EXAMPLES:
                self._values.update(pd.unique(values[np.isfinite(values)])[:_EXAMPLES].tolist())
            return
        self._add_texts(cell_texts(cells), lines)

    def _add_texts(self, texts: list[str], lines: Ints) -> None:
        if len(self._counts) <= 2 * MAX_LABELS:
            self._counts.update(texts)
        if not self._fixed:
            self.kind, unit = _kind_of(self._present())
            self._column = replace(self._column, word_unit=unit)
        if self.kind == "number":
            for mark, row in numbers.decimal_evidence(encoded(texts)).items():
                self._marks.setdefault(mark, (int(lines[row]), texts[row]))
        elif self.kind == "date":
            self._order.add(encoded(texts), lines)

    def settled(self, thorough: bool) -> bool:
        """Whether more rows could not change the reading, the decimal mark aside."""
        present = self._present()
        if not self._fixed and (self.kind == "empty" or sum(present.values()) < _ENOUGH_CELLS):
            return False
        self._fixed = True
        distinct = len(present) + len(self._values)
        if distinct < (2 if thorough else 1):
            return False
        if self.kind == "labels":
            return distinct > 2 * MAX_LABELS or distinct <= _MOST * sum(present.values())
        return bool(self._column.date_order) or not self._order.is_open

    def shown_mark(self) -> str | None:
        shown = [mark for mark in ".," if mark in self._marks and self.kind == "number"]
        return min(shown, key=self._marks.__getitem__, default=None)

    def doubtful_marks(self) -> dict[str, tuple[int, str]]:
        """Marks that may be for thousands or decimals, each with its first line and cell."""
        marks = self._marks if self.kind == "number" else {}
        return {mark[1]: cell for mark, cell in marks.items() if len(mark) == 2}

    def column(self, decimal: str) -> Column:
        """The reading that the evidence calls for."""
        column, present = replace(self._column, kind=self.kind, decimal=decimal), self._present()
        if self.kind == "labels" or (self.kind == "empty" and present):
            if column.declared or not all(fold(text) in TRUTHS for text in present):
                return self._labels(replace(column, kind="labels"), present)
            column = replace(column, kind="number", truths=True)
        if self.kind == "date":
            column = self._dates(column, next(iter(present), ""))
        texts = list(islice(present, _EXAMPLES))
        forms = (numbers.form_of(shape, decimal) for shape in shapes_of(encoded(texts))[1])
        decorated = column.truths or any(form and (form.unit or form.grouped) for form in forms)
        column = replace(column, decorated=decorated, sample=(*texts, *self._values))
        few = len(column.sample) <= _FEW_SPELLINGS
        return replace(column, unusable=_too_plain(len(column.examples)) if few else None)

    def _present(self) -> dict[str, int]:
        """The texts seen, with their counts, less the plainest gaps."""
        gaps = {"", "NA", *self._column.missing}
        present = {text: count for text, count in self._counts.items() if text not in gaps}
        if len(present) > _ENOUGH_CELLS and self.kind != "labels":
            return present
        named = set(map(fold, self._column.missing))
        return {
            text: count
            for text, count in present.items()
            if not missing_among_labels(text) and not (named and fold(text) in named)
        }

    def _dates(self, column: Column, first: str) -> Column:
        column = replace(column, short_years=dates.has_short_year(first))
        if column.date_order or not self._order.example:
            return column
        if not self._order.is_ambiguous:
            return replace(column, date_order=self._order.candidates[0])
        line, text = self._order.example
        problem = FitcheckError(
            f"Column {quoted(self.name)} has {quoted(text)} on {self._source.place(line)}, and "
            "none of its dates shows the order of day, month and year.",
            f"Give {listed((f'--dates {order}' for order in self._order.candidates), last='or')}.",
        )
        return replace(column, date_order=self._order.candidates[0], problem=problem)

    def _labels(self, column: Column, present: dict[str, int]) -> Column:
        spellings = {labels.spelling(text) for text in present}
        keys = present if column.verbatim else set(map(labels.key_of, spellings))
        na_is_label = not column.verbatim and labels.na_is_a_code(spellings)
        distinct = len(keys) + ("NA" in self._counts and (na_is_label or column.verbatim))
        first, cells = next(iter(present), ""), sum(present.values())
        column = replace(column, na_is_label=na_is_label, distinct=distinct, first=first)
        if len(keys) > MAX_LABELS:
            return replace(column, unusable="too many labels", problem=too_many_labels(self.name))
        if cells > 2 and len(keys) > _NEARLY_ALL * cells:
            problem = FitcheckError(
                f"Column {quoted(self.name)} has a different label on nearly every row, such as "
                f"{quoted(first)}, so it would fit any target.",
                "Leave it out if it is an identifier or free text, or write it as plain numbers.",
            )
            return replace(column, unusable="identifier or free text", problem=problem)
        sparse = cells >= _ENOUGH_CELLS and len(keys) > _MOST * cells
        return replace(
            column, unusable="most labels occur once" if sparse else _too_plain(distinct)
        )


def _too_plain(distinct: int) -> str | None:
    return {0: "empty", 1: "constant"}.get(distinct)


def _kind_of(counts: dict[str, int]) -> tuple[Kind, str]:
    """The kind that most distinct cells are of, or on a tie most cells; and a unit they share."""
    texts, rows = list(counts), np.array(list(counts.values()), np.intp)
    is_number, unit = _are_numbers(texts)
    is_word = ~is_number
    is_word[is_word] = [not missing_among_numbers(texts[at]) for at in np.flatnonzero(is_word)]
    is_date = is_word & dates.are_dates(encoded(texts)) if is_word.any() else is_word
    masks: dict[Kind, Mask] = {"number": is_number, "date": is_date, "labels": is_word & ~is_date}
    votes = {kind: (mask.sum(), rows[mask].sum()) for kind, mask in masks.items()}
    kind = max(votes, key=votes.__getitem__)
    return (kind if votes[kind][0] else "empty"), unit


def _are_numbers(texts: list[str]) -> tuple[Mask, str]:
    """Which cells are numbers. '12 kg' is one, if no other word follows a number."""
    codes, shapes = shapes_of(encoded(texts))
    forms = [numbers.form_of(shape, ".") or numbers.form_of(shape, ",") for shape in shapes]
    units = {form.unit for form in forms if form and form.is_word}
    plain = np.array([bool(form and not form.is_word) for form in forms], bool)[codes]
    worded = np.array([bool(form and form.is_word) for form in forms], bool)[codes]
    if len(units) == 1 and worded.sum() > plain.sum():
        return plain | worded, units.pop()
    return plain, ""
