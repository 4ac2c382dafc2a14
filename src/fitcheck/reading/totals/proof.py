"""Which rows really sum up others. A name alone never drops a row."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, Self

import numpy as np

from fitcheck import tolerances
from fitcheck.arrays import Floats, Mask
from fitcheck.reading.cells import dates, numbers
from fitcheck.reading.cells.kinds import is_word
from fitcheck.reading.names import caseless
from fitcheck.reading.options import Lines
from fitcheck.reading.source import Row

Name = Literal["total", "statistic", "phrase"]
"""Just 'Total' or 'Mean'; 'Max' or 'Average', which may be a person or a rating; 'Hip total'."""
Label = Literal["blank", "new", "usual", "none"]
"""How a row is labelled, beside its neighbours. 'none': the table has no column of labels."""

_TOTAL = (
    r"(?:grand |sub[ -]?|sous-)?total(?:s|e|es)?|sum|(?:zwischen)?summe|gesamt(?:ergebnis)?"
    r"|insgesamt|totaal|итого|[合小総总][計计]"
)
_MEAN = r"mean|avg|mittelwert|promedio|median|overall|std(?:\.? ?dev)?|total g[eé]n[eé]ral"
_NAMES: dict[Name, re.Pattern[str]] = {
    "total": re.compile(rf"(?:{_TOTAL}|{_MEAN})(?: ?\(.*\)|: .*)?[ .:]*"),
    "statistic": re.compile(r"(?:average|min(?:imum)?|max(?:imum)?|count|all|n|sd)[ .:]*"),
    "phrase": re.compile(rf"all .*|.*\b(?:{_TOTAL})\b.*"),
}
_LETTER = re.compile(r"[^\W\d_]")
_LONGEST = 60
_STRONGEST: tuple[Name, ...] = ("total", "statistic", "phrase")
_MOST_AT_AN_END = 12
SMALL_WHOLE = 20
_FEWEST_UNNAMED = 3
_MOST_DECIMALS = 10
_LOOSEST_SUM = 0.01
_COARSEST_MEAN = 0.05


def name_in(cell: str) -> Name | None:
    return _name_in(cell) if len(cell) <= _LONGEST and _LETTER.search(cell) else None


@lru_cache(maxsize=4096)
def _name_in(cell: str) -> Name | None:
    word = caseless(cell)
    return next((name for name, pattern in _NAMES.items() if pattern.fullmatch(word)), None)


class Naming:
    """Reads the names of rows, except on lines that are kept and in verbatim columns."""

    def __init__(self, keep: Lines, verbatim: Collection[int]) -> None:
        self.keep, self.verbatim = keep, verbatim

    def names(self, row: Row) -> dict[int, Name]:
        """The cells of a row that may name a total, by their position."""
        if row.line in self.keep:
            return {}
        found = ((position, name_in(cell)) for position, cell in enumerate(row.cells))
        return {
            position: name for position, name in found if name and position not in self.verbatim
        }

    def in_the_middle(self, row: Row) -> Name | None:
        """Among other rows, only a word for a sum or a mean counts: N and Max are labels there."""
        return _strongest([name for name in self.names(row).values() if name != "statistic"])

    def at_an_end(self, rows: Sequence[Row]) -> dict[int, Name]:
        """The lines of the named rows that `rows` starts with. A name that recurs is a label."""
        found = {}
        for row in rows[: min(_MOST_AT_AN_END, len(rows) - 2)]:
            others = [other.cells for other in rows if other is not row]
            new = [
                name
                for position, name in self.names(row).items()
                if all(cells[position : position + 1] != [row.cells[position]] for cells in others)
            ]
            if not (name := _strongest(new)):
                break
            found[row.line] = name
        return found


def label_of(row: Row, neighbours: Sequence[Row]) -> Label:
    found: set[Label] = set()
    others = (other.cells for other in neighbours if other.line != row.line)
    for cell, column in zip(row.cells, zip(*others, strict=False), strict=False):
        if not cell:
            found.add("blank" if all(column) else "none")
        elif is_word(cell):
            found.add("usual" if cell in column else "new")
        elif dates.looks_like_date(cell) or not numbers.is_number(cell):
            found.add("usual")
    order: tuple[Label, ...] = ("blank", "new", "usual")
    return next((label for label in order if label in found), "none")


def _strongest(names: Collection[Name]) -> Name | None:
    return next((name for name in _STRONGEST if name in names), None)


@dataclass(frozen=True)
class Stretch:
    """Some rows, by the count, sum and range of each column's figures."""

    count: Floats
    total: Floats
    low: Floats
    high: Floats

    @classmethod
    def of(cls, values: Floats) -> Self:
        """`values` has a row for each column."""
        return cls(
            np.isfinite(values).sum(axis=1).astype(float),
            np.nansum(values, axis=1),
            np.fmin.reduce(values, axis=1, initial=np.inf),
            np.fmax.reduce(values, axis=1, initial=-np.inf),
        )

    def __add__(self, other: "Stretch") -> "Stretch":
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return Stretch(self.count + other.count, self.total + other.total, low, high)

    @property
    def largest(self) -> Floats:
        return np.maximum(np.abs(self.low), np.abs(self.high))

    @property
    def varies(self) -> Mask:
        return self.high > self.low

    def has_sum(self, figures: Floats) -> Mask:
        """A sum that is some row's own figure, as 1 is of 0, 1, 0, shows nothing."""
        is_new = (self.count > 1) & (figures != 0) & (figures != self.low) & (figures != self.high)
        # The last term of a doubling series is off by one only, so that is not put to rounding.
        rounding = _last_digit(figures) * (1 + np.sqrt(self.count)) / 2
        rounding = np.minimum(rounding, _LOOSEST_SUM * np.abs(figures))
        rounding[np.abs(figures) <= 2.1 * self.largest] = 0
        sums: Mask = is_new & _near(figures, self.total, rounding)
        return sums

    def has_mean(self, figures: Floats) -> Mask:
        """Rounding counts only if it is fine enough for a match not to be luck."""
        rounding = _last_digit(figures) * 0.55
        rounding[rounding > _COARSEST_MEAN * (self.high - self.low)] = 0
        return self.varies & _near(figures, self.total / np.maximum(self.count, 1), rounding)

    def has_extreme_or_count(self, figures: Floats) -> list[Mask]:
        return [figures == self.low, figures == self.high, figures == self.count]

    def is_far_below(self, figures: Floats) -> Mask:
        return (self.count > 2) & (self.low >= 0) & (self.high > 0) & (figures > 2 * self.high)


def _last_digit(figures: Floats) -> Floats:
    """What the last digit of each figure is worth: 0.01 for 3.25."""
    worth = np.zeros(len(figures))
    for decimals in range(_MOST_DECIMALS, -1, -1):
        worth[np.round(figures, decimals) == figures] = 10.0**-decimals
    return worth


def _near(figures: Floats, exact: Floats, rounding: Floats) -> Mask:
    near: Mask = np.abs(figures - exact) <= rounding + tolerances.SAME_FIGURE * np.abs(figures)
    return near


@dataclass(frozen=True, eq=False)
class Suspect:
    """A row that may be a total. `above` holds the plain rows since the suspect before."""

    row: Row
    name: Name | None
    label: Label
    place: Literal["top", "middle", "end"]
    figures: Floats
    above: Stretch


@dataclass(frozen=True)
class Verdict:
    totals: list[Suspect]
    open: list[Suspect]
    """Those with one sign of a total, but not the other."""


class Proof:
    """`used` marks the columns in use, and `below` holds the plain rows after the last suspect."""

    def __init__(self, suspects: Sequence[Suspect], below: Stretch, used: Mask) -> None:
        self._suspects, self._used = suspects, used
        self._plain = sum((each.above for each in suspects), below)
        self._nothing = Stretch.of(np.empty((len(used), 0)))

    @np.errstate(all="ignore")
    def verdict(self) -> Verdict:
        totals = [each for each in self._suspects if self._sums_up_the_table(each)]
        subtotals = self._walk(totals, ("middle", "end"))
        middle = [each for each in self._suspects if each.place == "middle" and each.name]
        if 2 * len(set(middle) & {*totals, *subtotals}) < len(middle):  # the name is a label here
            subtotals = self._walk(totals, ("end",))
        found = {*totals, *subtotals}
        doubted = set(middle) if found.intersection(middle) else set()  # among proved subtotals
        others = (each for each in self._suspects if each not in found)
        return Verdict(
            [each for each in self._suspects if each in found],
            [each for each in others if each in doubted or self._is_open(each)],
        )

    def _sums_up_the_table(self, suspect: Suspect) -> bool:
        """For a row that is not under the rows which it covers."""
        if suspect.place == "end":
            return False
        if suspect.place == "middle" and not (suspect.figures > self._plain.high).any():
            return False
        return self._is_proved(suspect, self._plain)

    def _walk(self, known: Sequence[Suspect], places: Sequence[str]) -> list[Suspect]:
        """Set each suspect against the rows since the last total, and against all above it."""
        found: list[Suspect] = []
        repeats: list[Suspect] = []
        pending: list[Suspect] = []
        """The suspects right above, which were not proved."""
        group = whole = self._nothing
        follows_total = False
        for suspect in self._suspects:
            if suspect.above.count.any():
                passed = _with(suspect.above, pending)
                group, whole, pending, follows_total = group + passed, whole + passed, [], False
            is_named = suspect.name and (suspect.name, suspect.place) != ("phrase", "top")
            if suspect in known:
                follows_total = True
            elif follows_total and is_named:
                found.append(suspect)
            elif suspect.place not in places:
                pending.append(suspect)
            elif (closed := self._closes(suspect, pending, group, whole)) is not None:
                found += [*closed, suspect]
                whole = _with(whole, [each for each in pending if each not in closed])
                group, pending, follows_total = self._nothing, [], True
            elif _repeats(suspect, group):
                repeats.append(suspect)
                group = self._nothing
            else:
                pending.append(suspect)
        has_subtotals = any(each.place == "middle" for each in found)
        return found + repeats if has_subtotals else found

    def _closes(
        self, suspect: Suspect, pending: list[Suspect], group: Stretch, whole: Stretch
    ) -> list[Suspect] | None:
        """None unless the suspect is a total. Then the pending rows that it does not cover."""
        covered = [group, whole] if suspect.place == "end" else [group]
        if any(self._is_proved(suspect, _with(rows, pending)) for rows in covered):
            return []
        if pending and any(self._is_proved(suspect, rows) for rows in covered):
            return pending
        return None

    def _is_proved(self, suspect: Suspect, rows: Stretch) -> bool:
        figures = suspect.figures
        sums, means = rows.has_sum(figures), rows.has_mean(figures)
        used = self._used & np.isfinite(figures)
        in_every_column = used.any() and (sums | means)[used].all()
        is_whole = figures % 1 == 0
        if suspect.name is None:
            enough = used.sum() > 1 or sums[used].any()
            enough = enough and rows.count[used].min() >= _FEWEST_UNNAMED
            is_telling = sums[used].any() or not is_whole[used].all() or suspect.label == "blank"
            is_small = (is_whole & (np.abs(figures) < SMALL_WHOLE))[used].all() and sums.sum() < 2
            is_labelled = suspect.label == "blank" or (suspect.label == "new" and not is_small)
            return bool(is_labelled and in_every_column and enough and is_telling)
        if suspect.name == "total":
            # One of many columns can be at its mean by luck.
            return bool(sums.any() or not used.any() or means[used].mean() > 0.5)
        by_luck = is_whole & (np.abs(figures) < SMALL_WHOLE)
        if (sums & ~by_luck).any() or (in_every_column and (sums | means).sum() > 1):
            return True
        return (
            suspect.name == "statistic"
            and used.sum() > 1
            and any(matches[used].all() for matches in rows.has_extreme_or_count(figures))
        )

    def _is_open(self, suspect: Suspect) -> bool:
        figures, used = suspect.figures, self._used
        if suspect.name is None:
            sums = self._plain.has_sum(figures)[used]
            enough = len(sums) > 1 and self._plain.count[used].min() >= _FEWEST_UNNAMED
            return suspect.label == "none" and bool(enough and sums.all())
        if suspect.place == "middle":
            return False
        return suspect.name == "total" or bool(self._plain.is_far_below(figures)[used].any())


def _with(rows: Stretch, suspects: Sequence[Suspect]) -> Stretch:
    return sum((Stretch.of(each.figures[:, None]) for each in suspects), rows)


def _repeats(suspect: Suspect, group: Stretch) -> bool:
    """Whether this is the subtotal of a single row, which only other subtotals can prove."""
    present = np.isfinite(suspect.figures)
    is_copy = (group.count == 1) & (group.total == suspect.figures)
    return suspect.name is not None and bool(present.any() and is_copy[present].all())
