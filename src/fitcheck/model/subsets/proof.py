"""Branch and bound: rule out every subset that is not in the ranking.

No subset fits better than a model that contains it. So a node is dropped when even that fit,
with the fewest degrees of freedom, would not beat the best subset of any size that it can reach.

This is Furnival and Wilson's "leaps and bounds". One step of Gaussian elimination on the
cross-products regresses a feature out of all others, and leaves the RSS in the target's corner.
The same step on their inverse takes a feature out of the model.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from fitcheck.arrays import Floats, Ints, Mask
from fitcheck.model.subsets.ranking import NO_BOUND, Ranking
from fitcheck.tolerances import NO_PIVOT

_BATCH_CELLS = 2**16
_MOST_CELLS = 2**25


class Nodes(NamedTuple):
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
    widths, *arrays = zip(*batches, strict=True)
    return Nodes(widths[0], *map(np.concatenate, arrays))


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


def prove(ranking: Ranking, share: float) -> bool:
    """Search the whole tree. False if this share of the time, or the memory, ran out first."""
    space = ranking.space
    inverse, slack = space.inverse_gram()
    least_df = space.least_df()
    waiting = _Waiting(len(space.free))
    waiting.add(_root(ranking, inverse))
    while nodes := waiting.pop():
        if ranking.past(share) or sum(waiting.cells) > _MOST_CELLS:
            return False
        if not _offer_one_more(ranking, nodes, slack, share):
            return False
        if len(nodes.widths) > 1:
            without = -corners(nodes.behind, nodes.widths)[0]
            alive = _promising(ranking, nodes, without - slack, slack, least_df)
            # Without its most valuable feature a node is soonest ruled out.
            per_df = (without[alive] + nodes.behind[alive, -1, -1:]) / nodes.widths
            for child in nodes.branch(alive, per_df.argmax(axis=1)):
                waiting.add(child)
    return True


def _root(ranking: Ranking, inverse: Floats) -> Nodes:
    space = ranking.space
    free = np.argsort(space.widths, kind="stable")
    order = np.r_[np.argsort(space.widths[space.owners], kind="stable"), -1]
    ahead, behind = (matrix[np.ix_(order, order)][None] for matrix in (space.gram, inverse))
    inside = np.zeros((1, len(free)), bool)
    widths = tuple(space.widths[free].tolist())
    return Nodes(widths, free[None], inside, np.zeros(1, np.intp), ahead, behind)


def _offer_one_more(ranking: Ranking, nodes: Nodes, slack: float, share: float) -> bool:
    """Offer the subsets of one more feature that may beat the ranking. False if time ran out."""
    rss, ranks = corners(nodes.ahead, nodes.widths)
    scores = ranking.scores(rss - slack, nodes.df[:, None] + ranks)
    sizes = nodes.inside.sum(axis=1) + 1
    rows, added = np.nonzero(
        (scores < ranking.to_beat[sizes, None]) & ((ranks > 0) | (slack == NO_BOUND))
    )
    for candidate in scores[rows, added].argsort(kind="stable"):
        row, feature = rows[candidate], added[candidate]
        if scores[row, feature] < ranking.to_beat[sizes[row]]:
            members = [*np.flatnonzero(nodes.inside[row]).tolist(), int(nodes.free[row, feature])]
            if ranking.offer(tuple(sorted(members))) and ranking.past(share):
                return False
    return True


def _promising(
    ranking: Ranking, nodes: Nodes, without: Floats, slack: float, least_df: Ints
) -> Ints:
    """The nodes in which two or more further features might beat the ranking.

    A subset that drops d free features fits no better than the model without just the d-th
    cheapest of them.
    """
    count = len(nodes.widths)
    with_all = -nodes.behind[:, -1, -1:] - slack
    rss = np.hstack([np.sort(without, axis=1)[:, : count - 2][:, ::-1], with_all])
    df = nodes.df[:, None] + np.sort(least_df[nodes.free], axis=1).cumsum(axis=1)[:, 1:]
    sizes = nodes.inside.sum(axis=1)[:, None] + np.arange(2, count + 1)
    alive = (ranking.scores(rss, df) < ranking.to_beat[sizes]).any(axis=1)
    if (needs := ranking.space.needs).any():
        gone = ~nodes.inside
        np.put_along_axis(gone, nodes.free, False, axis=1)
        alive &= ~(nodes.inside @ needs & gone).any(axis=1)
    return np.flatnonzero(alive)


class _Waiting:
    """Open nodes by their number of free features, handed out in batches that fit the cache."""

    def __init__(self, features: int) -> None:
        self._levels: list[dict[tuple[int, ...], list[Nodes]]] = [
            defaultdict(list) for _ in range(features + 1)
        ]
        self.cells = [0] * (features + 1)

    def add(self, nodes: Nodes) -> None:
        self._levels[len(nodes.widths)][nodes.widths].append(nodes)
        self.cells[len(nodes.widths)] += nodes.ahead.size

    def pop(self) -> Nodes | None:
        """From the deepest level with a full batch, which bounds memory; else the shallowest."""
        open_levels = [level for level, cells in enumerate(self.cells) if cells]
        if not open_levels:
            return None
        full = (level for level in open_levels if self.cells[level] >= _BATCH_CELLS)
        level = next(full, open_levels[-1])
        widths, waiting = self._levels[level].popitem()
        taken, cells = [], 0
        while waiting and cells < _BATCH_CELLS:
            taken.append(waiting.pop())
            cells += taken[-1].ahead.size
        self.cells[level] -= cells
        if waiting:
            self._levels[level][widths] = waiting
        return joined(taken)
