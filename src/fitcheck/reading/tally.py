"""Running facts about a column: its gaps, range, units and labels."""

from collections import Counter
from dataclasses import dataclass, field
from math import inf

from fitcheck.errors import FitcheckError
from fitcheck.notes import quoted
from fitcheck.reading import dates, numbers
from fitcheck.reading.column import Column
from fitcheck.reading.labels import na_is_a_code, natural_order
from fitcheck.reading.limits import MAX_LABELS, too_many_labels
from fitcheck.reading.missing import missing_among_numbers
from fitcheck.reading.summary import Summary

_STRADDLE_YEARS = 80


@dataclass
class Tally:
    """What the rows read so far hold in one column."""

    column: Column
    missing: int = 0
    total: float = 0
    low: float = inf
    high: float = -inf
    """The range, without the extremes that are counted in `codes`."""
    codes: Counter[float] = field(default_factory=Counter)
    """Extremes that are spelled like codes for a gap, such as -200 or 9999."""
    units: dict[str, tuple[str, str]] = field(default_factory=dict)
    grouped: bool = False
    spellings: Counter[tuple[str, str]] = field(default_factory=Counter)
    problem: FitcheckError | None = None

    def add(self, block: Summary) -> None:
        said = block.remarks
        self.missing += block.missing
        self.total += block.total
        self.low, self.high = min(self.low, block.low), max(self.high, block.high)
        self.grouped |= said.grouped
        self.problem = self.problem or said.problem
        if block.codes:
            self.codes.update(block.codes)
        if not said.units.keys() <= self.units.keys():
            self.units = {**said.units, **self.units}
            self.problem = self.problem or self._mixed_units()
        if said.spellings and not self.problem:
            self.spellings.update(said.spellings)
            if len({key for key, _ in self.spellings}) > MAX_LABELS:
                self.problem = too_many_labels(self.column.name)

    def finish(self) -> None:
        """Catch what only the whole column shows about the reading that its start suggested."""
        if self.column.kind == "labels" and not self.column.declared:
            self.problem = self.problem or self._words_among_numbers()
        self.problem = self.problem or self._doubtful_na() or self._doubtful_century()

    def _words_among_numbers(self) -> FitcheckError | None:
        cells = {label: count for (_, label), count in self.spellings.items()}
        figures = [count for label, count in cells.items() if numbers.is_number(label)]
        words = [w for w in cells if not numbers.is_number(w) and not missing_among_numbers(w)]
        if figures and (
            len(figures) > len(words) or sum(figures) > sum(map(cells.__getitem__, words))
        ):
            return self.column.unreadable(words or list(cells), "some rows")
        return None

    def _doubtful_na(self) -> FitcheckError | None:
        others = {label for _, label in self.spellings} - {"NA"}
        if (
            self.column.na_is_label
            and not self.column.label_order
            and ("NA", "NA") in self.spellings
            and not na_is_a_code(others)
        ):
            return FitcheckError(
                f"Column {quoted(self.column.name)} has NA both among two-letter codes and among "
                "other labels, so it may be a code or a gap.",
                f"Give --missing NA, or --verbatim {quoted(self.column.name)} to keep it.",
            )
        return None

    def _doubtful_century(self) -> FitcheckError | None:
        if self.column.short_years and self.range[1] - self.range[0] > _STRADDLE_YEARS * 365:
            first = dates.FIRST_SHORT_YEAR
            return FitcheckError(
                f"Column {quoted(self.column.name)} has two-digit years from both ends of "
                f"{first} to {first + 99}, so some are likely of another century.",
                "Write the years with four digits.",
            )
        return None

    @property
    def range(self) -> tuple[float, float]:
        return min([self.low, *self.codes]), max([self.high, *self.codes])

    def labels(self) -> dict[str, str]:
        """Each label's key and commonest spelling, in the order of the labels."""
        ranked = sorted(self.spellings, key=lambda pair: (-self.spellings[pair], pair[1]))
        names = dict(reversed(ranked))
        given = {key: at for at, key in enumerate(self.column.label_order)}
        keys = sorted(names, key=lambda key: (given.get(key, inf), natural_order(key)))
        return {key: names[key] for key in keys}

    def _mixed_units(self) -> FitcheckError | None:
        """A bare number can stand among dollars, but not among percentages or kilograms."""
        strict = not self.units.keys().isdisjoint({"%", self.column.word_unit} - {""})
        cells = [cell for unit, cell in self.units.items() if unit or strict]
        if len(cells) < 2:
            return None
        first, second = (f"{quoted(text)} on {place}" for place, text in cells[:2])
        return FitcheckError(
            f"Column {quoted(self.column.name)} mixes units: {first} and {second}.",
            "Write the whole column in one unit.",
        )
