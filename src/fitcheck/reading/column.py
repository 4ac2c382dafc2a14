"""A typed column, and the way in which it was read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa

from fitcheck.arrays import Floats, Ints, extremes, picked
from fitcheck.errors import FitcheckError
from fitcheck.reading.cells import dates, labels
from fitcheck.reading.cells.gaps import missing_among_labels
from fitcheck.reading.cells.shapes import Strings
from fitcheck.reading.names import caseless, tidy

Kind = Literal["number", "date", "labels", "empty"]
FIRST_LINE = 2
LABELS_LOOKED_AT = 1_000
"""Of more, not each is compared with the others or listed."""
LEADING_ZEROS = ("leading_zeros", "as labels, for leading zeros; --verbatim makes numbers")
GAP_LABEL = -1e300
"""Under --gaps fill, the label that a gap becomes."""


@dataclass(frozen=True)
class Reading:
    """What the user says of a column, and then what its cells settle. New rows are read alike."""

    kind: Kind | None = None
    """None where the cells decide."""
    missing: tuple[str, ...] = ()
    verbatim: bool = False
    decimal: str = "."
    date_order: dates.Order | None = None
    single_precision: bool = False
    has_own_labels: bool = False
    """Whether the data's type lists the labels, in their order."""
    na_is_label: bool = False
    case_codes: frozenset[str] = frozenset()

    def is_gap(self, text: str) -> bool:
        """Among labels."""
        if self.is_named_missing(text):
            return True
        if self.verbatim or self.has_own_labels:
            return not text.strip()
        return missing_among_labels(text) and not (self.na_is_label and tidy(text) == "NA")

    def is_named_missing(self, text: str) -> bool:
        return bool(self.missing) and caseless(labels.spelling(text)) in self._named_missing

    def as_saved(self, values: Floats) -> Floats:
        """Numbers as this column would hold them: in 32 bits, 19.99 is 19.98999977."""
        with np.errstate(over="ignore"):
            return values.astype(np.float32) if self.single_precision else values

    def key_of(self, text: str) -> str:
        """What identifies the label in a cell."""
        if self.verbatim:
            return text
        label = labels.spelling(text)
        return label if self.has_own_labels else labels.key_of(label, self.case_codes)

    @cached_property
    def _named_missing(self) -> frozenset[str]:
        return frozenset(caseless(labels.spelling(text)) for text in self.missing)


@dataclass(frozen=True, eq=False)
class Column:
    """A number for each row: a date is its days since 1970, a label its code, and a gap NaN."""

    name: str
    kind: Kind
    values: Floats
    labels: Sequence[str] = ()
    """The name of each code."""
    is_categorical: bool = False
    """Whether a model takes it as labels, as it does text, cat(x) and month(d)."""
    clock: Floats | None = None
    """Dates as they were written, where that is not in UTC."""
    digits: Strings | None = None
    """Whole numbers as text, where they are too long for a float to tell apart."""
    reading: Reading = Reading()
    unit: str = ""
    """What its numbers were written with, such as % or kg."""
    how: tuple[tuple[str, str], ...] = ()
    """The code and the words of each note on its reading."""
    merged: tuple[tuple[str, str], ...] = ()
    """Each spelling that was read as another."""
    problem: FitcheckError | None = None
    """Why it cannot be used."""
    reference: float | None = None
    """The label that comes first, if the user chose it."""

    @cached_property
    def range(self) -> tuple[float, float]:
        return extremes(self.values)

    @cached_property
    def gaps(self) -> int:
        return 0 if np.isfinite(self._sum) else int(np.count_nonzero(np.isnan(self.values)))

    @cached_property
    def is_whole(self) -> bool:
        """Whether no value has a fraction. The first few mostly tell."""
        parts = (self.values[:100], self.values)
        return self.kind == "labels" or not any((np.floor(each) < each).any() for each in parts)

    @property
    def total(self) -> float:
        with np.errstate(over="ignore", invalid="ignore"):
            return float(np.nansum(self.values)) if self.gaps else self._sum

    @cached_property
    def label_counts(self) -> list[int]:
        codes = self.values[~np.isnan(self.values)] if self.gaps else self.values
        return list(np.bincount(codes.astype(np.intp), minlength=len(self.labels)).tolist())

    @property
    def count(self) -> int:
        """Of the cells that are no gaps."""
        return len(self.values) - self.gaps

    @property
    def local(self) -> Floats:
        """The values, with dates by the clock as it was written."""
        return self.values if self.clock is None else self.clock

    def by_label(self, values: Floats) -> Floats:
        """For each row, the value of its label."""
        return np.append(values, np.nan)[np.nan_to_num(self.values, nan=-1).astype(np.intp)]

    def label(self, value: float) -> str:
        """The name of a value, as a label."""
        if value == GAP_LABEL:
            return "gap"
        if self.labels:
            return self.labels[int(value)]
        return dates.as_text(value) if self.kind == "date" else f"{self.as_written(value):.15g}"

    def as_written(self, value: float) -> float:
        """The shortest number that would be saved as this value."""
        return float(str(np.float32(value))) if self.reading.single_precision else value

    def in_order(self, values: Sequence[float]) -> list[float]:
        """Some of its values, sorted as labels. A filled gap comes last."""
        known = sorted(value for value in values if value != GAP_LABEL)
        if self.kind == "labels" and not self.reading.has_own_labels:
            known.sort(key=lambda value: labels.natural_order(self.label(value)))
        known.sort(key=lambda value: value != self.reference)
        return known + [GAP_LABEL] * (len(values) - len(known))

    def code_of(self, text: str) -> int | None:
        """The code of the label that a text names."""
        return self._codes.get(self.reading.key_of(text))

    def take(self, rows: Ints) -> "Column":
        """These rows. A position of -1 gives a gap."""
        is_absent = rows < 0

        def taken(values: Floats) -> Floats:
            return np.where(is_absent, np.nan, values[rows])

        clock = None if self.clock is None else taken(self.clock)
        digits = None if self.digits is None else self.digits.take(pa.array(rows, mask=is_absent))
        return replace(self, values=taken(self.values), clock=clock, digits=digits)

    def holding(self, values: Floats | float) -> "Column":
        """The same column with other values, or one value throughout."""
        values = np.broadcast_to(values, len(self.values))
        return replace(self, values=values, clock=None, digits=None)

    def whole_numbers(self) -> Strings:
        """As text, with every digit."""
        if self.digits is not None:
            return self.digits
        return pa.array([f"{value:.0f}" for value in self.values.tolist()], pa.large_string())

    def as_labels(self) -> "Column":
        """For whole numbers."""
        if self.kind == "labels":
            return self
        is_present = ~np.isnan(self.values)
        encoded = self.whole_numbers().filter(is_present).dictionary_encode()
        names, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
        values = np.full(len(is_present), np.nan)
        values[is_present] = codes
        return Column(self.name, "labels", values, names, True, reading=Reading("labels"))

    def coded_as(self, first: "Column") -> "Column":
        """With the codes of another table's labels. New labels come after those."""
        if first.kind != "labels":
            return self
        own = self.as_labels()
        codes = np.array(list(map(first.code_of, own.labels)), float)
        new = np.flatnonzero(np.isnan(codes))
        codes[new] = len(first.labels) + np.arange(len(new))
        names = [*first.labels, *(own.labels[i] for i in new.tolist())]
        return replace(own, values=own.by_label(codes), labels=names)

    @cached_property
    def _sum(self) -> float:
        with np.errstate(over="ignore", invalid="ignore"):
            return float(self.values.sum())

    @cached_property
    def _codes(self) -> dict[str, int]:
        """Spreadsheets strip leading zeros, so 1 names 01 unless it could name another too."""
        codes = {self.reading.key_of(label): code for code, label in enumerate(self.labels)}
        are_codes = not self.reading.verbatim and all(map(str.isdecimal, codes))
        bare = {key.lstrip("0") or "0": code for key, code in codes.items() if are_codes}
        return bare | codes if len(bare) == len(codes) else codes


@dataclass(frozen=True, eq=False)
class Places:
    """Where each row of a table came from. Typed data has the lines of the CSV it would make."""

    lines: Ints
    is_text: bool

    def of(self, row: int) -> str:
        """In words for the user."""
        line = int(self.lines[row])
        return f"line {line}" if self.is_text else f"row {line - FIRST_LINE}"

    def take(self, rows: Ints) -> "Places":
        return Places(picked(self.lines, rows), self.is_text)
