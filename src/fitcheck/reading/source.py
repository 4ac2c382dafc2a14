"""What every kind of input offers: names, and chunks of rows whose cells are not yet typed."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal, Protocol, Self

import pandas as pd

from fitcheck.arrays import Ints
from fitcheck.notes import Note

MOST_GAPS = 20
Form = Literal["number", "short", "text"]
"""What a column is expected to hold. Short cells may come as bytes, which is much quicker."""


class Chunk(Protocol):
    """Consecutive data rows."""

    @property
    def lines(self) -> Ints:
        """Where each row starts in the file."""

    def __getitem__(self, rows: slice) -> Self: ...

    def cells(
        self, columns: Mapping[int, Form], decimal: str | None, gaps: Collection[str] = ()
    ) -> list[pd.Series]:
        """These columns. Plain numbers come parsed, but fractions only if `decimal` is known.

        Any other text among them, unless it is one of the `gaps`, leaves their column as text.
        """

    def may_hold_fractions(self) -> bool:
        """False if no cell can tell which decimal mark is in use."""


class Source(Protocol):
    """A table with a header."""

    header: Sequence[str]
    delimiter: str | None
    """None for data that has types of its own."""

    def preview(self, columns: Sequence[int]) -> Iterator[Chunk]:
        """The chunks, for a look ahead that does not use them up."""

    def chunks(self, columns: Sequence[int]) -> Iterator[Chunk]:
        """The chunks, once. They hold at least these columns."""

    def in_full(self, final: Chunk) -> Chunk:
        """The last rows with every column, given the last chunk."""

    def place(self, line: int) -> str:
        """Where a row is, in words for the user."""

    def notes(self) -> list[Note]:
        """How the source was read, and what was left out of it."""


def first_apart(chunks: Iterator[Chunk], count: int) -> Iterator[Chunk]:
    """The chunks, with a cut after the first `count` rows."""
    for chunk in chunks:
        yield from (chunk[:count], chunk[count:]) if 0 < count < len(chunk.lines) else (chunk,)
        count -= len(chunk.lines)
