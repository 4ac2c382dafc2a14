"""The features of a search as small matrices, and the best subsets found among them so far."""

import time
from bisect import insort
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from fitcheck import metrics, progress
from fitcheck.arrays import Floats, Ints
from fitcheck.model.fit import Fit, fit_of
from fitcheck.model.qr import QR, upper_triangle
from fitcheck.model.terms.term import Term, parts_of
from fitcheck.tolerances import GRAM_ERROR, TIE

NO_BOUND = 1e30
_UNRESOLVED = 1e12
Criterion = Literal["adj-r2", "aic", "aicc", "bic", "cp"]
Members = tuple[int, ...]
"""Positions among the free features, in order."""

_TINY = 1e-300
_LIKELIHOODS = {"aic": metrics.aic, "aicc": metrics.aicc, "bic": metrics.bic}


class Space:
    """The free features, once the intercept and the kept ones are regressed out.

    Sums of squares here are shares of what the kept features leave. They come from
    cross-products, so they are trusted only to `slack`; winners are refitted from the QR.
    """

    def __init__(self, qr: QR, features: Sequence[Term], keep: Sequence[Term]) -> None:
        """`keep` holds any absorbed features, and the parts of all that it holds."""
        qr = qr.for_terms(keep)
        parts = parts_of(features)
        self.qr, self.features, self.keep = qr, features, keep
        self.base = fit_of(qr, self.keep)
        self.full = fit_of(qr, features)
        added = {
            term: self._added_columns(term, parts.get(term, []))
            for term in features
            if term not in keep
        }
        self.free = [
            term
            for term in added
            if all(added[each].size for each in [term, *parts.get(term, [])] if each in added)
        ]
        self.needs = np.zeros((len(self.free), len(self.free)), bool)
        """Whether feature i enters only with feature j."""
        for number, term in enumerate(self.free):
            if term in parts:
                self.needs[number] = [other in parts[term] for other in self.free]
        self.widths = np.array([added[term].shape[1] for term in self.free], np.intp)
        self.owners = np.repeat(np.arange(len(self.free)), self.widths)
        self.singular = self.base.rank + self.widths.sum() > self.full.rank
        self.columns = self._residual_columns([added[term] for term in self.free])
        self.gram: Floats = self.columns.T @ self.columns

    def inverse_gram(self) -> tuple[Floats, float]:
        """[[(X'X)⁻¹, β], [β', -RSS]] of the full model, and the slack for its rounding.

        A singular X'X gets the ridge at which its bias is no worse than the rounding it saves.
        If cross-products cannot resolve the features at all, the slack rules nothing out.
        """
        size = len(self.owners)
        inflation = self._inflation()
        ridge = np.sqrt(GRAM_ERROR / inflation) if self.singular else 0
        ridge_rows = np.sqrt(ridge) * np.diag([*np.ones(size), 0])
        r = upper_triangle(np.vstack([self.columns, ridge_rows]))
        inverse = np.linalg.inv(r[:size, :size])
        beta = inverse @ r[:size, -1]
        matrix = np.block([[inverse @ inverse.T, beta[:, None]], [beta, -(r[-1, -1] ** 2)]])
        slack = GRAM_ERROR * (5 + matrix.diagonal().max()) + 2 * ridge * inflation
        return matrix, float(slack) if inflation < _UNRESOLVED else NO_BOUND

    def _inflation(self) -> float:
        """The largest variance inflation among the columns that are not redundant."""
        triangle = fit_of(self.qr, [*self.keep, *self.free]).triangle
        free = slice(self.base.rank, None)
        lengths = np.linalg.norm(triangle.r[free, free], axis=0)
        return float(
            np.square(np.linalg.norm(triangle.inverse[free, free], axis=1) * lengths).max()
        )

    def least_df(self) -> Ints:
        """The fewest degrees of freedom that each feature takes in any subset."""
        if not self.singular:
            return self.widths
        return np.array(
            [
                1
                if width == 1 or self.needs[:, number].any()
                else max(1, self.full.directions([term], count_redundant=True).shape[1])
                for number, (term, width) in enumerate(zip(self.free, self.widths, strict=True))
            ]
        )

    def _added_columns(self, term: Term, parts: list[Term]) -> Floats:
        """The columns that a term adds to the kept features and its own parts."""
        fit = fit_of(self.qr, list(dict.fromkeys([*self.keep, *parts, term])))
        return fit.triangle.values[:, fit.columns[term]]

    def _residual_columns(self, blocks: list[Floats]) -> Floats:
        kept, target = self.base.triangle.values, self.qr.target.values
        r = upper_triangle(np.hstack([kept, *blocks, target]))
        residual = r[self.base.rank :, self.base.rank :]
        lengths = np.linalg.norm(residual, axis=0)
        columns: Floats = residual / np.where(lengths > 0, lengths, 1)
        return columns


class Entry(NamedTuple):
    """A subset. Entries sort best first: on a tie the smaller, then the earlier in the file."""

    score: float
    df: int
    members: Members
    perfect: bool
    terms: tuple[Term, ...]


class Ranking:
    """The best subset of each size and the best few of any size. Lower scores are better."""

    def __init__(
        self, space: Space, whole: Fit, by: Criterion, max_size: int, top: int, seconds: float
    ) -> None:
        """`whole` has every candidate, of this space and of any other."""
        self.space, self._whole, self._by, self._top = space, whole, by, top
        self.max_size = max_size
        self.best: dict[int, Entry] = {}
        self.leaders: list[Entry] = []
        self.improved: dict[int, None] = {}
        """The sizes whose best subset has not been polished, oldest first."""
        self.to_beat = np.full(len(space.free) + 1, -np.inf)
        self.to_beat[: max_size + 1] = np.inf
        self._tried: set[Members] = set()
        self._penalties = np.array([*map(self._penalty, range(space.widths.sum() + 1))])
        self._started, self._seconds = time.monotonic(), seconds

    def past(self, share: float, at_least: float = 0) -> bool:
        """Whether this share of the time is used up."""
        elapsed = time.monotonic() - self._started
        progress.report("Searching", min(elapsed / self._seconds, 1))
        return elapsed > max(share * self._seconds, at_least)

    def scores(self, rss: Floats, df: Ints) -> Floats:
        """A rising function of the criterion, for shares of RSS and added degrees of freedom."""
        whole, base = self._whole, self.space.base
        if self._by == "cp":
            misfit = rss * (base.rss / (whole.rss / whole.df_resid * base.qr.n))
        else:
            misfit = np.log(np.maximum(rss * (base.rss / base.qr.tss), _TINY))
        scores: Floats = misfit + self._penalties.take(df, mode="clip")
        return scores

    def terms(self, members: Members) -> list[Term]:
        chosen = {*self.space.keep, *(self.space.free[member] for member in members)}
        return [term for term in self.space.features if term in chosen]

    def offer(self, members: Members) -> bool:
        """Rate a subset. False if it was rated before, or is not a sound model."""
        if members in self._tried:
            return False
        self._tried.add(members)
        if not (entry := self._rate(members)):
            return False
        size = len(members)
        if size not in self.best or entry < self.best[size]:
            self.best[size] = entry
            self.improved[size] = None
        if (members or self.space.keep) and not (entry.perfect and self._by in _LIKELIHOODS):
            insort(self.leaders, entry)
            del self.leaders[self._top :]
        last = _to_beat(self.leaders[-1]) if len(self.leaders) == self._top else np.inf
        for size, best in self.best.items():
            self.to_beat[size] = max(_to_beat(best), last)
        return True

    def _rate(self, members: Members) -> Entry | None:
        space, chosen = self.space, list(members)
        if np.delete(space.needs[chosen], chosen, axis=1).any():
            return None
        fit = fit_of(space.qr, terms := self.terms(members))
        df = fit.rank - space.base.rank
        if fit.df_resid < 1:
            return None
        if df < space.widths[chosen].sum():
            free = (space.free[member] for member in members)
            if any(term not in fit.wholes and not fit.directions([term]).size for term in free):
                return None
        share = fit.rss / space.base.rss if space.base.rss else 0
        score = float(self.scores(np.array(share), np.array(df)))
        if score == np.inf:
            return None
        return Entry(round(score / TIE) * TIE, fit.parameters, members, fit.rss == 0, tuple(terms))

    def _penalty(self, df: int) -> float:
        """The criterion at a fixed RSS, which is all that depends on the degrees of freedom."""
        qr, k = self.space.qr.plain, self.space.base.parameters + df
        n = qr.n
        adjusted = metrics.adjusted_r2(0, n, k - qr.intercept, qr.intercept)
        if adjusted is None or k > self.space.full.parameters:
            return np.inf
        if self._by == "adj-r2":
            return float(np.log(1 - adjusted))
        if self._by == "cp":
            return metrics.mallows_cp(0, n, k, 1) / n
        value = _LIKELIHOODS[self._by](1, n, k)
        return np.inf if value is None else value / n


def _to_beat(entry: Entry) -> float:
    return -np.inf if entry.perfect else entry.score + TIE
