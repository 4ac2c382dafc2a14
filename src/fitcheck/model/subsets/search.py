"""One whole search on one QR."""

from collections.abc import Sequence
from dataclasses import dataclass

from fitcheck import metrics
from fitcheck.model.covariance import f_p_value
from fitcheck.model.fit import Fit, fit_of
from fitcheck.model.qr import QR
from fitcheck.model.subsets.proof import prove
from fitcheck.model.subsets.ranking import Criterion, Ranking
from fitcheck.model.subsets.space import Space
from fitcheck.model.subsets.swaps import grow, polish
from fitcheck.model.terms.term import Term

_CHANCE = 0.025


@dataclass(frozen=True)
class Query:
    """What to search for. `max_size` counts the kept features too."""

    features: Sequence[Term]
    keep: Sequence[Term]
    by: Criterion
    max_size: int | None

    def run(self, space: Space, top: int, seconds: float) -> tuple[Ranking, bool]:
        """The ranking, and whether it is proved."""
        ranking = Ranking(space, self.by, self._room(space), top, seconds)
        grow(ranking)
        polish(ranking, share=0.5)
        is_exact = not ranking.max_size or (not ranking.past(0.9) and prove(ranking, share=0.9))
        if not is_exact:
            polish(ranking, share=1)
            _prune(ranking)
        return ranking, is_exact

    def space(self, qr: QR) -> Space:
        return Space(qr, self.features, self.keep)

    def _room(self, space: Space) -> int:
        """The most features that a subset can add to the kept ones."""
        room = min(space.full.rank, space.qr.n - 1) - space.base.rank if space.base.rss else 0
        wanted = room if self.max_size is None else self.max_size - len(space.keep)
        return max(0, min(len(space.free), room, wanted))


def beats_chance(space: Space) -> bool:
    """By the F test of all features, or by Bonferroni's for the best single one."""
    if _p_value(space.full) < _CHANCE:
        return True
    singles = (fit_of(space.qr, [term]) for term in space.features)
    return any(_p_value(fit) * len(space.features) < _CHANCE for fit in singles)


def _p_value(fit: Fit) -> float:
    if not fit.df_resid or not fit.df_model:
        return 1
    gain = max(fit.qr.tss - fit.rss, 0)
    f = metrics.f_statistic(gain, fit.df_model, fit.rss, fit.df_resid)
    return f_p_value(f, fit.df_model, fit.df_resid) or 0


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
