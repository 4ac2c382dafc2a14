"""A fitted model. It works in the coordinates of Q, where its columns are orthonormal.

There, a hypothesis about some terms is a set of `directions`: those that no other term reaches.
The RSS that the terms save is the squared length of the effects along them.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitcheck.arrays import Floats, Ints, Mask
from fitcheck.model.design.factor import Factor
from fitcheck.model.design.stand_ins import with_stand_ins
from fitcheck.model.fit.triangle import Triangle
from fitcheck.model.rows.cases import Cases
from fitcheck.model.terms.term import Term, parts_first, parts_of
from fitcheck.tolerances import NO_OVERLAP, NO_VARIANCE

_SLICE_CELLS, _FEWEST_ROWS = 2**17, 1_000


@dataclass(frozen=True)
class Projection:
    """Rows as a fit sees them: times their root weights, and in units of the factor's scale."""

    columns: Floats
    """Rows of Q."""
    target: Floats
    residuals: Floats
    root_weights: Floats

    @cached_property
    def leverage(self) -> Floats:
        leverage: Floats = np.einsum("ij,ij->i", self.columns, self.columns)
        return leverage

    @cached_property
    def is_pinned(self) -> Mask:
        """The rows of leverage 1, through which the fit passes whatever their target."""
        return 1 - self.leverage < NO_VARIANCE

    @cached_property
    def loo_errors(self) -> Floats:
        """Each row's error if it were left out, e / (1 - h). It is 0 for a pinned row."""
        return self.residuals / np.where(self.is_pinned, np.inf, 1 - self.leverage)

    def slices(self) -> Iterator[slice]:
        """Parts of the rows, so that no step needs a copy of all columns."""
        step = max(_SLICE_CELLS // max(self.columns.shape[1], 1), _FEWEST_ROWS)
        return (slice(start, start + step) for start in range(0, len(self.target), step))

    def take(self, rows: Ints | Mask | slice) -> "Projection":
        return Projection(
            self.columns[rows], self.target[rows], self.residuals[rows], self.root_weights[rows]
        )

    def leading(self, effects: Floats) -> "Projection":
        """The same rows under the model of the first columns of Q, which have these effects."""
        columns = self.columns[:, : len(effects)]
        return Projection(columns, self.target, self.target - columns @ effects, self.root_weights)


class Fit:
    """The model of a triangle's first `size` terms."""

    def __init__(self, triangle: Triangle, size: int) -> None:
        self.triangle, self.factor = triangle, triangle.factor
        self.terms = triangle.terms[:size]
        self.rank = int(np.searchsorted(triangle.owners, size))
        self.effects = triangle.effects[: self.rank]
        self.rss = triangle.rss(self.rank)
        self.df_model = self.rank - self.factor.intercept
        self.df_resid = self.factor.n - self.rank

    @property
    def variance(self) -> float:
        """Of the errors, in units of the factor's scale."""
        return self.rss / self.factor.scale**2 / max(self.df_resid, 1)

    @cached_property
    def columns(self) -> dict[Term, range]:
        """The kept columns of each term."""
        bounds = np.searchsorted(self.triangle.owners, range(len(self.terms) + 1)).tolist()
        return dict(zip(self.terms, map(range, bounds, bounds[1:]), strict=True))

    @cached_property
    def wholes(self) -> dict[Term, Term]:
        """For each term that is part of a higher one, that term."""
        parts = parts_of(self.terms)
        return {part: whole for whole in parts if self.columns[whole] for part in parts[whole]}

    @property
    def to_columns(self) -> Floats:
        """Design rows times this are rows of Q."""
        return self.triangle.from_design[:, : self.rank]

    @cached_property
    def to_residuals(self) -> Floats:
        """Design rows times this column are their residuals."""
        return self.triangle.from_design[:, -1:] - self.to_columns @ self.effects[:, None]

    def project(self, cases: Cases, weighted: bool = True) -> Projection:
        """The rows may be new ones: a label that the fit never saw gets the average effect."""
        design = self.factor.design if weighted else self.factor.design.unweighted
        matrix = np.hstack([self.to_columns, self.triangle.from_design[:, -1:]])
        product, start = np.empty((len(cases), self.rank + 1)), 0
        for rows in map(design.rows, design.slices(cases, self.rank)):
            index, extended = with_stand_ins(self.factor, matrix, rows.keys + rows.groups)
            product[start : (start := start + len(rows))] = rows.times(index, extended)
        columns, target = product[:, :-1], product[:, -1]
        residuals = product @ np.r_[-self.effects, 1]
        return Projection(columns, target, residuals, design.root_weights(cases))

    def predict(self, projection: Projection) -> Floats:
        """In the user's units."""
        fitted: Floats = projection.columns @ self.effects / projection.root_weights
        return fitted * self.factor.scale + self.factor.offset

    def cooks_distances(self, residuals: Floats, leverage: Floats | float) -> Floats:
        """For fitted rows, with residuals as a projection has them. NaN at leverage 1."""
        free = np.where(1 - leverage < NO_VARIANCE, np.nan, 1 - leverage)
        return np.asarray(residuals**2 * leverage / free**2 / (self.variance * self.rank))

    def directions(self, terms: Collection[Term], count_redundant: bool = False) -> Floats:
        """An orthonormal column for each degree of freedom that these terms alone supply.

        Other terms' redundant columns may step in for them, as a basement's type does for its
        condition. Wholly redundant terms are taken as gone, unless `count_redundant`.
        """
        columns = [column for term in terms for column in self.columns[term]]
        if len(columns) == 1 and not self._has_stand_in[columns[0]]:
            return self._duals[columns[0], :, None]
        basis = np.linalg.qr(self._duals[columns].T).Q
        stand_ins = self.triangle.aliased[: self.rank, self._stand_ins(terms, count_redundant)]
        return _orthogonal_part(basis, stand_ins)

    def directions_beyond(self, inner: "Fit") -> Floats:
        """The same for what this model has over another that lies inside it."""
        if inner.triangle is self.triangle:
            return np.eye(self.rank, self.rank - inner.rank, -inner.rank)
        inverse = self.triangle.inverse[: self.rank, : self.rank]
        ours = self.triangle.values[:, : self.rank] @ inverse
        theirs = inner.triangle.values[:, : inner.rank]
        return np.linalg.qr(ours.T @ theirs, "complete").Q[:, inner.rank :]

    def gain(self, directions: Floats) -> float:
        """By how much these directions lower the RSS, in the user's units."""
        along = self.effects @ directions
        return float(along @ along) * self.factor.scale**2

    def repeats(self, term: Term) -> list[Term]:
        """The terms that make up one that adds nothing. None, for a constant."""
        if self.columns[term]:
            aliases = np.flatnonzero(self._is_in_alias[self.columns[term]].any(axis=0))
            found = [self._alias_terms[alias] for alias in aliases]
        else:
            used = self._is_in_alias[:, [each == term for each in self._alias_terms]].any(axis=1)
            owners = self.triangle.owners[: self.rank][used]
            found = [self.terms[owner] for owner in owners if owner >= 0]
        return [other for other in dict.fromkeys(found) if other != term]

    def closest(self, term: Term) -> tuple[Term, float] | None:
        """For a term of one column, the other with the highest partial correlation, and that."""
        if len(self.columns[term]) != 1:
            return None
        (column,) = self.columns[term]
        correlations = self._partial_correlations[column]
        other = int(correlations.argmax())
        return self.terms[self.triangle.owners[other]], float(correlations[other])

    @cached_property
    def _partial_correlations(self) -> Floats:
        """Their sizes, between different columns of features."""
        correlations: Floats = np.abs(self._duals @ self._duals.T)
        np.fill_diagonal(correlations, 0)
        correlations[:, : self.factor.intercept] = 0
        return correlations

    @cached_property
    def _duals(self) -> Floats:
        """For each column, the unit direction that no other column reaches: a row of R⁻¹."""
        inverse = self.triangle.inverse[: self.rank, : self.rank]
        return np.ascontiguousarray(inverse / np.linalg.norm(inverse, axis=1, keepdims=True))

    @cached_property
    def _is_in_alias(self) -> Mask:
        """Whether each kept column is part of each redundant one."""
        aliased = self.triangle.aliased[: self.rank, : len(self._alias_terms)]
        return np.abs(self._duals @ aliased) > NO_OVERLAP

    @cached_property
    def _has_stand_in(self) -> Mask:
        return np.asarray(self._is_in_alias.any(axis=1))

    @cached_property
    def _alias_terms(self) -> list[Term]:
        return [
            self.terms[owner] for owner in self.triangle.alias_owners if owner < len(self.terms)
        ]

    def _stand_ins(self, leaving: Collection[Term], count_redundant: bool) -> Ints:
        return np.flatnonzero(
            [
                term not in leaving
                and (count_redundant or bool(self.columns[term]) or term in self.wholes)
                for term in self._alias_terms
            ]
        )


def _orthogonal_part(basis: Floats, others: Floats) -> Floats:
    """The part of an orthonormal basis's span that is at right angles to the other columns."""
    overlap = basis.T @ others
    if not overlap.size or np.abs(overlap).max() <= NO_OVERLAP:
        return basis
    rotation, sizes, _ = np.linalg.svd(overlap)
    part: Floats = basis @ rotation[:, np.count_nonzero(sizes > NO_OVERLAP) :]
    return part


def fit_of(factor: Factor, terms: Sequence[Term]) -> Fit:
    return Fit(Triangle(factor, parts_first(terms)), len(terms))


def fits_of(factor: Factor, models: Sequence[Sequence[Term]]) -> list[Fit]:
    """Models that begin alike share a triangle."""
    triangles: list[Triangle] = []
    fits = {}
    for number in sorted(range(len(models)), key=lambda number: -len(models[number])):
        terms = parts_first(models[number])
        shared = next((each for each in triangles if each.terms[: len(terms)] == terms), None)
        if shared is None:
            triangles.append(shared := Triangle(factor, terms))
        fits[number] = Fit(shared, len(terms))
    return [fits[number] for number in range(len(models))]


def projections(fits: Sequence[Fit], cases: Cases, weighted: bool = True) -> Iterator[Projection]:
    """The rows for each fit. Neighbours that share a triangle share the work."""
    triangle, whole = None, None
    for fit in fits:
        if whole is None or fit.triangle is not triangle:
            triangle = fit.triangle
            whole = Fit(triangle, len(triangle.terms)).project(cases, weighted)
        if fit.rank == whole.columns.shape[1]:
            yield whole
        else:
            yield whole.leading(fit.effects)
