"""Blocks with their labels by key, and their complete rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fitcheck.arrays import Floats, Ints, Mask
from fitcheck.reading.blocks import block
from fitcheck.reading.blocks.codebook import Codebook
from fitcheck.reading.column import Column, Where
from fitcheck.reading.table import Table


class Labels(NamedTuple):
    codes: Ints
    keys: tuple[str, ...]


@dataclass(frozen=True)
class Block:
    typed: block.Block
    start: int
    lines: Ints
    labels: dict[int, Labels]
    complete: Mask
    where: Where

    def numbers(self, columns: Iterable[int]) -> Floats:
        return self.typed.columns(columns)


def blocks(table: Table, columns: Sequence[Column]) -> Iterator[Block]:
    for each in table.blocks(columns):
        labels = {
            at: Labels(np.nan_to_num(each.column(at)).astype(np.intp), tuple(book.keys.items))
            for at, book in table.tallies.items()
            if isinstance(book, Codebook)
        }
        complete = np.asarray(np.isfinite(each.values).all(axis=0))

        def where(row: int, lines: Ints = each.lines) -> str:
            return table.source.place(lines[row])

        yield Block(each, int(each.positions[0]), each.lines, labels, complete, where)
    for tally in table.tallies.values():
        for _, question in () if isinstance(tally, Codebook) else tally.far_codes():
            raise question
