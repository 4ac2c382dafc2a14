"""One whole search: good subsets first, by adding, dropping or swapping, and then the proof."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fitcheck import metrics
from fitcheck.arrays import Floats, Ints
from fitcheck.errors import FitcheckError
from fitcheck.model.covariance import f_test
from fitcheck.model.fit import Fit, fit_of
from fitcheck.model.qr import QR
from fitcheck.model.subsets.proof import prove
from fitcheck.model.subsets.ranking import Criterion, Entry, Members, Ranking, Space
from fitcheck.model.terms.term import Term, with_parts
from fitcheck.notes import listed
from fitcheck.tolerances import RIDGE

_CHANCE = 0.025
_LEAST_SECONDS = 1
_MOST_ABSORBED = 4


@dataclass(frozen=True)
class Found:
    """`best` has the best subset of each size, and `leaders` the best few of any size."""

    best: Mapping[int, Sequence[Term]]
    leaders: Sequence[Sequence[Term]]
    is_exact: bool
    tried: Collection[Term]


@dataclass(frozen=True)
class Query:
    """What to search for. `max_size` counts the kept features too."""

    features: Sequence[Term]
    keep: Sequence[Term]
    by: Criterion
    max_size: int | None

    def run(self, qr: QR, top: int, seconds: float) -> Found:
        """Each choice of absorbed features is a search of its own."""
        spaces, whole = list(self._spaces(qr)), fit_of(qr, self.features)
        rankings, proofs = [], []
        for space in spaces:
            ranking = Ranking(space, whole, self.by, self._room(space), top, seconds / len(spaces))
            rankings.append(ranking)
            proofs.append(_fill(ranking))
        by_size = sorted((e for each in rankings for e in each.best.values()), key=_merit)
        best = {len(entry.terms): entry.terms for entry in reversed(by_size)}
        leaders = sorted((entry for each in rankings for entry in each.leaders), key=_merit)
        tried = {term for space in spaces for term in [*space.free, *space.keep]}
        return Found(best, [entry.terms for entry in leaders[:top]], all(proofs), tried)

    def _spaces(self, qr: QR) -> Iterator[Space]:
        forced = with_parts(self.keep, self.features)
        optional = [term for term in self.features if qr.absorbs(term) and term not in forced]
        if len(optional) > _MOST_ABSORBED:
            raise FitcheckError(
                f"A search can choose among at most {_MOST_ABSORBED} features of very many labels.",
                f"Leave out or --keep some of {listed(term.name for term in optional)}.",
            )
        for size in range(len(optional) + 1):
            for chosen in combinations(optional, size):
                keep = with_parts([*forced, *chosen], self.features)
                left_out = set(optional) - set(chosen)
                if left_out.isdisjoint(keep) and len(keep) <= (self.max_size or len(keep)):
                    yield Space(qr, [t for t in self.features if t not in left_out], keep)

    def _room(self, space: Space) -> int:
        """The most features that a subset can add to the kept ones."""
        most = min(space.full.parameters, space.qr.n - 1)
        room = most - space.base.parameters if space.base.rss else 0
        wanted = room if self.max_size is None else self.max_size - len(space.keep)
        return max(0, min(len(space.free), room, wanted))


def _merit(entry: Entry) -> tuple[float, int]:
    return entry.score, entry.df


def _fill(ranking: Ranking) -> bool:
    """Returns whether the ranking is proved."""
    grow(ranking)
    polish(ranking, share=0.5)
    is_exact = not ranking.max_size or (not ranking.past(0.9) and prove(ranking, share=0.9))
    if not is_exact:
        polish(ranking, share=1)
        _prune(ranking)
    return is_exact


def beats_chance(whole: Fit) -> bool:
    """By the F test of all features, or by Bonferroni's for the best single one."""
    if _p_value(whole) < _CHANCE:
        return True
    singles = (fit_of(whole.qr, [term]) for term in whole.terms)
    return any(_p_value(fit) * len(whole.terms) < _CHANCE for fit in singles)


def _p_value(fit: Fit) -> float:
    if not fit.df_resid or not fit.df_model:
        return 1
    gain = max(fit.qr.tss - fit.rss, 0)
    return f_test(gain, fit.df_model, fit.rss, fit.df_resid).p or 0


def _prune(ranking: Ranking) -> None:
    """Drop the leader's weakest feature while its F is below 1, which every criterion rewards."""
    space = ranking.space
    while ranking.leaders and len(members := ranking.leaders[0].members) > 1:
        fit = fit_of(space.qr, ranking.terms(members))
        strengths = {}
        for member in members:
            if (term := space.free[member]) not in fit.wholes:
                directions = fit.directions([term])
                gain, df = fit.gain(directions), directions.shape[1]
                strengths[member] = metrics.f_statistic(gain, df, fit.rss, fit.df_resid) or 0
        weakest = min(strengths, key=strengths.__getitem__)
        rest = tuple(member for member in members if member != weakest)
        if not fit.rss or strengths[weakest] >= 1 or not ranking.offer(rest):
            return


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
