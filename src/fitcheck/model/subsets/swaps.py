"""Good subsets quickly: add, drop or swap one feature at a time."""

import numpy as np

from fitcheck.arrays import Floats, Ints
from fitcheck.model.subsets.ranking import Members, Ranking
from fitcheck.model.subsets.space import Space
from fitcheck.tolerances import RIDGE

_LEAST_SECONDS = 1


def grow(ranking: Ranking) -> None:
    """Forward selection, which gets a second however short the time."""
    ranking.offer(())
    size = 0
    while size in ranking.best and size < ranking.max_size:
        _try_moves(ranking, ranking.best[size].members, only_add=True)
        size += 1
        if ranking.past(1, at_least=_LEAST_SECONDS):
            break


def polish(ranking: Ranking, share: float) -> None:
    """Try the neighbours of each new best subset, until none helps or this share of time is up."""
    while ranking.improved and not ranking.past(share):
        size = next(iter(ranking.improved))
        del ranking.improved[size]
        _try_moves(ranking, ranking.best[size].members, only_add=False)


def _try_moves(ranking: Ranking, members: Members, only_add: bool) -> None:
    space = ranking.space
    inside = np.array(members, np.intp)
    outside = np.setdiff1d(np.arange(len(space.free)), inside)
    drops, adds = np.r_[-1, inside], np.r_[-1, outside]
    widths = np.r_[space.widths, 0]
    df = widths[inside].sum() - widths[drops][:, None] + widths[adds]
    df = np.minimum(df, space.full.rank - space.base.rank)
    rss = _estimates(space, inside, outside)
    scores = ranking.scores(np.maximum(rss, rss[0, 0] * 1e-3), df)
    change = (adds >= 0).astype(int) - (drops >= 0)[:, None]
    for step in [1] if only_add else [-1, 0, 1]:
        size = len(members) + step
        if not 0 < size <= ranking.max_size:
            continue
        rows, columns = np.nonzero((change == step) & (scores < ranking.to_beat[size]))
        for move in scores[rows, columns].argsort(kind="stable")[: len(space.free)]:
            moved = {*members, int(adds[columns[move]])} - {int(drops[rows[move]]), -1}
            if ranking.offer(tuple(sorted(moved))):
                break


def _estimates(space: Space, inside: Ints, outside: Ints) -> Floats:
    """RSS after dropping feature i and adding feature j; row and column 0 leave that out.

    Dropping column i gives back one direction of the model's span, and `freed` holds every other
    column's coordinate along it. Adding j then gains (x_j'e)² / |x_j|², both as residuals.
    A feature of several columns is rated as the sum of its columns, which is only a guide.
    """
    chosen = np.r_[np.isin(space.owners, inside), False]
    cross = space.gram[chosen][:, ~chosen]
    inverse = np.linalg.inv(space.gram[chosen][:, chosen] + RIDGE * np.eye(len(cross)))
    slopes = inverse @ cross
    freed = slopes / np.sqrt(np.abs(inverse.diagonal()))[:, None]

    def after_drops(unchanged: Floats, products: Floats) -> Floats:
        return np.vstack([unchanged, unchanged + _by_feature(products, space.widths[inside])])

    squares = after_drops(space.gram.diagonal()[~chosen] - (cross * slopes).sum(axis=0), freed**2)
    with_y = after_drops(space.gram[-1, ~chosen] - cross[:, -1] @ slopes, freed * freed[:, -1:])
    gains = with_y[:, :-1] ** 2 / (np.abs(squares[:, :-1]) + 1e3 * RIDGE)
    by_feature = _by_feature(gains.T, space.widths[outside]).T
    return np.hstack([squares[:, -1:], squares[:, -1:] - by_feature])


def _by_feature(rows: Floats, widths: Ints) -> Floats:
    return np.add.reduceat(rows, widths.cumsum() - widths) if len(widths) else rows
