"""What every kind of input offers: names, and rows whose cells are not yet typed."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

import pandas as pd

from fitcheck.arrays import Ints
from fitcheck.notes import Note, counted, quoted
from fitcheck.reading.column import Kind
from fitcheck.reading.names import Doubt

Kinds = Mapping[int, Kind | None]
"""What some columns are wanted as."""
CLOSING_ROWS = 50
"""How many of the last rows are searched for footnotes and totals."""


class Row(NamedTuple):
    """One row as text."""

    line: int
    cells: list[str]


class Source(Protocol):
    """A table with a header. Its rows are named by their positions, from 0."""

    header: Sequence[str]
    delimiter: str | None
    """None for data that has types of its own."""
    decimal: str | None
    """The decimal mark, if the source settles it."""
    index_columns: Collection[int]
    """The columns that stand for a DataFrame's index."""
    doubt: Doubt

    def first_rows(self) -> Sequence[Sequence[str]]:
        """Some rows from the top, without reading the rest."""

    def find_rows(self, columns: int) -> Ints:
        """The line of each row, if this many columns of them fit in memory. This comes first."""

    def rows(self, rows: Ints, positions: Sequence[int] | None = None) -> list[Row]:
        """A few rows as text, with all their cells or at least those at these positions."""

    def cells(
        self, rows: Ints, positions: Sequence[int], decimal: str | None, kinds: Kinds
    ) -> dict[int, pd.Series]:
        """Whole columns. In a text file, bare numbers come parsed, unless wanted as labels."""

    def detached(self) -> "Source":
        """The same rows, in memory."""

    def notes(self) -> list[Note]:
        """How the source was read, and what was left out."""


def left_out(kind: str, count: int, line: int, text: str) -> Note:
    """The note on rows that are no data, given the first of them."""
    where = f"line {line}" if count == 1 else f"the first on line {line}"
    example = "" if kind == "empty row" else f": {quoted(text, 40)}"
    return Note(kind.replace(" ", "_"), f"Left out {counted(count, kind)} ({where}{example}).")
