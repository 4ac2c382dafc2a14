"""Data with types of its own as a source, such as a DataFrame."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fitcheck.arrays import Ints
from fitcheck.errors import FitcheckError
from fitcheck.notes import Note
from fitcheck.reading.source import Chunk, Form

CHUNK_ROWS = 2**15
_CHUNK_CELLS = 2**19
_FIRST_LINE = 2
"""Rows are numbered as in the CSV file that the data would make."""
Batches = Callable[[Sequence[int], int], Iterator[pd.DataFrame]]


@dataclass(frozen=True)
class FrameChunk:
    """A view of consecutive rows. The frame's columns are named by their positions."""

    frame: pd.DataFrame
    lines: Ints

    def __getitem__(self, rows: slice) -> "FrameChunk":
        return FrameChunk(self.frame.iloc[rows], self.lines[rows])

    def cells(
        self, columns: Mapping[int, Form], decimal: str | None, gaps: Collection[str] = ()
    ) -> list[pd.Series]:
        chosen = (self.frame[at] for at in columns)
        return [cells.astype("Int8") if cells.dtype.kind == "b" else cells for cells in chosen]

    def may_hold_fractions(self) -> bool:
        return True


class Frames:
    """A table that can be read again from the start, some columns and rows at a time."""

    delimiter: str | None = None

    def __init__(
        self, header: Sequence[object], batches: Batches, last_rows: Callable[[], pd.DataFrame]
    ) -> None:
        self.header: Sequence[str] = [str(name) for name in header]
        self._batches, self._last_rows = batches, last_rows

    def chunks(self, columns: Sequence[int]) -> Iterator[FrameChunk]:
        line = _FIRST_LINE
        rows = min(CHUNK_ROWS, max(_CHUNK_CELLS // max(len(columns), 1), 1_500))
        for frame in self._batches(columns, rows):
            yield FrameChunk(frame, np.arange(line, line + len(frame)))
            line += len(frame)

    preview = chunks

    def in_full(self, final: Chunk) -> Chunk:
        frame = self._last_rows()
        return FrameChunk(frame, final.lines[-1] + np.arange(1 - len(frame), 1))

    def place(self, line: int) -> str:
        return f"row {line - _FIRST_LINE}"

    def notes(self) -> list[Note]:
        return []


def from_frame(frame: pd.DataFrame) -> Frames:
    if not frame.shape[1]:
        raise FitcheckError("The DataFrame has no columns.", "It needs columns and rows of data.")
    numbered = frame.set_axis(range(frame.shape[1]), axis=1)

    def batches(columns: Sequence[int], rows: int) -> Iterator[pd.DataFrame]:
        return (numbered.iloc[at : at + rows][list(columns)] for at in range(0, len(frame), rows))

    return Frames(list(frame.columns), batches, lambda: numbered.iloc[-CHUNK_ROWS:])
