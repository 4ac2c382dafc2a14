"""A pass over every column of a table, which sets each possible total against the other rows."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from fitcheck.arrays import Floats, Ints
from fitcheck.reading.cells import numbers
from fitcheck.reading.cells.figures import typical_columns
from fitcheck.reading.column import Column
from fitcheck.reading.sources.data_rows import DataRows
from fitcheck.reading.sources.source import Chunk, Expected, Row, factorize, first_rows
from fitcheck.reading.totals.arithmetic import Stretch
from fitcheck.reading.totals.names import Name, name_in
from fitcheck.reading.totals.proof import Proof, Suspect, Verdict
from fitcheck.reading.totals.suspects import Naming, label_of
from fitcheck.threads import ordered_map


class Audit:
    """`used` are the columns of numbers in use."""

    def __init__(
        self, rows: DataRows, naming: Naming, used: Sequence[Column], decimal: str
    ) -> None:
        self._rows, self._naming, self._decimal = rows, naming, decimal
        self._width = len(rows.source.header)
        columns = {column.position: replace(column, missing=()) for column in used}
        for position, cells in enumerate(typical_columns([row.cells for row in rows.head])):
            is_numeric = 2 * sum(map(numbers.is_number, cells)) > sum(map(bool, cells))
            if is_numeric and position < self._width:
                columns.setdefault(position, Column(position, "", "number", decimal=decimal))
        self._columns = list(columns.values())
        self._used = np.arange(len(columns)) < len(used)

    def of_the_head(self, count: int) -> Verdict:
        chunks = self._rows.chunks(range(self._width), preview=True)
        return self._verdict(first_rows(chunks, count), {}, (), self._rows.head)

    def of_the_table(self, closing: Sequence[Row], unnamed: Collection[int]) -> Verdict:
        """`closing` are the last rows, if they are known. The `unnamed` lines are suspects too."""
        ends = self._naming.at_an_end(closing[::-1])
        chunks = self._rows.chunks(range(self._width), preview=True)
        return self._verdict(chunks, ends, unnamed, closing or self._rows.head)

    def _verdict(
        self,
        chunks: Iterable[Chunk],
        end: Mapping[int, Name],
        unnamed: Collection[int],
        neighbours: Sequence[Row],
    ) -> Verdict:
        top = self._naming.at_an_end(self._rows.head)
        named = {**top, **end}
        suspects, plain = [], Stretch.of(np.empty((len(self._columns), 0)))
        read = partial(self._read, [*named, *unnamed])
        for values, positions, rows in ordered_map(read, chunks):
            start = 0
            for position, row in zip(positions.tolist(), rows, strict=True):
                name = named.get(row.line) or self._naming.in_the_middle(row)
                if not name and row.line not in unnamed:
                    continue
                place: Literal["top", "middle", "end"] = "middle"
                if row.line in top or (row.line == self._rows.head[0].line and not name):
                    place = "top"
                elif row.line in end or (row.line == neighbours[-1].line and not name):
                    place = "end"
                label = "new" if name else label_of(row, neighbours)
                above = plain + Stretch.of(values[:, start:position])
                suspects.append(Suspect(row, name, label, place, values[:, position].copy(), above))
                plain, start = Stretch.of(values[:, :0]), position + 1
            plain += Stretch.of(values[:, start:])
        return Proof(suspects, plain, self._used).verdict()

    @np.errstate(all="ignore")
    def _read(self, lines: list[int], chunk: Chunk) -> tuple[Floats, Ints, list[Row]]:
        """A chunk's figures, and its rows that are on these lines or may have a total's name."""
        expected: dict[int, Expected] = dict.fromkeys(range(self._width), "text")
        expected |= {column.position: "number" for column in self._columns}
        cells = chunk.cells(expected, self._decimal, [""])
        values = np.empty((len(self._columns), len(chunk.lines)))
        for slot, column in enumerate(self._columns):
            values[slot] = column.read_figures(cells[column.position], str)[0]
        found = np.isin(chunk.lines, lines)
        for column_cells in cells:
            if column_cells.dtype.kind == "O":
                codes, texts = factorize(column_cells)
                found |= np.array(
                    [*(name_in(text) in ("total", "phrase") for text in texts), False]
                )[codes]
        positions = np.flatnonzero(found)
        return values, positions, chunk.rows(positions)
