"""From a chunk of cells to a block of typed columns."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fitcheck.arrays import Floats, Ints
from fitcheck.reading.blocks.summary import Summary, Texts, summaries_of
from fitcheck.reading.column import Column, Findings
from fitcheck.reading.sources.source import Chunk, factorize


@dataclass(frozen=True)
class Block:
    """Rows of a table as numbers: a date is its days, a label its code, and a gap NaN."""

    lines: Ints
    positions: Ints
    """How many data rows come before each."""
    values: Floats
    """A row for each column, as each NumPy call on a thread costs a wait for the GIL."""
    slots: Mapping[int, int]
    """For each column's position in the table, its row of `values`."""

    def __len__(self) -> int:
        return len(self.lines)

    def column(self, position: int) -> Floats:
        values: Floats = self.values[self.slots[position]]
        return values

    def columns(self, positions: Iterable[int]) -> Floats:
        """A copy of these columns, one to a row."""
        return self.values[[self.slots[position] for position in positions]]

    def take(self, rows: Ints | slice) -> "Block":
        return Block(self.lines[rows], self.positions[rows], self.values[:, rows], self.slots)


def joined(blocks: Sequence[Block]) -> Block:
    return Block(
        np.concatenate([block.lines for block in blocks]),
        np.concatenate([block.positions for block in blocks]),
        np.hstack([block.values for block in blocks]),
        blocks[0].slots,
    )


@dataclass(frozen=True)
class Typed:
    """A chunk's columns, with figures first. Labels get their codes later, in the order of rows."""

    chunk: Chunk
    values: Floats
    summaries: list[Summary]
    texts: list[Texts]


@np.errstate(over="ignore", invalid="ignore")
def typed(
    columns: Sequence[Column], place: Callable[[int], str], chunk: Chunk, gaps: Collection[str]
) -> Typed:
    """`columns` has its figures first. The known spellings of `gaps` only make this quicker."""

    def where(row: int) -> str:
        return place(chunk.lines[row])

    expected = {column.position: column.expected for column in columns}
    values = np.empty((len(columns), len(chunk.lines)))
    findings: list[Findings] = []
    texts = []
    for column, cells in zip(columns, chunk.cells(expected, columns[0].decimal, gaps), strict=True):
        if column.kind == "labels":
            texts.append(Texts(*factorize(cells)))
        else:
            values[len(findings)], found = column.read_figures(cells, where)
            findings.append(found)
    summaries = list(summaries_of(columns, values[: len(findings)], findings, where))
    return Typed(chunk, values, summaries, texts)
