"""What the cells seen so far say about one column."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from fitcheck.arrays import Floats, Ints
from fitcheck.errors import FitcheckError
from fitcheck.notes import listed, quoted
from fitcheck.reading.cells import dates, labels, numbers
from fitcheck.reading.cells.missing import missing_among_labels
from fitcheck.reading.cells.shapes import encoded, firsts_of
from fitcheck.reading.column import TRUTHS, Column, Kind, Notation
from fitcheck.reading.limits import MAX_LABELS, too_many_labels
from fitcheck.reading.names import caseless
from fitcheck.reading.sources.source import factorize, typed_values
from fitcheck.reading.survey.date_order import OrderEvidence
from fitcheck.reading.survey.vote import Vote, vote_on

_ENOUGH_CELLS = 20
_MOST_COUNTED = 2 * MAX_LABELS
_EXAMPLES = 100
_FEW_SPELLINGS = 5
_MOST, _NEARLY_ALL = 0.5, 0.9


class Evidence:
    """Gathers cells until the column's kind, decimal mark and date order are plain.

    With `whole`, the first rows have proved misleading, and so every row has a say.
    """

    def __init__(self, column: Column, place: Callable[[int], str], whole: bool) -> None:
        self._column, self._place, self._whole = column, place, whole
        self.position, self.name = column.position, column.name
        self.kind: Kind = "labels" if column.declared else "empty"
        self._kind_is_fixed = column.declared
        self._counts: dict[str, int] = {}
        self._present: dict[str, int] = {}
        """The texts seen, with their counts, less the plainest gaps."""
        self._values: set[float] = set()
        self._marks: dict[str, tuple[int, str]] = {}
        self._order = OrderEvidence()
        self._vote = Vote()
        self._may_be_compact = not column.verbatim

    @property
    def wants_text(self) -> bool:
        is_plain_number = self.kind == "number" and not self._vote.is_duration
        return not (self._kind_is_fixed and is_plain_number)

    @property
    def gaps(self) -> frozenset[str]:
        """The spellings of a gap among its numbers, so far."""
        absent = self._counts.keys() - self._present.keys() | self._vote.gaps
        return frozenset(absent if self.kind in ("number", "empty") else ())

    def add(self, cells: pd.Series, lines: Ints) -> None:
        if isinstance(cells.dtype, pd.CategoricalDtype):
            order = tuple(map(str, cells.dtype.categories))
            self._column = replace(self._column, declared=True, label_order=order)
            self.kind, self._kind_is_fixed = "labels", True
        elif not self._column.declared and (values := typed_values(cells)) is not None:
            self._add_values(values, cells.dtype)
            return
        codes, texts = factorize(cells)
        counts = np.bincount(codes + 1)[1:].tolist()
        self._add_texts(texts, counts, lines[firsts_of(codes)])

    def settled(self, thorough: bool) -> bool:
        """Whether more rows are not needed, the decimal mark aside."""
        if self._whole and (len(self._counts) <= _MOST_COUNTED or self._may_be_compact):
            return False
        cells = sum(self._present.values())
        if not self._kind_is_fixed and (self.kind == "empty" or cells < _ENOUGH_CELLS):
            return False
        self._kind_is_fixed = True
        distinct = len(self._present) + len(self._values)
        if self.kind == "number" and distinct <= _FEW_SPELLINGS:  # 0, '0' and '0.0' are one
            distinct = max(len(self.column(mark).examples) for mark in ".,")
        if distinct < (2 if thorough else 1):
            return False
        if self.kind == "labels":
            return distinct > _MOST_COUNTED or distinct <= _MOST * cells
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
        notation = self._notation(decimal)
        kind: Kind = "number" if notation == "truths" else self.kind
        column = replace(self._column, kind=kind, decimal=decimal)
        if kind == "labels" or (kind == "empty" and self._present):
            return self._as_labels(replace(column, kind="labels"))
        if kind == "date":
            column = self._as_dates(column)
        sample: tuple[str | float, ...] = (*islice(self._present, _EXAMPLES), *self._values)
        column = replace(
            column,
            kind="date" if notation == "compact" else kind,
            notation=notation,
            word_unit=self._vote.unit,
            gaps=self.gaps,
            sample=sample,
        )
        few = len(sample) <= _FEW_SPELLINGS
        return replace(column, unusable=_too_plain(len(column.examples))) if few else column

    def _add_values(self, values: Floats, dtype: object) -> None:
        is_date = getattr(dtype, "kind", "") == "M" or isinstance(dtype, pd.PeriodDtype)
        self.kind, self._kind_is_fixed = "date" if is_date else "number", True
        if str(dtype).lower().startswith(("float32", "float[")):
            self._column = replace(self._column, single_precision=True)
        values = values[np.isfinite(values)]
        if len(self._values) < _EXAMPLES:
            self._values.update(pd.unique(values)[:_EXAMPLES].tolist())
        self._check_compact(values)

    def _add_texts(self, texts: list[str], counts: list[int], lines: Ints) -> None:
        """Distinct texts, how often each occurs, and the line where it first does."""
        if len(self._counts) <= _MOST_COUNTED:
            for text, count in zip(texts, counts, strict=True):
                self._counts[text] = self._counts.get(text, 0) + count
            self._present = self._without_gaps()
        if not self._kind_is_fixed:
            self._vote = vote_on(self._present, self._column.verbatim)
            self.kind = self._vote.kind
            if self.kind == "labels":  # which have gaps of their own
                self._present = self._without_gaps()
        if self.kind == "number":
            for mark, row in numbers.decimal_evidence(encoded(texts)).items():
                self._marks.setdefault(mark, (int(lines[row]), texts[row]))
        elif self.kind == "date":
            self._order.add(encoded(texts), lines)
        if self._may_be_compact:
            figures = (text.strip() for text in texts if any(map(str.isdecimal, text)))
            spelled = [
                text.removesuffix(".0") for text in figures if text not in self._column.missing
            ]
            self._may_be_compact = all(len(text) == 8 and text.isdecimal() for text in spelled)
            self._check_compact(np.array(spelled if self._may_be_compact else [], float))

    def _check_compact(self, values: Floats) -> None:
        if self._may_be_compact and len(values):
            others = values[np.isnan(dates.from_compact(values))]
            self._may_be_compact = all(f"{value:.15g}" in self._column.missing for value in others)

    def _notation(self, decimal: str) -> Notation:
        present = self._present
        if self.kind in ("labels", "empty"):
            is_boolean = present and all(caseless(text) in TRUTHS for text in present)
            is_free = not self._column.declared and not self._column.verbatim
            return "truths" if is_boolean and is_free else "plain"
        if self._vote.is_duration:
            return "duration"
        if self.kind == "number" and self._may_be_compact and (present or self._values):
            return "compact"
        styles = (numbers.style_of(shape, decimal) for shape in self._vote.shapes)
        decorated = any(
            style and (style.unit or style.grouped or style.magnitude) for style in styles
        )
        return "decorated" if decorated else "plain"

    def _without_gaps(self) -> dict[str, int]:
        gaps = {"", "NA", *self._column.missing}
        present = {text: count for text, count in self._counts.items() if text not in gaps}
        if self._column.verbatim or (len(present) > _ENOUGH_CELLS and self.kind != "labels"):
            return present
        named = set(map(caseless, self._column.missing))
        return {
            text: count
            for text, count in present.items()
            if not missing_among_labels(text) and not (named and caseless(text) in named)
        }

    def _as_dates(self, column: Column) -> Column:
        column = replace(column, short_years=dates.has_short_year(next(iter(self._present), "")))
        if column.date_order or not self._order.example:
            return column
        column = replace(column, date_order=self._order.candidates[0])
        if not self._order.is_ambiguous:
            return column
        line, text = self._order.example
        problem = FitcheckError(
            f"Column {quoted(self.name)} has {quoted(text)} on {self._place(line)}, and "
            "none of its dates shows the order of day, month and year.",
            f"Give {listed((f'--dates {order}' for order in self._order.candidates), last='or')}.",
        )
        return replace(column, problem=problem)

    def _as_labels(self, column: Column) -> Column:
        present = self._present
        if not column.verbatim:
            spellings = {labels.spelling(text) for text in present}
            na_is_label, codes = labels.na_is_a_code(spellings), labels.case_codes(spellings)
            column = replace(column, na_is_label=na_is_label, case_codes=codes)
        found = {text: label for text in self._counts if (label := column.label_of(text))}
        keys = {key for key, _ in found.values()}
        first, cells = next(iter(present), ""), sum(self._counts[text] for text in found)
        column = replace(column, distinct=len(keys), first=first)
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
            column, unusable="most labels occur once" if sparse else _too_plain(len(keys))
        )


def _too_plain(distinct: int) -> str | None:
    return {0: "empty", 1: "constant"}.get(distinct)
