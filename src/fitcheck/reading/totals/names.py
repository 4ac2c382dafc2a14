"""The names of rows that sum up others. A name alone never drops a row."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Literal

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
