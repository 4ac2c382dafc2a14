"""A fit's coefficients for the terms as the user wrote them, in the user's units.

The fit's own columns are shifted and scaled, and leave out the lower powers that the model
spans. Putting those back gives a matrix M, with (columns as written) = QRM. The coefficients as
written are then (RM)⁻¹ times the effects.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from fitcheck.arrays import Floats, Mask
from fitcheck.model.covariance import Covariance, f_p_value
from fitcheck.model.design import Design
from fitcheck.model.fit import Fit
from fitcheck.model.qr import INTERCEPT, upper_triangle
from fitcheck.model.terms.term import Monomial, Term
from fitcheck.model.triangle import Triangle

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Coefficient:
    """An estimate with its 95% interval. `beta` is in standard deviations of both sides."""

    term: str
    estimate: float
    se: float | None = None
    t: float | None = None
    p: float | None = None
    low: float | None = None
    high: float | None = None
    beta: float | None = None
    is_fixed: bool = field(default=False, metadata={"json": False}, repr=False)
    """Whether a table leaves it to the labels of a feature that has many, or that span it."""


@dataclass(frozen=True)
class Interval:
    """An estimate with its 95% interval, where the errors allow one."""

    estimate: float
    se: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None


def intervals(
    fit: Fit,
    covariance: Covariance,
    rows: Floats,
    offsets: Floats | float = 0,
    more: Floats | float = 0,
) -> list[Interval]:
    """Of some combinations of the effects, each with an offset, and with `more` variance."""
    estimates = rows @ fit.effects * fit.qr.scale + offsets
    sizes = np.abs(rows).max(axis=1, initial=1e-100)  # their squares might overflow
    errors = (
        np.sqrt(covariance.variances(rows.T / sizes) + more / sizes / sizes) * sizes * fit.qr.scale
    )
    reach, df = float(stdtrit(covariance.df, (1 + CONFIDENCE) / 2)), covariance.df
    return [
        Interval(b, se, b - reach * se, b + reach * se, f_p_value((b / se) ** 2, 1, df))
        if se > 0
        else Interval(b)
        for b, se in zip(estimates.tolist(), errors.tolist(), strict=True)
    ]


class AsWritten:
    """The columns of a fit as the user wrote them."""

    def __init__(self, fit: Fit) -> None:
        self._fit = fit
        leading = np.s_[: fit.rank, : fit.rank]
        basis = _written_basis(fit.triangle)[leading]
        self.names = _column_names(fit.triangle)[: fit.rank]
        self.columns: Floats = fit.triangle.r[leading] @ basis
        """In the coordinates of Q."""
        self.inverse: Floats = np.linalg.solve(basis, fit.triangle.inverse[leading])

    @cached_property
    def centred(self) -> Floats:
        """The features' columns about their means, before anything is absorbed."""
        qr = self._fit.qr
        if not qr.before:  # the first coordinate of a column is its mean
            return self.columns[qr.intercept :, qr.intercept :]
        return upper_triangle(qr.before.matrix @ self._fit.to_columns @ self.columns)[1:, 1:]

    def coefficients(self, covariance: Covariance) -> tuple[Coefficient, ...]:
        fit = self._fit
        offsets = np.where(np.arange(fit.rank), 0, fit.qr.offset)
        spanned = [column for term in self._spanned for column in fit.columns[term]]
        untold = self._untold | np.isin(np.arange(fit.rank), spanned)
        found = intervals(fit, covariance, self.inverse, offsets, np.where(untold, np.nan, 0))
        fixed = {*spanned, *(column for term in fit.fixed_effects for column in fit.columns[term])}
        fixed |= {0} if fit.fixed_effects and fit.qr.intercept else set()
        rows: list[Coefficient] = []
        for name, b, beta in zip(self.names, found, self._betas(found), strict=True):
            t, is_fixed = b.se and b.estimate / b.se, len(rows) in fixed
            rows.append(Coefficient(name, **vars(b), t=t, beta=beta, is_fixed=is_fixed))
        return tuple(rows)

    @property
    def _spanned(self) -> list[Term]:
        """The features that later labels make up for wholly, as stores do for their size."""
        fit = self._fit
        terms = (term for term in fit.terms if fit.columns[term] and term not in fit.wholes)
        return [term for term in terms if not fit.directions([term]).size]

    @property
    def _untold(self) -> Mask:
        """The slopes that labels make up for, and the mere average of absorbed labels."""
        fit, triangle, numbers = self._fit, self._fit.triangle, self._fit.qr.design.scaling.keys()
        owners = [*triangle.terms, INTERCEPT]
        are_labels = np.array([numbers.isdisjoint(term.variables) for term in owners])
        of_labels = are_labels[triangle.alias_owners[: fit.is_in_alias.shape[1]]]
        are_slopes = ~are_labels[triangle.owners[: fit.rank]]
        untold: Mask = are_slopes & fit.is_in_alias[:, of_labels].any(axis=1)
        untold[: bool(fit.absorbed)] = True
        return untold

    def _betas(self, found: Sequence[Interval]) -> list[float | None]:
        qr = self._fit.qr
        if not qr.plain.intercept:
            return [None] * self._fit.rank
        spreads = np.hypot.reduce(self.centred, axis=0, initial=0)
        return [None, *([each.estimate for each in found[1:]] * spreads / np.sqrt(qr.tss)).tolist()]


def _written_basis(triangle: Triangle) -> Floats:
    """M. It is exact: the lower powers that a column leaves out are columns of the model."""
    qr, rank = triangle.qr, len(triangle.kept)
    coordinates = _coordinates(triangle)
    # Each design column in terms of the kept ones, filled in as the lower powers go by.
    design_columns = np.zeros((rank, qr.design.width))
    written, start = [], 0
    for block in triangle.blocks:
        shifted = coordinates[:, start : start + len(block.lengths)] * block.lengths
        start += len(block.lengths)
        whole, used = qr.expand(block.monomial, ()), block.expansion.index[0]
        if len(used) == 1:
            design_columns[:, block.expansion.index[:, 0]] = shifted
        left_out = np.where(np.isin(whole.index[0], used), 0, whole.weights)
        written.append((shifted + design_columns[:, whole.index] @ left_out) * whole.unit)
    return np.hstack([np.zeros((rank, 0)), *written])[:, triangle.kept]


def _coordinates(triangle: Triangle) -> Floats:
    """Every column, kept or redundant, in terms of the kept ones."""
    count, rank = len(triangle.all_owners), len(triangle.kept)
    coordinates = np.zeros((rank, count))
    coordinates[:, triangle.kept] = np.eye(rank)
    coordinates[:, triangle.redundant] = triangle.inverse @ triangle.aliased
    return coordinates


def _column_names(triangle: Triangle) -> list[str]:
    """The names of the kept columns: 'x^2', 'season[winter]', 'season[winter]:x'."""
    names: list[str] = []
    for block in triangle.blocks:
        owner = triangle.all_owners[len(names)]
        term = INTERCEPT if owner < 0 else triangle.terms[owner]
        names += _names(triangle.qr.design, term, block.monomial)
    return [names[column] for column in triangle.kept]


def _names(design: Design, term: Term, monomial: Monomial) -> Iterator[str]:
    labelled, powers = design.labelled_in(monomial), dict(monomial)
    variables = [each for each in term.variables if each in powers] or list(powers)
    for level in design.levels[labelled].levels if labelled else [()]:
        suffixes = {each: f"^{power}" for each, power in monomial if power > 1}
        for variable, value in zip(labelled, level, strict=True):
            suffixes[variable] = f"[{design.frame.columns[variable].label(value)}]"
        yield ":".join(each.name + suffixes.get(each, "") for each in variables) or term.name
