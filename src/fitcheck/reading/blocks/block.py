"""From a chunk of cells to a block of typed columns."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from fitcheck.arrays import Floats
from fitcheck.batch import Batch
from fitcheck.reading.blocks.summary import Summary, Texts, summaries_of
from fitcheck.reading.column import Column, Findings
from fitcheck.reading.sources.source import Chunk, factorize


class Block(Batch[int]):
    """A table's columns by position: a date is its days, a label its code, and a gap NaN."""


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
