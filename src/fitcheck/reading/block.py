"""From a chunk of cells to a block of typed columns."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from fitcheck.arrays import Floats, Ints, Mask
from fitcheck.reading.column import Column, Remarks, Where
from fitcheck.reading.labels import Labels
from fitcheck.reading.source import Chunk
from fitcheck.reading.summary import Summary, of_figures, of_labels


@dataclass(frozen=True)
class Block:
    """Consecutive rows, with each column under its position in the table."""

    start: int
    """How many data rows come before."""
    lines: Ints
    values: Floats
    places: dict[int, int]
    """The row of `values` that holds each column of numbers or dates."""
    labels: dict[int, Labels]
    complete: Mask
    summaries: dict[int, Summary]
    where: Where

    def numbers(self, columns: Iterable[int]) -> Floats:
        """A copy of these columns, one to a row."""
        return self.values[[self.places[at] for at in columns]]


@np.errstate(over="ignore", invalid="ignore")
def block_of(
    columns: Sequence[Column],
    place: Callable[[int], str],
    chunk: Chunk,
    start: int,
    gaps: Collection[str],
) -> Block:
    """`place` names a line. The known spellings of `gaps` only make the reading quicker."""
    lines = chunk.lines

    def where(row: int) -> str:
        return place(lines[row])

    read = chunk.cells({column.at: column.form for column in columns}, columns[0].decimal, gaps)
    numeric = [column for column in columns if column.kind != "labels"]
    # One matrix, as each NumPy call on a thread of its own costs a wait for the GIL.
    values = np.empty((len(numeric), len(lines)))
    labels, summaries = {}, {}
    remarks: list[Remarks] = []
    for column, cells in zip(columns, read, strict=True):
        if column.kind == "labels":
            labels[column.at], said = column.read_labels(cells)
            summaries[column.at] = of_labels(column, labels[column.at], said)
        else:
            values[len(remarks)], said = column.read_figures(cells, where)
            remarks.append(said)
    places = {column.at: at for at, column in enumerate(numeric)}
    summaries.update(zip(places, of_figures(numeric, values, remarks, where), strict=True))
    complete = np.ones(len(lines), bool)
    for at in (at for at, summary in summaries.items() if summary.missing):
        complete &= labels[at].codes >= 0 if at in labels else np.isfinite(values[places[at]])
    return Block(start, lines, values, places, labels, complete, summaries, where)
