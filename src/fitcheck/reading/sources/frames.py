"""Data with types of its own as a source, such as a DataFrame."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fitcheck.arrays import Ints, Mask
from fitcheck.errors import FitcheckError
from fitcheck.notes import Note
from fitcheck.reading.lines import Lines
from fitcheck.reading.sources.source import CLOSING_ROWS, Chunk, Expected, Row

CHUNK_ROWS = 2**15
FIRST_LINE = 2
"""Rows are numbered as in the CSV file that the data would make."""
_CHUNK_CELLS = 2**19
_FEWEST_ROWS = 1_500
Batches = Callable[[Sequence[int], int], Iterator[pd.DataFrame]]
"""Gives at least these columns, so many rows at a time."""


@dataclass(frozen=True)
class FrameChunk:
    """A view of consecutive rows. The frame's columns are named by their positions."""

    frame: pd.DataFrame
    lines: Ints

    def __getitem__(self, rows: slice | Mask) -> "FrameChunk":
        return FrameChunk(self.frame.iloc[rows], self.lines[rows])

    def cells(
        self, columns: Mapping[int, Expected], decimal: str | None, gaps: Collection[str] = ()
    ) -> list[pd.Series]:
        chosen = (self.frame[position] for position in columns)
        return [cells.astype("Int8") if cells.dtype.kind == "b" else cells for cells in chosen]

    def rows(self, positions: Ints | slice = slice(None)) -> list[Row]:
        """An index of words is a last cell: `frame.loc["Total"] = ...` puts the name there."""
        frame = self.frame.iloc[positions]
        cells = np.where(frame.isna(), "", frame.to_numpy(object)).tolist()
        if frame.index.dtype.kind == "O":
            cells = [[*row, label] for row, label in zip(cells, frame.index, strict=True)]
        texts = ([_as_text(cell) for cell in row] for row in cells)
        return list(map(Row, self.lines[positions].tolist(), texts))

    def may_hold_fractions(self) -> bool:
        return True


class Frames:
    """A table that is read some columns and rows at a time."""

    delimiter: str | None = None
    decimal: str | None = None

    def __init__(
        self,
        header: Sequence[object],
        batches: Batches,
        last_rows: Callable[[], tuple[pd.DataFrame, int]],
        skip: Lines,
        index_columns: Collection[int] = (),
    ) -> None:
        """`last_rows` gives some rows with every column, and the number of all rows."""
        self.header: Sequence[str] = [str(name) for name in header]
        self.index_columns = index_columns
        self._batches, self._last_rows, self._skip = batches, last_rows, skip

    def chunks(self, columns: Sequence[int], preview: bool = False) -> Iterator[FrameChunk]:
        line = FIRST_LINE
        rows = min(CHUNK_ROWS, max(_CHUNK_CELLS // max(len(columns), 1), _FEWEST_ROWS))
        for frame in self._batches(columns, rows):
            chunk = self._chunk(frame, line)
            line += len(frame)
            if len(chunk.lines):
                yield chunk

    def closing_rows(self, final: Chunk) -> list[Row]:
        frame, count = self._last_rows()
        chunk = self._chunk(frame, FIRST_LINE + count - len(frame))
        return chunk.rows(slice(-CLOSING_ROWS, None))

    def place(self, line: int) -> str:
        return f"row {line - FIRST_LINE}"

    def doubt(self) -> str:
        return ""

    def notes(self) -> list[Note]:
        return []

    def _chunk(self, frame: pd.DataFrame, line: int) -> FrameChunk:
        chunk = FrameChunk(frame, np.arange(line, line + len(frame)))
        return chunk[~self._skip.mask(chunk.lines)] if self._skip else chunk


def from_frame(frame: pd.DataFrame, skip: Lines) -> Frames:
    if not frame.shape[1]:
        raise FitcheckError("The DataFrame has no columns.", "It needs columns and rows of data.")
    numbered = frame.set_axis(range(frame.shape[1]), axis=1)

    def batches(columns: Sequence[int], rows: int) -> Iterator[pd.DataFrame]:
        return (numbered.iloc[start : start + rows] for start in range(0, len(frame), rows))

    return Frames(list(frame.columns), batches, lambda: (numbered, len(frame)), skip)


def _as_text(cell: object) -> str:
    return str(cell.to_timestamp() if isinstance(cell, pd.Period) else cell)
