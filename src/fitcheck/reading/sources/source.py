"""What every kind of input offers: names, and chunks of rows whose cells are not yet typed."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, Protocol, Self

import numpy as np
import pandas as pd

from fitcheck.arrays import Floats, Ints, Mask
from fitcheck.notes import Note
from fitcheck.reading.cells import dates

MOST_GAPS = 20
CLOSING_ROWS = 50
"""How many of the last rows are searched for footnotes and totals."""
Expected = Literal["number", "short", "text"]
"""What a column should hold. Short cells may come as bytes, which is much quicker."""


class Row(NamedTuple):
    """One row as text."""

    line: int
    cells: list[str]


class Chunk(Protocol):
    """Consecutive data rows."""

    @property
    def lines(self) -> Ints:
        """Where each row starts in the file."""

    def __getitem__(self, rows: slice | Mask) -> Self: ...

    def cells(
        self, columns: Mapping[int, Expected], decimal: str | None, gaps: Collection[str] = ()
    ) -> list[pd.Series]:
        """These columns. Plain numbers come parsed, but fractions only if `decimal` is known.

        Any other text among them, unless it is one of the `gaps`, leaves their column as text.
        """

    def rows(self, positions: Ints | slice = ...) -> list[Row]:
        """A few rows, with every column at hand."""

    def may_hold_fractions(self) -> bool:
        """False if no cell can tell which decimal mark is in use."""


class Source(Protocol):
    """A table with a header, which can be read from its start any number of times."""

    header: Sequence[str]
    delimiter: str | None
    """None for data that has types of its own."""
    decimal: str | None
    """The decimal mark, if the source settles it."""
    index_columns: Collection[int]
    """The columns that stand for a DataFrame's index."""

    def chunks(self, columns: Sequence[int], preview: bool = False) -> Iterator[Chunk]:
        """The rows, with at least these columns. A `preview` is sure to be read again."""

    def closing_rows(self, final: Chunk) -> list[Row]:
        """The last rows with every column, given the last chunk."""

    def place(self, line: int) -> str:
        """Where a row is, in words for the user."""

    def doubt(self) -> str:
        """A reason why names may be garbled, or ''."""

    def notes(self) -> list[Note]:
        """How the source was read, and what the last reading left out."""


def first_apart(chunks: Iterable[Chunk], count: int) -> Iterator[Chunk]:
    """The chunks, with a cut after the first `count` rows."""
    for chunk in chunks:
        yield from (chunk[:count], chunk[count:]) if 0 < count < len(chunk.lines) else (chunk,)
        count -= len(chunk.lines)


def first_rows(chunks: Iterable[Chunk], count: int) -> Iterator[Chunk]:
    """The chunks, cut off after `count` rows."""
    for chunk in chunks:
        yield chunk[:count]
        count -= len(chunk.lines)
        if count <= 0:
            return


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
        return np.asarray(cells.dt.total_seconds() / dates.DAY_SECONDS, float)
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
