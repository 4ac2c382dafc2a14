"""How one column is read, and the reading of a block of its cells."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from fitcheck.arrays import Floats, Ints
from fitcheck.errors import FitcheckError
from fitcheck.notes import quoted
from fitcheck.reading.cells import dates, durations, labels, numbers
from fitcheck.reading.cells.missing import missing_among_labels, missing_among_numbers
from fitcheck.reading.cells.shapes import Encoded, encoded, shapes_of
from fitcheck.reading.names import caseless, tidy
from fitcheck.reading.sources.source import Expected, cell_texts, typed_values
from fitcheck.reading.text.decoding import UNDECODED, undecodable

Kind = Literal["number", "date", "labels", "empty"]
Notation = Literal["plain", "decorated", "truths", "duration", "compact"]
"""How figures are written: 1.5 or 2024-01-31; $1,200 or 1.4M; True; 1:02:05; 20240131."""
TRUTHS = {"false": 0.0, "true": 1.0}
_INFINITY = re.compile(r"[-+]?inf(inity)?")
_ORDER_NAMES = {"dmy": "day-first ", "mdy": "month-first ", "ymd": "year-first "}
Where = Callable[[int], str]
"""Names the place of a row of the block: 'line 12'."""


class Findings(NamedTuple):
    """What reading a block of figures turned up, besides its values."""

    styles: Mapping[numbers.Style, str] = {}
    """For each style of number, the first cell with it and its place, as a phrase."""
    gaps: Collection[str] = ()
    """The spellings of a gap that pandas did not know."""
    problem: FitcheckError | None = None


@dataclass(frozen=True)
class Column:
    """A column of the table, and the reading chosen for it."""

    position: int
    name: str
    kind: Kind
    missing: tuple[str, ...] = ()
    verbatim: bool = False

    notation: Notation = "plain"
    gaps: frozenset[str] = frozenset()
    """How the survey saw gaps spelled among its numbers."""
    decimal: str = "."
    word_unit: str = ""
    single_precision: bool = False
    date_order: dates.Order | None = None
    """None where the spelling leaves no doubt."""
    short_years: bool = False
    local_clock: bool = False
    """Whether times are taken as written, and not moved to UTC."""

    declared: bool = False
    """Whether the user or the data's own type says that it holds labels."""
    na_is_label: bool = False
    case_codes: frozenset[str] = frozenset()
    label_order: tuple[str, ...] = ()
    """The order of the labels, where the data has its own."""
    any_number_of_labels: bool = False
    """For clusters and filters, whose labels take no model column."""

    distinct: int = 0
    first: str = ""
    """How many labels the survey saw, and the first of them."""
    sample: tuple[str | float, ...] = ()
    """Some of its distinct cells."""
    unusable: str | None = None
    """Why '.' skips it."""
    problem: FitcheckError | None = None
    """Why it cannot be used even by name."""

    @cached_property
    def expected(self) -> Expected:
        if self.kind == "labels":
            return "text"
        is_plain_number = self.kind != "date" and self.notation == "plain"
        return "number" if is_plain_number or self.notation == "compact" else "short"

    @cached_property
    def examples(self) -> Floats:
        """The distinct values of the sample, sorted."""
        texts = [cell for cell in self.sample if isinstance(cell, str)]
        typed = [cell for cell in self.sample if isinstance(cell, float)]
        values = np.concatenate([self._parse(encoded(texts)).values, typed])
        return np.unique(values[np.isfinite(values)])

    @property
    def dates_as(self) -> str:
        return f"{_ORDER_NAMES.get(self.date_order or '', '')}dates"

    def read_figures(self, cells: pd.Series, where: Where) -> tuple[Floats, Findings]:
        if self.local_clock and cells.dtype.kind == "M":
            cells = cells.dt.tz_localize(None)
        values = typed_values(cells)
        if values is None:
            values, findings = self._read_text(cells, where)
        else:
            findings = Findings(_plain_style(values, where))
        if len(self._codes):
            values = np.where(np.isin(values, self._codes), np.nan, values)
        if self.notation == "compact":
            return self._as_compact_dates(values, findings, where)
        return values, findings

    def label_of(self, text: str) -> tuple[str, str] | None:
        """The key and the spelling of the label in a cell, or None for a gap."""
        if self.is_gap(text):
            return None
        if self.verbatim:
            return text, text
        label = labels.spelling(text)
        return text if self.label_order else labels.key_of(label, self.case_codes), label

    def is_gap(self, text: str) -> bool:
        """Among labels."""
        if self.missing and labels.spelling(text).casefold() in self._named_missing:
            return True
        if self.verbatim:
            return not text.strip()
        is_label = self.label_order or (self.na_is_label and tidy(text) == "NA")
        return not is_label and missing_among_labels(text)

    def unreadable(self, words: list[str], place: str) -> FitcheckError:
        """The error for cells that are no figures, the first of which is at this place."""
        text, options = words[0], " ".join(f"--missing {quoted(word)}" for word in words[:3])
        if UNDECODED in text:
            return undecodable(self.name, place)
        cell = f"Column {quoted(self.name)} has {quoted(text)} on {place}"
        hint = (
            f"Correct it, give {options} for a gap, --categorical {quoted(self.name)} if the "
            "column holds labels, or --skip-lines if that is no row of this table."
        )
        if self.kind == "date":
            if not self.date_order and dates.looks_like_date(text):
                hint = "Correct it, or give its order with --dates dmy or --dates mdy."
            return FitcheckError(f"{cell}, among {self.dates_as}.", hint)
        other = numbers.OTHER_MARK[self.decimal]
        if other in text and np.isfinite(
            numbers.parse(encoded([text]), other, self.word_unit).values[0]
        ):
            return FitcheckError(
                f"{cell}, but the decimal mark of the file is '{self.decimal}'.",
                f"Correct it, give --decimal '{other}' if that is the mark throughout, or "
                f"--categorical {quoted(self.name)} if the column holds codes.",
            )
        among = {"truths": "True and False", "duration": "durations"}.get(self.notation, "numbers")
        return FitcheckError(f"{cell}, among {among}.", hint)

    def _parse(self, cells: Encoded) -> numbers.Parsed:
        if self.notation == "duration":
            return durations.parse(cells)
        if self.notation == "truths":
            codes, words = shapes_of(cells)
            values = [TRUTHS.get(word.strip().lower(), np.nan) for word in words]
            return numbers.Parsed(np.array(values)[codes])
        if self.kind == "date" and self.notation != "compact":
            return numbers.Parsed(dates.parse(cells, self.date_order, self.local_clock))
        return numbers.parse(cells, self.decimal, self.word_unit)

    @cached_property
    def _named_missing(self) -> frozenset[str]:
        return frozenset(caseless(labels.spelling(text)) for text in self.missing)

    @cached_property
    def _codes(self) -> Floats:
        """The --missing values that are figures, in the file's spelling or in Python's."""
        if not self.missing:
            return np.empty(0)
        cells = encoded(self.missing)
        codes = self._parse(cells).values
        if self.kind == "number":
            codes = np.where(np.isnan(codes), numbers.parse(cells, ".").values, codes)
        infinite = [float(text) for text in self._named_missing if _INFINITY.fullmatch(text)]
        return np.concatenate([codes[~np.isnan(codes)], infinite])

    def _read_text(self, cells: pd.Series, where: Where) -> tuple[Floats, Findings]:
        short = cells.to_numpy() if cells.dtype.kind == "S" else encoded(cell_texts(cells))
        parsed = self._parse(short)
        unread = np.flatnonzero(np.isnan(parsed.values))
        texts = cell_texts(cells.iloc[unread]) if len(unread) else []
        words = [
            text
            for text in dict.fromkeys(texts)
            if not missing_among_numbers(text) and caseless(text) not in self._named_missing
        ]
        problem = self.unreadable(words, where(unread[texts.index(words[0])])) if words else None
        styles = {
            style: f"{quoted(short[row].decode())} on {where(row)}"
            for style, row in parsed.styles.items()
        }
        gaps = set(texts).difference(words) if self.expected == "number" else ()
        return parsed.values, Findings(styles, gaps, problem)

    def _as_compact_dates(
        self, values: Floats, findings: Findings, where: Where
    ) -> tuple[Floats, Findings]:
        days = dates.from_compact(values)
        wrong: Ints = np.flatnonzero(np.isnan(days) & ~np.isnan(values))
        if len(wrong) and not findings.problem:
            problem = self.unreadable([f"{values[wrong[0]]:.15g}"], where(wrong[0]))
            return days, findings._replace(problem=problem)
        return days, findings


def _plain_style(values: Floats, where: Where) -> dict[numbers.Style, str]:
    first = 0 if abs(values.item(0)) > 0 else int((np.abs(values) > 0).argmax())
    value = values.item(first)
    return {numbers.PLAIN: f"'{value:g}' on {where(first)}"} if abs(value) > 0 else {}
