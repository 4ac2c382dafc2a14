"""A source's rows, less those that have been proved not to be data."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from fitcheck.reading.cells.figures import are_figures, is_figure, is_word, typical_columns
from fitcheck.reading.left_out import LeftOut
from fitcheck.reading.lines import Lines
from fitcheck.reading.sources.source import Chunk, Row, Source, first_rows

_HEAD_CELLS = 10_000
_HEAD_ROWS = (25, 200)
_MOST_HEADER_ROWS = 4
_FEWEST_ROWS = 3


class DataRows:
    """`head` holds the first rows, as text."""

    def __init__(self, source: Source, keep: Lines) -> None:
        self.source, self.keep = source, keep
        self.left_out = LeftOut()
        self._dropped: set[int] = set()
        count = int(np.clip(_HEAD_CELLS // max(len(source.header), 1), *_HEAD_ROWS))
        chunks = first_rows(source.chunks(range(len(source.header)), preview=True), count)
        self.head = [row for chunk in chunks for row in chunk.rows()]

    def chunks(self, columns: Sequence[int], preview: bool = False) -> Iterator[Chunk]:
        dropped = np.array(sorted(self._dropped), np.intp)
        for chunk in self.source.chunks(columns, preview):
            if len(dropped) and (unwanted := np.isin(chunk.lines, dropped)).any():
                chunk = chunk[~unwanted]
            if len(chunk.lines):
                yield chunk

    def first_cells(self, position: int) -> list[str]:
        """The head of one column."""
        return [row.cells[position] if position < len(row.cells) else "" for row in self.head]

    def closing_rows(self, final: Chunk) -> list[Row]:
        return [row for row in self.source.closing_rows(final) if row.line not in self._dropped]

    def drop(self, kind: str, rows: Collection[Row]) -> None:
        for row in rows:
            self._dropped.add(row.line)
            self.left_out.add(kind, row.line, (self.source.delimiter or ",").join(row.cells))
        self.head = [row for row in self.head if row.line not in self._dropped]

    def drop_further_headers(self, used: Collection[int]) -> None:
        """Leave out a row of units or of longer names. With no figure in use, it is no loss."""
        for _ in range(_MOST_HEADER_ROWS):
            if len(self.head) <= _FEWEST_ROWS or not self._is_header(self.head[0], used):
                return
            self.drop("units row", self.head[:1])

    def _is_header(self, row: Row, used: Collection[int]) -> bool:
        if row.line in self.keep or sum(map(is_word, row.cells)) < 2:
            return False
        if any(is_figure(row.cells[position]) for position in used if position < len(row.cells)):
            return False
        below = typical_columns([other.cells for other in self.head[1:]])
        tops = [top for top, cells in zip(row.cells, below, strict=False) if are_figures(cells)]
        is_censored = any(top.startswith(("<", ">")) for top in tops)
        return sum(map(is_word, tops)) >= 2 and not is_censored
