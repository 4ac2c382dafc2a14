"""How one column is read, and the reading of a block of its cells."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from fitcheck.arrays import Floats, Ints
from fitcheck.errors import FitcheckError
from fitcheck.notes import quoted
from fitcheck.reading import dates, labels, numbers
from fitcheck.reading.labels import Labels
from fitcheck.reading.missing import missing_among_labels, missing_among_numbers
from fitcheck.reading.names import fold, tidy
from fitcheck.reading.shapes import Encoded, encoded, shapes_of
from fitcheck.reading.source import Form

Kind = Literal["number", "date", "labels", "empty"]
TRUTHS = {"false": 0.0, "true": 1.0}
_INFINITY = re.compile(r"[-+]?inf(inity)?")
_ORDER_NAMES = {"dmy": "day-first ", "mdy": "month-first ", "ymd": "year-first "}
Where = Callable[[int], str]
"""Names the place of a row of the block: 'line 12'."""


class Remarks(NamedTuple):
    """What reading a block turned up, besides its values."""

    units: Mapping[str, tuple[str, str]] = {}
    """For each unit, '' for none: the place and text of the first cell with it."""
    grouped: bool = False
    gaps: Collection[str] = ()
    """The spellings of a gap that pandas did not know."""
    spellings: Mapping[tuple[str, str], int] = {}
    """The rows of each label's key and spelling."""
    problem: FitcheckError | None = None


@dataclass(frozen=True)
class Column:
    """A column and the reading chosen for it."""

    at: int
    name: str
    kind: Kind
    missing: tuple[str, ...] = ()
    gaps: frozenset[str] = frozenset()
    """How the survey saw gaps spelled among its numbers."""
    decimal: str = "."
    word_unit: str = ""
    decorated: bool = False
    """Whether its numbers carry signs or marks that pandas does not read."""
    truths: bool = False
    """Whether it holds True and False, for 1 and 0."""
    date_order: dates.Order | None = None
    """None where the spelling leaves no doubt."""
    short_years: bool = False
    verbatim: bool = False
    declared: bool = False
    """Whether the user said that it holds labels."""
    na_is_label: bool = False
    label_order: tuple[str, ...] = ()
    """The order of the labels, where the data has its own."""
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
    def form(self) -> Form:
        if self.kind == "labels":
            return "text"
        return "short" if self.kind == "date" or self.decorated else "number"

    @cached_property
    def examples(self) -> Floats:
        """The distinct values of the sample, sorted."""
        texts = [cell for cell in self.sample if isinstance(cell, str)]
        typed = [cell for cell in self.sample if isinstance(cell, float)]
        values = np.concatenate([self.parse(encoded(texts)).values, typed])
        return np.unique(values[np.isfinite(values)])

    @property
    def dates_as(self) -> str:
        return f"{_ORDER_NAMES.get(self.date_order or '', '')}dates"

    def read_figures(self, cells: pd.Series, where: Where) -> tuple[Floats, Remarks]:
        values = typed_values(cells)
        if values is None:
            values, remarks = self._figures(cells, where)
        else:
            first = 0 if abs(values.item(0)) > 0 else int((np.abs(values) > 0).argmax())
            value = values.item(first)
            remarks = Remarks({"": (where(first), f"{value:g}")} if abs(value) > 0 else {})
        if len(self._codes):
            values = np.where(np.isin(values, self._codes), np.nan, values)
        return values, remarks

    def parse(self, cells: Encoded) -> numbers.Parsed:
        if self.kind == "date":
            return numbers.Parsed(dates.parse(cells, self.date_order), {}, grouped=False)
        if self.truths:
            codes, words = shapes_of(cells)
            values = [TRUTHS.get(word.strip().lower(), np.nan) for word in words]
            return numbers.Parsed(np.array(values)[codes], {}, grouped=False)
        return numbers.parse(cells, self.decimal, self.word_unit)

    @cached_property
    def _named_missing(self) -> frozenset[str]:
        return frozenset(fold(labels.spelling(text)) for text in self.missing)

    @cached_property
    def _codes(self) -> Floats:
        """The --missing values that are numbers or dates, in the file's spelling or Python's."""
        if not self.missing:
            return np.empty(0)
        cells = encoded(self.missing)
        own, plain = self.parse(cells).values, numbers.parse(cells, ".").values
        codes = np.where(np.isnan(own), plain, own) if self.kind == "number" else own
        infinite = [float(text) for text in self._named_missing if _INFINITY.fullmatch(text)]
        return np.concatenate([codes[~np.isnan(codes)], infinite])

    def _figures(self, cells: pd.Series, where: Where) -> tuple[Floats, Remarks]:
        short = cells.to_numpy() if cells.dtype.kind == "S" else encoded(cell_texts(cells))
        parsed = self.parse(short)
        unread = np.flatnonzero(np.isnan(parsed.values))
        texts = cell_texts(cells.iloc[unread]) if len(unread) else []
        words = [
            text
            for text in dict.fromkeys(texts)
            if not missing_among_numbers(text) and fold(text) not in self._named_missing
        ]
        problem = self.unreadable(words, where(unread[texts.index(words[0])])) if words else None
        units = {unit: (where(row), short[row].decode()) for unit, row in parsed.units.items()}
        gaps = set(texts).difference(words) if self.form == "number" else ()
        return parsed.values, Remarks(units, parsed.grouped, gaps, problem=problem)

    def unreadable(self, words: list[str], place: str) -> FitcheckError:
        """The error for cells that are no figures, the first of which is at this place."""
        text, options = words[0], " ".join(f"--missing {quoted(word)}" for word in words[:3])
        cell = f"Column {quoted(self.name)} has {quoted(text)} on {place}"
        hint = (
            f"Correct it, give {options} for a gap, "
            f"or --categorical {quoted(self.name)} if the column holds labels."
        )
        if self.kind == "date":
            if not self.date_order and dates.looks_like_date(text):
                hint = "Correct it, or give its order with --dates dmy or --dates mdy."
            return FitcheckError(f"{cell}, among {self.dates_as}.", hint)
        other = numbers.OTHER_MARK[self.decimal]
        if (
            not np.isnan(numbers.parse(encoded([text]), other, self.word_unit).values[0])
            and other in text
        ):
            return FitcheckError(
                f"{cell}, but the decimal mark of the file is '{self.decimal}'.",
                f"Correct it, or give --decimal '{other}' if that is the mark throughout.",
            )
        return FitcheckError(
            f"{cell}, among {'True and False' if self.truths else 'numbers'}.", hint
        )

    def read_labels(self, cells: pd.Series) -> tuple[Labels, Remarks]:
        codes, written = factorize(cells)
        if self.problem:  # too many to use, so only the gaps matter
            gaps = np.array([*map(self._is_gap, written), True])
            return Labels(-gaps[codes].astype(np.intp), ("",)), Remarks()
        keys: dict[str, int] = {}
        spellings: Counter[tuple[str, str]] = Counter()
        recoded = np.full(len(written) + 1, -1)
        counts = np.bincount(codes + 1, minlength=len(written) + 1)[1:].tolist()
        for code, text in enumerate(written):
            if not self._is_gap(text):
                label = text if self.verbatim else labels.spelling(text)
                key = text if self.verbatim or self.label_order else labels.key_of(label)
                recoded[code] = keys.setdefault(key, len(keys))
                spellings[key, label] += counts[code]
        return Labels(recoded[codes], tuple(keys)), Remarks(spellings=spellings)

    def _is_gap(self, text: str) -> bool:
        if self.verbatim:
            return not text.strip()
        if self.missing and labels.spelling(text).casefold() in self._named_missing:
            return True
        is_label = self.label_order or (self.na_is_label and tidy(text) == "NA")
        return not is_label and missing_among_labels(text)


def typed_values(cells: pd.Series) -> Floats | None:
    """The values of cells that are numbers or dates already."""
    kind = cells.dtype.kind
    if kind in "fiu":
        return np.asarray(cells.values, float)
    if isinstance(cells.dtype, pd.PeriodDtype):
        return dates.in_days(cells.dt.to_timestamp())
    if kind == "M":
        return dates.in_days(cells)
    if kind == "m":
        return np.asarray(cells.dt.total_seconds() / 86_400, float)
    return None


def cell_texts(cells: pd.Series) -> list[str]:
    """Cells as strings, with '' for a gap."""
    if cells.dtype.kind == "S":
        return [cell.decode() for cell in cells.to_numpy().tolist()]
    return list(map(str, np.where(cells.isna(), "", cells.to_numpy(object)).tolist()))


def factorize(cells: pd.Series) -> tuple[Ints, list[str]]:
    """Each cell's position among the distinct texts, or -1 for a gap, and those texts."""
    # pandas is slow on its own strings, and lists an Arrow dictionary's unused entries too.
    boxed = getattr(cells.dtype, "storage", None) == "python" or "dictionary" in cells.dtype.name
    try:
        codes, distinct = pd.factorize(np.asarray(cells, object) if boxed else cells)
    except (TypeError, NotImplementedError):  # lists and dicts have no hash
        codes, distinct = pd.factorize(np.array(cell_texts(cells), object))
    return codes, list(map(str, distinct.tolist()))
