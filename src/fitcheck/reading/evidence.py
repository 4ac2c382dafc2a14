"""What the cells seen so far say about one column."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from fitcheck.arrays import Ints
from fitcheck.errors import FitcheckError
from fitcheck.notes import listed, quoted
from fitcheck.reading import dates, labels, numbers
from fitcheck.reading.column import TRUTHS, Column, Kind, factorize, typed_values
from fitcheck.reading.date_order import OrderEvidence
from fitcheck.reading.limits import MAX_LABELS, too_many_labels
from fitcheck.reading.missing import missing_among_labels
from fitcheck.reading.names import fold
from fitcheck.reading.shapes import encoded, firsts_of
from fitcheck.reading.source import Source
from fitcheck.reading.vote import Vote, vote_on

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
        self._counts: dict[str, int] = {}
        self._values: set[float] = set()
        self._marks: dict[str, tuple[int, str]] = {}
        self._order = OrderEvidence()
        self._vote = Vote()
        self._present: dict[str, int] = {}

    @property
    def wants_text(self) -> bool:
        return not (self._fixed and self.kind == "number")

    @property
    def gaps(self) -> frozenset[str]:
        """The spellings of a gap among its numbers, so far."""
        absent = self._counts.keys() - self._present.keys() | self._vote.gaps
        return frozenset(absent if self.kind in ("number", "empty") else ())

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
        codes, texts = factorize(cells)
        counts = np.bincount(codes + 1)[1:].tolist()
        self._add_texts(texts, counts, lines[firsts_of(codes)])

    def _add_texts(self, texts: list[str], counts: list[int], lines: Ints) -> None:
        """Distinct texts, how often each occurs, and the line where it first does."""
        if len(self._counts) <= 2 * MAX_LABELS:
            for text, count in zip(texts, counts, strict=True):
                self._counts[text] = self._counts.get(text, 0) + count
            self._present = self._without_gaps()
        if not self._fixed:
            self._vote = vote_on(self._present)
            self.kind = self._vote.kind
            if self.kind == "labels":  # which have gaps of their own
                self._present = self._without_gaps()
        if self.kind == "number":
            for mark, row in numbers.decimal_evidence(encoded(texts)).items():
                self._marks.setdefault(mark, (int(lines[row]), texts[row]))
        elif self.kind == "date":
            self._order.add(encoded(texts), lines)

    def settled(self, thorough: bool) -> bool:
        """Whether more rows could not change the reading, the decimal mark aside."""
        present = self._present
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
        vote, present = self._vote, self._present
        column = replace(
            self._column, kind=self.kind, decimal=decimal, word_unit=vote.unit, gaps=self.gaps
        )
        if self.kind == "labels" or (self.kind == "empty" and present):
            if column.declared or not all(fold(text) in TRUTHS for text in present):
                return self._labels(replace(column, kind="labels"), present)
            column = replace(column, kind="number", truths=True)
        if self.kind == "date":
            column = self._dates(column, next(iter(present), ""))
        forms = (numbers.form_of(shape, decimal) for shape in vote.shapes)
        decorated = column.truths or any(form and (form.unit or form.grouped) for form in forms)
        column = replace(
            column, decorated=decorated, sample=(*islice(present, _EXAMPLES), *self._values)
        )
        few = len(column.sample) <= _FEW_SPELLINGS
        return replace(column, unusable=_too_plain(len(column.examples))) if few else column

    def _without_gaps(self) -> dict[str, int]:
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
