"""Branch and bound: rule out every subset that is not in the ranking.

No subset fits better than a model that contains it. So a node is dropped when even that fit,
with the fewest degrees of freedom, would not beat the best subset of any size that it can reach.
"""

from collections import defaultdict

import numpy as np

from fitcheck.arrays import Floats, Ints
from fitcheck.model.subsets.nodes import Nodes, corners, joined
from fitcheck.model.subsets.ranking import Ranking
from fitcheck.model.subsets.space import NO_BOUND

_BATCH_CELLS = 2**16
_MOST_CELLS = 2**25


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
