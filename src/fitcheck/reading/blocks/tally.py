"""Running facts about a column of figures, and the questions that only all its rows settle."""

from collections import Counter
from collections.abc import Iterator
from math import inf

import numpy as np

from fitcheck.arrays import Floats
from fitcheck.errors import FitcheckError
from fitcheck.notes import counted, quoted
from fitcheck.reading.blocks.summary import Summary
from fitcheck.reading.cells import dates
from fitcheck.reading.cells.numbers import MAGNITUDES, Style
from fitcheck.reading.column import Column

_STRADDLE_YEARS = 80
_MOST_TICK_LISTS = 45
_FEWEST_ROWS, _ROWS_FOR_SHORT_CODE = 3, 20


class FigureTally:
    """What the rows read so far hold in a column of numbers or dates."""

    def __init__(self, column: Column) -> None:
        self.column, self.problem = column, column.problem
        self.rows = self.missing = 0
        self.total = 0.0
        self.styles: dict[Style, str] = {}
        self.counts_rows = column.kind == "number"
        """Whether it runs 1, 2, 3 or 0, 1, 2 throughout."""
        self._first = 0.0
        self._low, self._high = inf, -inf
        self._codes: Counter[float] = Counter()
        self._code_places: dict[float, str] = {}
        self._few_values: set[float] | None = set() if column.decimal == "," else None

    @property
    def range(self) -> tuple[float, float]:
        return min([self._low, *self._codes]), max([self._high, *self._codes])

    def add(self, summary: Summary, values: Floats) -> None:
        self._watch_counting(values)
        self.rows += len(values)
        self.missing += summary.missing
        self.total += summary.total
        self._low, self._high = min(self._low, summary.low), max(self._high, summary.high)
        for code, (count, place) in summary.codes.items():
            self._codes[code] += count
            self._code_places.setdefault(code, place)
        self._watch_few_values(values)
        self.problem = self.problem or summary.findings.problem
        if not summary.findings.styles.keys() <= self.styles.keys():
            for style, cell in summary.findings.styles.items():
                self.styles.setdefault(style, cell)
            self.problem = self.problem or self._mixed_units()

    def finish(self, decimal_is_given: bool) -> None:
        self.problem = self.problem or self._doubtful_century()
        if not self.column.verbatim:
            self.problem = self.problem or self._missing_magnitude() or self._grades()
            if not decimal_is_given:
                self.problem = self.problem or self._tick_lists()

    def far_codes(self) -> Iterator[tuple[float, FitcheckError]]:
        """Values such as 9999, far outside all the rest, and the question that each raises."""
        if self.column.kind != "number" or self.column.verbatim:
            return
        name = quoted(self.column.name)
        for code, count in self._codes.most_common():
            if self._is_far(code, count):
                more = f" and in {counted(count - 1, 'other row')}" if count > 1 else ""
                yield (
                    code,
                    FitcheckError(
                        f"Column {name} has {code:.15g} on {self._code_places[code]}{more}, far "
                        f"from its other values, {self._low:g} to {self._high:g}.",
                        f"Give --missing {code:.15g} if that marks a gap, or --verbatim {name} if "
                        "it is a real value.",
                    ),
                )

    def _is_far(self, code: float, count: int) -> bool:
        spread, others = self._high - self._low, self.rows - self.missing - self._codes.total()
        if not spread > 0 or others < _FEWEST_ROWS:
            return False
        distance = max(self._low - code, code - self._high)
        is_only_negative = code < -9 and self._low >= 0
        if count > 1:
            return distance > spread or is_only_negative
        if code % 100 == 0 or abs(code) <= 9:  # -200 and -1 are telling only when repeated
            return False
        if abs(code) < 100:
            return distance > 3 * spread and others >= _ROWS_FOR_SHORT_CODE
        return distance > spread or is_only_negative

    def _watch_counting(self, values: Floats) -> None:
        if self.counts_rows:
            self._first = self._first if self.rows else values.item(0)
            expected = self._first + self.rows + np.arange(len(values))
            self.counts_rows = self._first in (0, 1) and np.array_equal(values, expected)

    def _watch_few_values(self, values: Floats) -> None:
        if self._few_values is not None and self._low >= 0 and self._high < 10:
            self._few_values.update(np.unique(values[np.isfinite(values)]).tolist())
            if len(self._few_values) <= _MOST_TICK_LISTS:
                return
        self._few_values = None

    def _mixed_units(self) -> FitcheckError | None:
        """A bare number can stand among dollars, but not among percentages or kilograms."""
        cells = {style.unit: cell for style, cell in reversed(self.styles.items())}
        if cells.keys().isdisjoint({"%", self.column.word_unit} - {""}):
            cells.pop("", None)
        if len(cells) < 2:
            return None
        return mixed_units(self.column.name, *list(cells.values())[::-1][:2])

    def _missing_magnitude(self) -> FitcheckError | None:
        """Beside 1 and 2, 3B is a code: a quantity would pass through thousands and millions."""
        cells = {MAGNITUDES.get(style.magnitude, 1): cell for style, cell in self.styles.items()}
        sizes = sorted(cells)
        if len(sizes) == 2 and sizes[0] == 1 and sizes[1] > 1e6 and self._high % 1e9 == 0:
            return mixed_units(self.column.name, cells[sizes[0]], cells[sizes[1]])
        return None

    def _grades(self) -> FitcheckError | None:
        cell = next((cell for style, cell in self.styles.items() if style.closing_minus), None)
        low, high = self.range
        if cell and self.total % 1 == 0 and 0 < high < 10 and low > -10:
            return self._question(f"{cell}, which may be a grade or a negative number")
        return None

    def _tick_lists(self) -> FitcheckError | None:
        """1,2 is two ticked answers if every such cell is a rising pair of the single ones."""
        values = self._few_values or set()
        pairs = [(int(value), round(value % 1 * 10, 6)) for value in sorted(values) if value % 1]
        if not pairs or all(second == 5 for _, second in pairs):
            return None
        if all(first < second and {first, second} <= values for first, second in pairs):
            cell = f"'{pairs[0][0]},{pairs[0][1]:g}'"
            return self._question(f"{cell}, which may be two answers or a fraction")
        return None

    def _question(self, doubt: str) -> FitcheckError:
        name = quoted(self.column.name)
        return FitcheckError(
            f"Column {name} has {doubt}.",
            f"Give --categorical {name} for labels, or --verbatim {name} for numbers.",
        )

    def _doubtful_century(self) -> FitcheckError | None:
        if self.column.short_years and self.range[1] - self.range[0] > _STRADDLE_YEARS * 365:
            first = dates.FIRST_SHORT_YEAR
            return FitcheckError(
                f"Column {quoted(self.column.name)} has two-digit years from both ends of "
                f"{first} to {first + 99}, so some are likely of another century.",
                "Write the years with four digits.",
            )
        return None


def mixed_units(name: str, first: str, second: str) -> FitcheckError:
    return FitcheckError(
        f"Column {quoted(name)} mixes units: {first} and {second}.",
        f"Write the whole column in one unit, or give --categorical {quoted(name)} for labels.",
    )
