"""Data with types of its own as a source: a DataFrame or a Parquet file."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import IO

import numpy as np
import pandas as pd

from fitcheck.arrays import Ints
from fitcheck.errors import FitcheckError
from fitcheck.notes import Note
from fitcheck.reading.source import Form

CHUNK_ROWS = 2**15
_CHUNK_CELLS = 2**20
_FIRST_LINE = 2
"""Rows are numbered as in the CSV file that the data would make."""


@dataclass(frozen=True)
class FrameChunk:
    """A view of consecutive rows."""

    frame: pd.DataFrame
    lines: Ints

    def __getitem__(self, rows: slice) -> "FrameChunk":
        return FrameChunk(self.frame.iloc[rows], self.lines[rows])

    def cells(
        self, columns: Mapping[int, Form], decimal: str | None, gaps: Collection[str] = ()
    ) -> list[pd.Series]:
        chosen = (self.frame.iloc[:, at] for at in columns)
        return [cells.astype("Int8") if cells.dtype.kind == "b" else cells for cells in chosen]

    def may_hold_fractions(self) -> bool:
        return True


class Frames:
    """A table that can be read again from the start, a number of rows at a time."""

    delimiter: str | None = None

    def __init__(
        self, header: Sequence[object], batches: Callable[[int], Iterator[pd.DataFrame]]
    ) -> None:
        self.header: Sequence[str] = [str(name) for name in header]
        self._batches = batches

    def chunks(self) -> Iterator[FrameChunk]:
        line = _FIRST_LINE
        rows = min(CHUNK_ROWS, max(_CHUNK_CELLS // max(len(self.header), 1), 1_000))
        for frame in self._batches(rows):
            yield FrameChunk(frame, np.arange(line, line + len(frame)))
            line += len(frame)

    preview = chunks

    def place(self, line: int) -> str:
        return f"row {line - _FIRST_LINE}"

    def notes(self) -> list[Note]:
        return []


def from_frame(frame: pd.DataFrame) -> Frames:
    return Frames(
        list(frame.columns),
        lambda rows: (frame.iloc[at : at + rows] for at in range(0, len(frame), rows)),
    )


def from_parquet(stream: IO[bytes]) -> Frames:
    try:
        import pyarrow.parquet
    except ImportError:
        raise FitcheckError(
            "Reading Parquet needs pyarrow.", "Install it with: pip install pyarrow"
        ) from None

    def damaged(error: Exception) -> FitcheckError:
        return FitcheckError(f"The Parquet file is damaged: {error}", "Export it again.")

    def batches(rows: int) -> Iterator[pd.DataFrame]:
        try:
            for batch in file.iter_batches(rows):
                yield batch.to_pandas(ignore_metadata=True, date_as_object=False)
        except (pyarrow.ArrowException, OSError, ValueError) as error:
            raise damaged(error) from None

    try:
        file = pyarrow.parquet.ParquetFile(stream, pre_buffer=False)
        return Frames(file.schema_arrow.names, batches)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise damaged(error) from None
