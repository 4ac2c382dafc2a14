"""Batches of nodes of the search tree, and how they branch.

This is Furnival and Wilson's "leaps and bounds". One step of Gaussian elimination on the
cross-products regresses a feature out of all others, and leaves the RSS in the target's corner.
The same step on their inverse takes a feature out of the model.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from fitcheck.arrays import Floats, Ints, Mask
from fitcheck.tolerances import NO_PIVOT


@dataclass(frozen=True)
class Nodes:
    """Nodes whose free features have the same widths. The first axis runs over the nodes.

    A node stands for its inside features with any choice of its free ones. Both matrices have
    a row for each free column and then the target.
    """

    widths: tuple[int, ...]
    free: Ints
    inside: Mask
    df: Ints
    ahead: Floats
    """Cross-products given the inside features: eliminating a feature adds it."""
    behind: Floats
    """The inverse, for the model with all free features: eliminating a feature drops it."""

    def _arrays(self) -> tuple[np.ndarray, ...]:
        return self.free, self.inside, self.df, self.ahead, self.behind

    def branch(self, alive: Ints, choice: Ints) -> Iterator["Nodes"]:
        """For each live node, a child with its chosen feature inside and a child without it."""
        widths = np.array(self.widths)
        for width in np.unique(widths[choice]).tolist():
            same = widths[choice] == width
            rows, chosen = alive[same], choice[same]
            order = _to_front(len(self.ahead[0]), (widths.cumsum() - widths)[chosen], width)
            ahead, behind = _reordered([self.ahead, self.behind], rows, order)
            features = self.free[rows[:, None], _to_front(len(widths), chosen, 1)]
            rest = list(self.widths)
            rest.remove(width)
            inside, df = self.inside[rows], self.df[rows]
            yield Nodes(
                tuple(rest),
                features[:, 1:],
                inside,
                df,
                ahead[:, width:, width:],
                eliminate(behind, width)[0],
            )
            inside = inside.copy()
            inside[np.arange(len(rows)), features[:, 0]] = True
            ahead, rank = eliminate(ahead, width)
            yield Nodes(
                tuple(rest), features[:, 1:], inside, df + rank, ahead, behind[:, width:, width:]
            )


def joined(batches: Sequence[Nodes]) -> Nodes:
    arrays = zip(*(batch._arrays() for batch in batches), strict=True)
    return Nodes(batches[0].widths, *map(np.concatenate, arrays))


def eliminate(matrices: Floats, width: int) -> tuple[Floats, Ints]:
    """The Schur complement of the first columns, and how many of them were not redundant."""
    rank = np.zeros(matrices.shape[:-2], np.intp)
    for _ in range(width):
        pivot, column = matrices[..., 0, 0], matrices[..., 0, 1:]
        usable = pivot > NO_PIVOT
        scaled = column / np.where(usable, pivot, np.inf)[..., None]
        update = np.einsum("...i,...j->...ij", scaled, column)
        matrices = np.subtract(matrices[..., 1:, 1:], update, out=update)
        rank += usable
    return matrices, rank


def corners(matrices: Floats, widths: tuple[int, ...]) -> tuple[Floats, Ints]:
    """For each node and feature, the target's cell after eliminating that feature, and the rank."""
    values, ranks, start = [], [], 0
    size = matrices.shape[1]
    flat = matrices.reshape(len(matrices), -1)
    for width, run in groupby(widths):
        count = len(list(run))
        columns = start + np.arange(count * width).reshape(count, width)
        columns = np.column_stack([columns, np.full(count, size - 1)])
        value, rank = eliminate(
            flat.take(columns[:, :, None] * size + columns[:, None, :], axis=1), width
        )
        values.append(value[..., 0, 0])
        ranks.append(rank)
        start += count * width
    return np.hstack(values), np.hstack(ranks)


def _to_front(size: int, starts: Ints, width: int) -> Ints:
    """For each start, the order that moves `width` positions from there to the front."""
    rest = np.arange(size - width)
    starts = starts[:, None]
    return np.hstack([starts + np.arange(width), rest + width * (rest >= starts)])


def _reordered(stacks: list[Floats], rows: Ints, order: Ints) -> list[Floats]:
    size = order.shape[1]
    cells = ((rows[:, None] * size + order) * size)[:, :, None] + order[:, None, :]
    return [stack.take(cells, mode="clip") for stack in stacks]
