"""A fit's coefficients for the terms as the user wrote them, in the user's units.

The fit's own columns are shifted and scaled, and leave out the lower powers that the model
spans. Putting those back gives a matrix M, with (columns as written) = QRM. The coefficients as
written are then (RM)⁻¹ times the effects.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from fitcheck.arrays import Floats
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
    """Whether it belongs to a feature of many labels, or is the intercept beside one."""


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

    @cached_property
    def estimates(self) -> Floats:
        qr = self._fit.qr
        estimates: Floats = self.inverse @ self._fit.effects * qr.scale
        estimates[:1] += qr.offset
        return estimates

    def coefficients(self, covariance: Covariance) -> tuple[Coefficient, ...]:
        reach = float(stdtrit(covariance.df, (1 + CONFIDENCE) / 2))
        errors = self._standard_errors(covariance).tolist()
        found = []
        for name, b, se, beta in zip(
            self.names, self.estimates.tolist(), errors, self._betas(), strict=True
        ):
            if se > 0:
                p = f_p_value((b / se) ** 2, 1, covariance.df)
                found.append(
                    Coefficient(name, b, se, b / se, p, b - reach * se, b + reach * se, beta)
                )
            else:
                found.append(Coefficient(name, b, beta=beta))
        fit = self._fit
        if fit.fixed_effects:
            columns = (column for term in fit.fixed_effects for column in fit.columns[term])
            for column in [*range(fit.qr.intercept), *columns]:
                found[column] = replace(found[column], is_fixed=True)
        return tuple(found)

    def _standard_errors(self, covariance: Covariance) -> Floats:
        sizes = np.abs(self.inverse).max(axis=1, initial=0)  # their squares might overflow
        variances = covariance.variances(self.inverse.T / sizes)
        variances[: bool(self._fit.absorbed)] = np.nan  # it is only their average
        return np.asarray(np.sqrt(variances) * sizes * self._fit.qr.scale)

    def _betas(self) -> list[float | None]:
        qr = self._fit.qr
        if not qr.plain.intercept:
            return [None] * self._fit.rank
        spreads = np.hypot.reduce(self.centred, axis=0, initial=0)
        return [None, *(self.estimates[1:] * spreads / np.sqrt(qr.tss)).tolist()]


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
    redundant = sorted(set(range(count)) - set(triangle.kept))
    coordinates[:, redundant] = triangle.inverse @ triangle.aliased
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
