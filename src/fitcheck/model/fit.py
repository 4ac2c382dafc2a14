"""One model's least squares, and what it would lose without some of its terms."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitcheck.arrays import Floats, Ints, Mask
from fitcheck.model.factor import Factor
from fitcheck.model.rows import upper_triangle
from fitcheck.model.terms import Term, parts_first, parts_of
from fitcheck.model.triangle import Triangle

_OVERLAP = 1e-6


class Fit:
    """The model of a triangle's first `size` terms."""

    def __init__(self, triangle: Triangle, size: int) -> None:
        self.triangle = triangle
        self.terms = triangle.terms[:size]
        self.rank = int(np.searchsorted(triangle.owners, size))
        self.rss = triangle.rss(self.rank)
        self.df_model = self.rank - triangle.factor.intercept
        self.df_resid = triangle.factor.n - self.rank

    @cached_property
    def columns(self) -> dict[Term, range]:
        """The kept columns of each term."""
        bounds = np.searchsorted(self.triangle.owners, range(len(self.terms) + 1)).tolist()
        return {term: range(bounds[at], bounds[at + 1]) for at, term in enumerate(self.terms)}

    @cached_property
    def wholes(self) -> dict[Term, Term]:
        """For each term that is part of a higher one, that term."""
        parts = parts_of(self.terms)
        return {part: whole for whole in parts if self.columns[whole] for part in parts[whole]}

    def loss_without(
        self, terms: Collection[Term], count_redundant: bool = False
    ) -> tuple[float, int]:
        """The rise in RSS and the degrees of freedom freed, if these terms left.

        Other terms' redundant columns may step in for them, as a basement's type does for its
        condition. Wholly redundant terms are taken as gone, unless `count_redundant`.
        """
        own = [at for term in terms for at in self.columns[term]]
        if len(own) == 1 and (loss := self._single_losses[own[0]]) is not None:
            return loss, 1
        stand_ins = self.triangle.aliased[: self.rank, self._stand_ins(terms, count_redundant)]
        stacked = np.vstack([self._directions[own], self.triangle.z[: self.rank], stand_ins.T])
        parts = upper_triangle(stacked.T)[: len(own), len(own) :] if own else np.zeros((0, 1))
        lost, overlap = parts[:, 0], parts[:, 1:]
        if overlap.size and np.abs(overlap).max() > _OVERLAP:
            rotation, sizes, _ = np.linalg.svd(overlap)
            lost = lost @ rotation[:, np.count_nonzero(sizes > _OVERLAP) :]
        return float(lost @ lost) * self.triangle.factor.scale**2, len(lost)

    def covered_by(self, term: Term) -> list[Term]:
        """The terms that make up one that adds nothing. None, for a constant."""
        if self.columns[term]:
            found = [
                self._alias_terms[at]
                for at in np.flatnonzero(self._shares[self.columns[term]].any(0))
            ]
        else:
            used = self._shares[:, [owner == term for owner in self._alias_terms]].any(axis=1)
            found = [
                self.terms[owner] for owner in self.triangle.owners[: self.rank][used] if owner >= 0
            ]
        return [other for other in dict.fromkeys(found) if other != term]

    @cached_property
    def _directions(self) -> Floats:
        """For each column, the unit direction that no other column reaches."""
        inverse = self.triangle.inverse[: self.rank, : self.rank]
        directions: Floats = inverse / np.linalg.norm(inverse, axis=1, keepdims=True)
        return np.ascontiguousarray(directions)

    @cached_property
    def _shares(self) -> Mask:
        """Whether each kept column is part of each redundant one."""
        aliased = self.triangle.aliased[: self.rank, : len(self._alias_terms)]
        return np.abs(self._directions @ aliased) > _OVERLAP

    @cached_property
    def _single_losses(self) -> list[float | None]:
        """For all columns at once, but None where a redundant one might step in."""
        lost = self._directions @ self.triangle.z[: self.rank] * self.triangle.factor.scale
        pairs = zip(np.square(lost).tolist(), self._shares.sum(axis=1).tolist(), strict=True)
        return [None if shared else loss for loss, shared in pairs]

    @cached_property
    def _alias_terms(self) -> list[Term]:
        return [self.terms[at] for at in self.triangle.alias_owners if at < len(self.terms)]

    def _stand_ins(self, leaving: Collection[Term], count_redundant: bool) -> Ints:
        return np.flatnonzero(
            [
                term not in leaving
                and (count_redundant or bool(self.columns[term]) or term in self.wholes)
                for term in self._alias_terms
            ]
        )


def fit_of(factor: Factor, terms: Sequence[Term]) -> Fit:
    return Fit(Triangle(factor, parts_first(terms)), len(terms))


@dataclass(frozen=True)
class Family:
    """Models that begin alike, and so share a triangle. `sizes` is by each model's position."""

    triangle: Triangle
    sizes: dict[int, int]

    @property
    def ranks(self) -> Ints:
        return np.searchsorted(self.triangle.owners, list(self.sizes.values()))


def families(factor: Factor, models: Sequence[Sequence[Term]]) -> Iterator[Family]:
    members: dict[tuple[Term, ...], dict[int, int]] = {}
    for at in sorted(range(len(models)), key=lambda at: -len(models[at])):
        terms = parts_first(models[at])
        longest = next((other for other in members if other[: len(terms)] == terms), terms)
        members.setdefault(longest, {})[at] = len(terms)
    return (Family(Triangle(factor, terms), sizes) for terms, sizes in members.items())
