"""Rows with every cell as the file has it, to be written out again."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fitcheck.arrays import Ints, Mask
from fitcheck.reading.cells.figures import is_figure
from fitcheck.reading.sources.frames import FrameChunk
from fitcheck.reading.sources.source import Chunk, Expected, factorize
from fitcheck.reading.text.records import Records


@dataclass(frozen=True)
class OwnCells:
    chunk: Chunk
    width: int

    def rows(self, positions: Ints) -> list[list[str]]:
        """These rows, each with a cell for every column."""
        rows = (row.cells[: self.width] for row in self.chunk.rows(positions))
        return [cells + [""] * (self.width - len(cells)) for cells in rows]

    def as_written(self, delimiter: str) -> tuple[list[str], Mask]:
        """The text of each row, and whether that is a sound row of CSV with this delimiter."""
        chunk, count = self.chunk, len(self.chunk.lines)
        if not isinstance(chunk, Records) or chunk.delimiter != delimiter or chunk.padded:
            return [""] * count, np.zeros(count, bool)
        is_sound = chunk.fields == self.width
        if chunk.is_multiline.any():
            return list(chunk.texts()), is_sound
        return chunk.data.decode().split("\n")[:-1], is_sound

    def texts(self, decimal: str) -> Iterator[tuple[Ints, list[str]]]:
        """For each column that is not plain numbers, its codes and distinct cells."""
        expected: dict[int, Expected] = dict.fromkeys(range(self.width), "number")
        for cells in self.chunk.cells(expected, decimal, [""]):
            if cells.dtype.kind not in "fiu":
                yield factorize(cells)

    def frame(self) -> pd.DataFrame:
        """Typed data keeps its types, and text is text."""
        if isinstance(self.chunk, FrameChunk):
            return self.chunk.frame
        expected: dict[int, Expected] = dict.fromkeys(range(self.width), "text")
        columns = self.chunk.cells(expected, None)
        return pd.DataFrame(dict(enumerate(cells.reset_index(drop=True) for cells in columns)))

    is_figure = staticmethod(is_figure)
