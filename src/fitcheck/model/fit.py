"""A fitted model. It works in the coordinates of Q, where its columns are orthonormal.

There, a hypothesis about some terms is a set of `directions`: those that no other term reaches.
The RSS that the terms save is the squared length of the effects along them.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from fitcheck.arrays import Floats, Ints, Mask
from fitcheck.model.design import Design, Labelled
from fitcheck.model.frame import Frame
from fitcheck.model.qr import QR, qr_of
from fitcheck.model.terms.term import Term, parts_first, parts_of
from fitcheck.model.triangle import Triangle
from fitcheck.reading.column import Column
from fitcheck.tolerances import NO_OVERLAP, NO_VARIANCE

_CELLS_AT_ONCE, _FITS_AT_ONCE = 2**23, 16
_FIXED_LABELS = 6


@dataclass(frozen=True, eq=False)
class Residuals:
    """A fit's own rows. The values are times their root weights, in units of the QR's scale."""

    values: Floats
    leverage: Floats
    meat: Floats
    """Of HC3 errors, with nothing for the rows of leverage 1. Other robust errors leave it 0."""
    of_labels: Floats
    """The part of the leverage that is due to absorbed labels."""

    @cached_property
    def is_pinned(self) -> Mask:
        """The rows of leverage 1, through which the fit passes whatever their target."""
        return self.leverage > 1 - NO_VARIANCE

    @cached_property
    def loo_errors(self) -> Floats:
        return loo_errors(self.values, self.leverage)


def loo_errors(residuals: Floats, leverage: Floats) -> Floats:
    """Each row's error if it were left out, e / (1 - h). It is 0 at a leverage of 1."""
    free = 1 - leverage
    if free.min() < NO_VARIANCE:
        free[free < NO_VARIANCE] = np.inf
    return np.divide(residuals, free, out=free)


class Fit:
    """The model of a triangle's first `size` terms."""

    def __init__(self, triangle: Triangle, size: int) -> None:
        self.triangle, self.qr = triangle, triangle.qr
        self.terms = triangle.terms[:size]
        self.rank = int(np.searchsorted(triangle.owners, size))
        self.effects = triangle.effects[: self.rank]
        self.rss = triangle.rss(self.rank)
        self.parameters = self.rank + self.qr.absorbed_df
        self.df_model = self.parameters - self.qr.plain.intercept
        self.df_resid = self.qr.n - self.parameters
        self.absorbed = tuple(filter(self.qr.absorbs, self.terms))
        """These terms have no columns."""
        self.kept_rows: Sequence[Floats] | None = None
        """The fields of its `Residuals`, once they are known, unless the fits are many."""

    @property
    def variance(self) -> float:
        """Of the errors, in units of the QR's scale."""
        return self.rss / self.qr.scale**2 / max(self.df_resid, 1)

    @cached_property
    def columns(self) -> dict[Term, range]:
        """The kept columns of each term."""
        bounds = np.searchsorted(self.triangle.owners, range(len(self.terms) + 1)).tolist()
        return dict(zip(self.terms, map(range, bounds, bounds[1:]), strict=True))

    @cached_property
    def wholes(self) -> dict[Term, Term]:
        """For each term that is part of a higher one, that term."""
        parts = parts_of(self.terms)
        wholes = (whole for whole in parts if self.columns[whole] or whole in self.absorbed)
        return {part: whole for whole in wholes for part in parts[whole]}

    @cached_property
    def fixed_effects(self) -> tuple[Term, ...]:
        """The features of many labels, and their products with other labels."""
        design, columns = self.qr.design, self.qr.design.frame.columns
        return tuple(
            term
            for term in self.terms
            if design.scaling.keys().isdisjoint(term.variables)
            if term in self.absorbed
            or any(are_fixed(design.labels_of(each), columns[each]) for each in term.variables)
        )

    def without(self, terms: Collection[Term]) -> "Fit":
        """Wholly redundant terms that follow the first of them go too."""
        start = min(map(self.terms.index, terms))
        idle = [t for t in self.terms[start:] if not self.columns[t] and t not in self.absorbed]
        gone = {*terms, *(term for term in idle if term not in self.wholes)}
        return fit_of(self.qr, [term for term in self.terms if term not in gone])

    @property
    def to_columns(self) -> Floats:
        """Design rows times this are rows of Q."""
        return self.triangle.from_design[:, : self.rank]

    @cached_property
    def to_residuals(self) -> Floats:
        """Design rows times this column are their residuals."""
        return self.triangle.from_design[:, -1:] - self.to_columns @ self.effects[:, None]

    def q_rows(self, rows: Ints) -> Floats:
        """A few rows of Q."""
        return self.qr.design.take(rows).times(self.to_columns).T

    def predict(self, design: Design, spread: Floats | None = None) -> tuple[Floats, Floats]:
        """For unweighted rows: predictions in the user's units, and their variances over σ².

        `spread` is the covariance of the effects over σ², if that is not the identity.
        """

        def figures(_: slice, q: Floats) -> Floats:
            return np.array(
                [self.effects @ q, np.einsum("ij,ij->j", q, q if spread is None else spread @ q)]
            )

        fitted, leverage = np.hstack([np.empty((2, 0)), *design.map(self.to_columns, figures)])
        fitted += design.absorbed_part(self.triangle.from_design[:, -1])
        return fitted * self.qr.scale + self.qr.offset, leverage + design.absorbed_variances()

    def variance_between(self, variables: Labelled, rows: Frame) -> Floats | float:
        """Of each row's prediction, were it given each fitted label in turn. Slopes count too."""
        design, coefficients = self.qr.design, self.to_residuals[:, 0] * self.qr.scale
        for factor, effects in zip(design.absorbed, design.effects, strict=True):
            if factor.variables == variables:
                values = effects.values[:-1] @ coefficients
                return float(np.cov(values, aweights=factor.weights, ddof=0))
        if not (own := [each for each in design.blocks if design.labelled_in(each) == variables]):
            return 0
        by_label = [coefficients[design.blocks[each]] for each in own]
        covariance = np.cov(by_label, aweights=design.levels[variables].weights, ddof=0)
        ones = np.ones(len(rows))
        numbers = np.array([design.times_numbers(ones, each, rows) for each in own])
        return np.asarray((numbers * np.dot(covariance, numbers)).sum(axis=0))

    def cooks_distances(self, residuals: Floats, leverage: Floats | float) -> Floats:
        """For fitted rows, as `Residuals` has them. NaN at leverage 1."""
        free = np.where(1 - leverage < NO_VARIANCE, np.nan, 1 - leverage)
        return np.asarray(residuals**2 * leverage / free**2 / (self.variance * self.parameters))

    def directions(self, terms: Collection[Term], count_redundant: bool = False) -> Floats:
        """An orthonormal column for each degree of freedom that these terms alone supply.

        Other terms' redundant columns may step in for them, as a basement's type does for its
        condition. Wholly redundant terms are taken as gone, unless `count_redundant`.
        """
        columns = [column for term in terms for column in self.columns[term]]
        if len(columns) == 1 and not self.is_in_alias[columns[0]].any():
            return self._duals[columns[0], :, None]
        basis = np.linalg.qr(self._duals[columns].T).Q
        aliases = self.triangle.aliased[: self.rank, self._aliases_left(terms, count_redundant)]
        return _orthogonal_part(basis, aliases)

    def directions_beyond(self, inner: "Fit") -> Floats:
        """The same for what this model has over another that lies inside it."""
        if inner.triangle is self.triangle:
            return np.eye(self.rank, self.rank - inner.rank, -inner.rank)
        inverse = self.triangle.inverse[: self.rank, : self.rank]
        ours = self.triangle.values[:, : self.rank] @ inverse
        theirs = inner.triangle.values[:, : inner.rank]
        return np.linalg.qr(ours.T @ theirs, "complete").Q[:, inner.rank :]

    def can_tell(self, shift: Floats) -> bool:
        """Whether the data show what this change to a design row does.

        Wholly redundant terms are taken as gone, so that the terms which they repeat can move.
        """
        null = self.triangle.null_space[:, self._aliases_left((), False)]
        size = np.linalg.norm(shift @ self.to_columns)
        is_in_span = (np.abs(shift @ null) <= NO_OVERLAP * size).all()
        return not shift.any() or bool(size > 0 and is_in_span)

    def gain(self, directions: Floats) -> float:
        """By how much these directions lower the RSS, in the user's units."""
        along = self.effects @ directions
        return float(along @ along) * self.qr.scale**2

    def repeats(self, term: Term) -> list[Term]:
        """The terms that make up one that adds nothing. None, for a constant."""
        if term in self.absorbed:
            found = list(self.absorbed)
        elif self.columns[term]:
            aliases = np.flatnonzero(self.is_in_alias[self.columns[term]].any(axis=0))
            found = [self._alias_terms[alias] for alias in aliases]
        else:
            used = self.is_in_alias[:, [each == term for each in self._alias_terms]].any(axis=1)
            owners = self.triangle.owners[: self.rank][used]
            found = [self.terms[owner] for owner in owners if owner >= 0]
            if self.absorbed and fit_of(self.qr, [term]).df_model:
                found = found or list(self.absorbed)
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
        correlations[:, : self.qr.intercept] = 0
        return correlations

    @cached_property
    def _duals(self) -> Floats:
        """For each column, the unit direction that no other column reaches: a row of R⁻¹."""
        inverse = self.triangle.inverse[: self.rank, : self.rank]
        return np.ascontiguousarray(inverse / np.linalg.norm(inverse, axis=1, keepdims=True))

    @cached_property
    def is_in_alias(self) -> Mask:
        """Whether each kept column is part of each redundant one."""
        aliased = self.triangle.aliased[: self.rank, : len(self._alias_terms)]
        return np.abs(self._duals @ aliased) > NO_OVERLAP

    @cached_property
    def _alias_terms(self) -> list[Term]:
        return [
            self.terms[owner] for owner in self.triangle.alias_owners if owner < len(self.terms)
        ]

    def _aliases_left(self, leaving: Collection[Term], count_redundant: bool) -> Ints:
        return np.flatnonzero(
            [
                term not in leaving
                and (count_redundant or bool(self.columns[term]) or term in self.wholes)
                for term in self._alias_terms
            ]
        )


def are_fixed(labels: Sequence[float], column: Column) -> bool:
    """Whether they are too many to list. Whoever names a reference wants to see the others."""
    return len(labels) >= _FIXED_LABELS and column.reference is None


def _orthogonal_part(basis: Floats, others: Floats) -> Floats:
    """The part of an orthonormal basis's span that is at right angles to the other columns."""
    overlap = basis.T @ others
    if not overlap.size or np.abs(overlap).max() <= NO_OVERLAP:
        return basis
    rotation, sizes, _ = np.linalg.svd(overlap)
    part: Floats = basis @ rotation[:, np.count_nonzero(sizes > NO_OVERLAP) :]
    return part


def fit_model(frame: Frame, terms: Sequence[Term], intercept: bool = True) -> Fit:
    """Least squares of the frame's target on these terms."""
    return fit_of(qr_of(frame, terms, intercept), terms)


def fit_of(qr: QR, terms: Sequence[Term]) -> Fit:
    return Fit(Triangle(qr.for_terms(terms), parts_first(terms)), len(terms))


def fits_of(qr: QR, models: Sequence[Sequence[Term]]) -> list[Fit]:
    """Models that begin alike share a triangle."""
    triangles: list[Triangle] = []
    fits = {}
    for number in sorted(range(len(models)), key=lambda number: -len(models[number])):
        terms = parts_first(models[number])
        own = qr.for_terms(terms)
        alike = (each for each in triangles if each.qr is own and each.terms[: len(terms)] == terms)
        if (shared := next(alike, None)) is None:
            triangles.append(shared := Triangle(own, terms))
        fits[number] = Fit(shared, len(terms))
    return [fits[number] for number in range(len(models))]


def residuals_of(fits: Sequence[Fit], with_meat: bool = True) -> Iterator[Residuals]:
    """Of each fit in turn. A few share each pass over the rows, and keep what one pass gave."""
    for _, alike in groupby(fits, lambda fit: fit.qr):
        yield from _residuals_in_passes(list(alike), with_meat)


def _residuals_in_passes(fits: Sequence[Fit], with_meat: bool) -> Iterator[Residuals]:
    step = int(np.clip(_CELLS_AT_ONCE // fits[0].qr.n, 1, _FITS_AT_ONCE))
    if len(fits) > step:
        for start in range(0, len(fits), step):
            yield from map(Residuals, *_residuals(fits[start : start + step], with_meat))
        return
    if new := [fit for fit in fits if fit.kept_rows is None]:
        for fit, *rows in zip(new, *_residuals(new, with_meat), strict=True):
            fit.kept_rows = rows
    yield from (Residuals(*fit.kept_rows or ()) for fit in fits)


def _residuals(fits: Sequence[Fit], with_meat: bool) -> tuple[Sequence[Floats], ...]:
    """Values, leverages and meats. Fits that share a triangle share the first columns of its Q."""
    widest = {fit.triangle: fit for fit in sorted(fits, key=lambda fit: fit.rank)}
    blocks = [*(fit.to_residuals for fit in fits), *(fit.to_columns for fit in widest.values())]
    ends = np.cumsum([block.shape[1] for block in blocks]).tolist()
    starts = dict(zip(widest, ends[len(fits) - 1 :], strict=False))
    values, leverages = ([np.empty(fit.qr.n) for fit in fits] for _ in range(2))
    design = fits[0].qr.design
    of_labels = np.empty(len(values[0])) if design.absorbed else np.broadcast_to(0, len(values[0]))

    def meats(part: slice, rows: Floats) -> list[Floats]:
        found: list[Floats] = []
        scratch = np.empty((max(fit.rank for fit in fits), rows.shape[1]))
        if design.absorbed:
            weights = np.square(design.frame.root_weights[part])
            of_labels[part] = weights * design.take(part).absorbed_variances(weights)
        for number, fit in enumerate(fits):
            q, own = rows[starts[fit.triangle] :][: fit.rank], scratch[: fit.rank]
            values[number][part] = rows[number]
            leverage = leverages[number][part]
            np.add(np.ones(fit.rank) @ np.square(q, out=own), of_labels[part], out=leverage)
            scores = q[:, :0]
            if with_meat:
                scores = np.multiply(q, loo_errors(rows[number], leverage), out=own)
            found.append(scores @ scores.T)
        return found

    totals = [np.zeros((fit.rank, fit.rank)) for fit in fits]
    for found in design.map(np.hstack(blocks), meats):
        totals = list(map(np.add, totals, found))
    return values, leverages, totals, [of_labels] * len(fits)
