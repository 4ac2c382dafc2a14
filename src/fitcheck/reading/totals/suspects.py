"""Where to look for totals: rows with such a name, and how a row is labelled."""

from collections.abc import Collection, Sequence

from fitcheck.reading.cells import dates, numbers
from fitcheck.reading.cells.figures import is_word
from fitcheck.reading.lines import Lines
from fitcheck.reading.sources.source import Row
from fitcheck.reading.totals.names import Name, name_in
from fitcheck.reading.totals.proof import Label

_STRONGEST: tuple[Name, ...] = ("total", "statistic", "phrase")
_MOST_AT_AN_END = 12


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
