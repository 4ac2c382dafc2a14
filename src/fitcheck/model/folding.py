"""The one pass over a table, in which its blocks are folded into the factor."""

from dataclasses import dataclass, field

import numpy as np

from fitcheck.arrays import Ints
from fitcheck.model import randomness
from fitcheck.model.complete import Block, blocks
from fitcheck.model.design import Design
from fitcheck.model.rows import Pile, Rows
from fitcheck.reading.table import Table
from fitcheck.spool import Spool


@dataclass(frozen=True)
class Kept:
    """Rows as they were before folding, with their lines and their positions among the data."""

    rows: Rows
    lines: Ints
    positions: Ints


@dataclass
class Folded:
    """What a pass leaves: a pile of few rows for each fold of a cross-validation."""

    piles: list[Pile]
    counts: Ints
    complete: int = 0
    log_weights: float = 0
    kept: list[Kept] = field(default_factory=list)

    @property
    def parts(self) -> list[Rows]:
        return [part for pile in self.piles for part in pile.parts]


@np.errstate(over="ignore", invalid="ignore")
def fold_table(
    table: Table,
    design: Design,
    folds: int,
    seed: int,
    keep: Spool[Kept] | None,
) -> Folded:
    """Fold every block. The rows also go to `keep`, for figures about single rows."""

    def empty() -> Folded:
        return Folded([Pile() for _ in range(folds)], np.zeros(folds, np.intp))

    @np.errstate(over="ignore", invalid="ignore")  # the finished factor is checked
    def fold_block(block: Block) -> Folded:
        used, own = design.used(block), empty()
        own.complete = int(np.count_nonzero(block.complete))
        if used.weights is not None:
            own.log_weights = float(np.log(used.weights).sum())
        dealt = randomness.folds(seed, folds, block.start, len(block.lines)) if folds > 1 else None
        start = 0
        for rows in design.rows(block, used):
            positions = used.positions[start : start + len(rows)]
            start += len(rows)
            if keep is not None:
                own.kept.append(Kept(rows, block.lines[positions], block.start + positions))
            for fold, pile in enumerate(own.piles):
                share = (
                    rows if dealt is None else rows.take(np.flatnonzero(dealt[positions] == fold))
                )
                pile.add(share)
                own.counts[fold] += len(share)
        return own

    total = empty()
    for own in map(fold_block, blocks(table, list(design.columns.values()))):
        total.counts += own.counts
        total.complete += own.complete
        total.log_weights += own.log_weights
        for pile, small in zip(total.piles, own.piles, strict=True):
            for part in small.parts:
                pile.add(part)
        if keep is not None:
            for kept in own.kept:
                keep.append(kept)
    return total
